import type { Label, LabelOperand, PtxFunction, Register, Scope, Variable } from './ast.js';
import type { Lexer } from './lexer.js';

export type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };

export type Binding = Register | Variable | PtxFunction;

type RegisterShape = Pick<Register, 'type' | 'vectorSize' | 'declaredAt'>;

/** `%r<30000>`. Its members become registers when they are first used. */
interface RegisterRange extends RegisterShape {
  readonly count: number;
  readonly members: (Register | undefined)[];
}

/** The maps are made on demand, because most inline-asm scopes declare nothing. */
interface Frame {
  readonly scope: Mutable<Scope>;
  readonly parent: Frame | undefined;
  bindings: Map<string, Binding> | undefined;
  ranges: Map<string, RegisterRange> | undefined;
  labels: Map<string, Label> | undefined;
}

interface LabelUse {
  readonly operand: Mutable<LabelOperand>;
  readonly line: number;
  readonly frame: Frame;
}

const ZERO = 48;
const MAX_INDEX_DIGITS = 15;
/** Room set aside for one of a body's own ranges, which compilers use out of order. */
const MAX_RESERVED_MEMBERS = 2 ** 16;
const MAX_RESERVED_RANGES = 16;

export function isRegister(binding: Binding): binding is Register {
  return 'id' in binding;
}

/** What the names in one function mean, as the parser moves through its scopes. */
export class Names {
  readonly registers: Register[] = [];
  private readonly labelUses: LabelUse[] = [];
  private frame: Frame;

  constructor(
    private readonly lexer: Lexer,
    private readonly moduleNames: ReadonlyMap<string, Variable | PtxFunction>,
  ) {
    this.frame = this.newFrame(undefined, -1);
  }

  get scope(): Scope {
    return this.frame.scope;
  }

  openScope(index: number): void {
    this.frame = this.newFrame(this.frame, index);
  }

  closeScope(index: number): void {
    this.frame.scope.close = index;
    this.frame = this.frame.parent ?? this.frame;
  }

  declareRegister(name: string, shape: RegisterShape): Register {
    this.refuseDuplicate(name, this.frame.bindings);
    const register = this.addRegister(this.frame, name, shape);
    (this.frame.bindings ??= new Map()).set(name, register);
    return register;
  }

  declareRegisterRange(prefix: string, count: number, shape: RegisterShape): void {
    this.refuseDuplicate(prefix, this.frame.ranges);
    const ranges = (this.frame.ranges ??= new Map<string, RegisterRange>());
    const reserves = !this.frame.parent && ranges.size < MAX_RESERVED_RANGES;
    const members = new Array<Register>(reserves ? Math.min(count, MAX_RESERVED_MEMBERS) : 0);
    ranges.set(prefix, { ...shape, count, members });
  }

  declareVariable(variable: Variable): void {
    this.refuseDuplicate(variable.name, this.frame.bindings);
    (this.frame.bindings ??= new Map()).set(variable.name, variable);
  }

  declareLabel(name: string, index: number): Label {
    this.refuseDuplicate(name, this.frame.labels);
    const label = { name, index };
    (this.frame.labels ??= new Map()).set(name, label);
    return label;
  }

  lookUp(name: string): Binding | undefined {
    for (let frame: Frame | undefined = this.frame; frame; frame = frame.parent) {
      const binding = frame.bindings?.get(name) ?? (frame.ranges && this.rangeMember(frame, name));
      if (binding) return binding;
    }
    return this.moduleNames.get(name);
  }

  /** A label may be defined after its use, so the operand is completed by `resolveLabels`. */
  useLabel(name: string, start: number, end: number, line: number): LabelOperand {
    const operand: LabelOperand = { kind: 'label', start, end, label: { name, index: -1 } };
    this.labelUses.push({ operand, line, frame: this.frame });
    return operand;
  }

  resolveLabels(): void {
    for (const { operand, line, frame } of this.labelUses) {
      const { name } = operand.label;
      let owner: Frame | undefined = frame;
      while (owner && !owner.labels?.has(name)) owner = owner.parent;
      const label = owner?.labels?.get(name);
      if (!label) throw undeclared(this.lexer, name, operand.start, line);
      operand.label = label;
    }
  }

  private newFrame(parent: Frame | undefined, open: number): Frame {
    const depth = parent ? parent.scope.depth + 1 : 0;
    const scope = { parent: parent?.scope, depth, open, close: open };
    return { scope, parent, bindings: undefined, ranges: undefined, labels: undefined };
  }

  /** A prefix may itself end in digits, so every split of the trailing digits is tried. */
  private rangeMember(frame: Frame, name: string): Register | undefined {
    const { length } = name;
    const earliest = Math.max(1, length - MAX_INDEX_DIGITS);
    let split = length;
    let index = 0;
    let weight = 1;
    for (; split > earliest; split--, weight *= 10) {
      const digit = name.charCodeAt(split - 1) - ZERO;
      if (digit < 0 || digit > 9) break;
      index += digit * weight;
    }
    for (; split < length; split++, weight /= 10, index %= weight) {
      const range = frame.ranges?.get(name.slice(0, split));
      const hasLeadingZero = name.charCodeAt(split) === ZERO && split < length - 1;
      if (!range || hasLeadingZero || index >= range.count) continue;
      return (range.members[index] ??= this.addRegister(frame, name, range));
    }
    return undefined;
  }

  private addRegister(frame: Frame, name: string, shape: RegisterShape): Register {
    const { type, vectorSize, declaredAt } = shape;
    const id = this.registers.length;
    const register = { id, name, type, vectorSize, scope: frame.scope, declaredAt };
    this.registers.push(register);
    return register;
  }

  private refuseDuplicate(name: string, known: ReadonlyMap<string, unknown> | undefined): void {
    if (!known?.has(name)) return;
    const { lexer } = this;
    const message = `${name} is declared twice in one scope`;
    throw lexer.error('ptx-duplicate-name', message, lexer.previousEnd - 1, lexer.previousLine);
  }
}

export function undeclared(lexer: Lexer, name: string, offset: number, line: number): Error {
  return lexer.error('ptx-undeclared-name', `${name} is not declared here`, offset, line);
}
