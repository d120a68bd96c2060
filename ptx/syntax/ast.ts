/**
 * The syntax tree of a PTX module. Every node points back into the module's text, so an edit
 * replaces spans and leaves all other characters as they were. Types, spaces and directive
 * names are stored without their leading dot.
 */
import type { InstructionForm } from '../instruction/form.js';

/** Offsets into `PtxModule.text`; `end` is excluded. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Lines count from 1, and both ends are included. */
export interface LineRange {
  readonly firstLine: number;
  readonly lastLine: number;
}

export interface PtxModule {
  readonly file: string;
  readonly text: string;
  /** Such as `['sm_89']` or `['sm_89', 'debug']`. */
  readonly targets: readonly string[];
  readonly addressSize: number;
  /** Just past `.version`, `.target` and `.address_size`: declarations may be inserted here. */
  readonly headerEnd: number;
  readonly variables: readonly Variable[];
  /** One per name, entries included. A definition takes the place of its prototype. */
  readonly functions: readonly PtxFunction[];
  /** Every top-level item in order. Only blanks and comments lie between them. */
  readonly items: readonly Span[];
}

export type Linkage = 'visible' | 'extern' | 'weak' | 'common';

export type StateSpace = 'reg' | 'param' | 'local' | 'shared' | 'global' | 'const' | 'tex';

/** The span runs from the linkage to the closing brace, or to a prototype's semicolon. */
export interface PtxFunction extends Span, LineRange {
  readonly kind: 'entry' | 'func';
  readonly name: string;
  readonly parameters: readonly Variable[];
  readonly returns: readonly Variable[];
  /** `.maxntid`, `.reqntid`, `.minnctapersm`, `.maxnreg`, `.noreturn` and the like. */
  readonly directives: readonly FunctionDirective[];
  /** From the linkage to the last parameter or directive. */
  readonly header: Span;
  /** From the opening brace to just past the closing one. A prototype has none. */
  readonly body: Span | undefined;
  /** Flat, without the body's own braces. `statements[i].index` is `i`. */
  readonly statements: readonly Statement[];
  /** `registers[i].id` is `i`. Members of a `%r<N>` range appear only if they are used. */
  readonly registers: readonly Register[];
  /** What the body declares outside `.reg`: shared and local arrays and the slots of calls. */
  readonly variables: readonly Variable[];
}

export interface FunctionDirective extends Span {
  readonly name: string;
  readonly values: readonly number[];
}

export interface Scope {
  readonly parent: Scope | undefined;
  readonly depth: number;
  /** Statement indices of its braces. The body has -1 and `statements.length`. */
  readonly open: number;
  readonly close: number;
}

export interface Register {
  readonly id: number;
  /** As written: `%r12`, or `tmp` in an inline-asm scope. Not unique in a function. */
  readonly name: string;
  /** Such as `b32`, `pred` or `f16x2`. */
  readonly type: string;
  /** 1, or the N of `.reg .vN`. */
  readonly vectorSize: number;
  readonly scope: Scope;
  /** Statement index of its `.reg`, or -1 for a parameter. */
  readonly declaredAt: number;
}

/** A variable or parameter. The span covers its declaration up to its name, size or initialiser. */
export interface Variable extends Span {
  readonly kind: 'variable';
  readonly name: string;
  readonly line: number;
  readonly linkage: Linkage | undefined;
  readonly space: StateSpace;
  /** Of one element, such as `b8`; also `texref`, `samplerref` or `surfref`. */
  readonly type: string;
  readonly vectorSize: number;
  /** As declared, else the size of an element. */
  readonly alignment: number;
  /** In bytes. An open `[]` takes its length from the initialiser, else it is 0. */
  readonly size: number;
  /** Elements from the start, row-major; any after the last are zero. */
  readonly initializer: readonly InitialValue[] | undefined;
  /** Undefined at module level. Parameters belong to the body's scope. */
  readonly scope: Scope | undefined;
  /** Statement index of its declaration, or -1 for a parameter or a module's variable. */
  readonly declaredAt: number;
  /** Set for a `.reg` parameter of a `.func`. */
  readonly register: Register | undefined;
}

export type InitialValue = IntegerOperand | FloatOperand | SymbolOperand;

export interface Label {
  readonly name: string;
  /** Index of the statement that defines it: a label, or a directive such as `.branchtargets`. */
  readonly index: number;
}

export type Statement = Instruction | LabelStatement | Declaration | Directive | Brace;

/** The span includes the guard and the semicolon. */
interface StatementBase extends Span, LineRange {
  readonly index: number;
  /** For a brace, the scope that it opens or closes. */
  readonly scope: Scope;
}

export interface Instruction extends StatementBase {
  readonly kind: 'instruction';
  /** `ld.global.v2.b32`. */
  readonly mnemonic: string;
  /** `ld`. */
  readonly opcode: string;
  /** What the mnemonic means. */
  readonly form: InstructionForm;
  /** `@%p1`, or `@!%p1` with `negated` set. */
  readonly guard: RegisterOperand | undefined;
  readonly operands: readonly Operand[];
}

export interface LabelStatement extends StatementBase {
  readonly kind: 'label';
  readonly label: Label;
}

export interface Declaration extends StatementBase {
  readonly kind: 'declaration';
  readonly type: string;
  /** What a `.reg` declares: `%r<30>` is `{ name: '%r', count: 30 }`. */
  readonly registerNames: readonly { readonly name: string; readonly count: number | undefined }[];
}

/** Such as `.loc`, `.pragma`, `.branchtargets` or `.callprototype`. A prototype is named `func`. */
export interface Directive extends StatementBase {
  readonly kind: 'directive';
  readonly name: string;
  /** The name before `.branchtargets`, `.calltargets` or `.callprototype`; part of the span. */
  readonly label: Label | undefined;
  /** The labels of `.branchtargets` or the functions of `.calltargets`. */
  readonly operands: readonly Operand[];
}

export interface Brace extends StatementBase {
  readonly kind: 'open' | 'close';
}

export type Operand =
  | RegisterOperand
  | SpecialOperand
  | IntegerOperand
  | FloatOperand
  | SymbolOperand
  | SumOperand
  | LabelOperand
  | AddressOperand
  | ImageOperand
  | VectorOperand
  | PairOperand
  | SinkOperand
  | ListOperand;

/** The span covers the register's name alone, so replacing it renames the register. */
export interface RegisterOperand extends Span {
  readonly kind: 'register';
  readonly register: Register;
  /** `!%p1`, or `-%r1` in a video instruction. */
  readonly negated: boolean;
  /** The `x` of `%v.x`, or a video selector such as `b0`. */
  readonly element: string | undefined;
}

/** `%tid.x` is `{ name: '%tid', element: 'x' }`. */
export interface SpecialOperand extends Span {
  readonly kind: 'special';
  readonly name: string;
  readonly element: string | undefined;
}

/** Constant expressions are folded. The value keeps its sign: `-1` is `-1n`. */
export interface IntegerOperand extends Span {
  readonly kind: 'integer';
  readonly value: bigint;
}

/** `0f…` has width 32. `0d…` and decimal literals have width 64. */
export interface FloatOperand extends Span {
  readonly kind: 'float';
  readonly width: 32 | 64;
  readonly bits: bigint;
  readonly value: number;
}

/** The address of a variable or function: `table`, `table+8`, `table[2]`, `generic(table)`. */
export interface SymbolOperand extends Span {
  readonly kind: 'symbol';
  readonly symbol: Variable | PtxFunction;
  readonly offset: number;
  /** In an initialiser, the `0xFF00` of `0xFF00(table)`, which picks one byte of the address. */
  readonly mask: bigint | undefined;
}

/** `%r1+4`. With an `array`, `table[%r1+4]`: the address of the element of that index. */
export interface SumOperand extends Span {
  readonly kind: 'sum';
  readonly term: RegisterOperand | SpecialOperand;
  readonly offset: bigint;
  readonly array: SymbolOperand | undefined;
}

export interface LabelOperand extends Span {
  readonly kind: 'label';
  readonly label: Label;
}

/** `[base+offset]`. A symbol base has offset 0 itself, and `[64]` has no base. */
export interface AddressOperand extends Span {
  readonly kind: 'address';
  readonly base: RegisterOperand | SymbolOperand | undefined;
  readonly offset: bigint;
}

/** `[handle, {x, y}]` or `[handle, sampler, {x, y}]`, for textures, surfaces and tensor maps. */
export interface ImageOperand extends Span {
  readonly kind: 'image';
  readonly handle: Operand;
  readonly sampler: Operand | undefined;
  readonly coordinates: readonly Operand[];
}

/** `{a, b}`. */
export interface VectorOperand extends Span {
  readonly kind: 'vector';
  readonly elements: readonly Operand[];
}

/** `d|p`. */
export interface PairOperand extends Span {
  readonly kind: 'pair';
  readonly first: Operand;
  readonly second: Operand;
}

/** `_`. */
export interface SinkOperand extends Span {
  readonly kind: 'sink';
}

/** `(a, b)` in a call, whose operands are `[returns,] callee [, arguments] [, prototype]`. */
export interface ListOperand extends Span {
  readonly kind: 'list';
  readonly elements: readonly Operand[];
}
