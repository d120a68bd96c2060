/** One instruction as it is being translated: its operands as values, and a way to write results. */
import type { InstructionForm } from '../../../ptx/instruction/form.js';
import type {
  FloatOperand,
  Instruction,
  IntegerOperand,
  Operand,
  Register,
  RegisterOperand,
} from '../../../ptx/syntax/ast.js';
import { elementsOf } from '../../../ptx/syntax/operands.js';
import { typeBits } from '../../../ptx/syntax/types.js';
import type { SpliceError } from '../../../support/errors.js';
import type { Frame, TranslationJob } from '../frame.js';
import type { Builder } from '../ir/builder.js';
import type { Value } from '../ir/graph.js';
import { pure } from '../ir/operations.js';
import { F64, FLOAT_TYPES, hasUnsigned, unsigned } from '../ir/types.js';
import { refusal } from '../refusal.js';
import { specialRegister, type BlockShape } from './special-registers.js';
import { addressOfSymbol } from './symbols.js';
import type { Cell, Variables } from './variables.js';

/** What all instructions of one translation share. */
export interface Context {
  readonly job: TranslationJob;
  readonly frame: Frame;
  readonly build: Builder;
  readonly variables: Variables;
  readonly blockShape: BlockShape;
  /** Whether no instruction makes a generic address of shared or local memory. */
  readonly genericIsGlobal: boolean;
  /** The stores of asynchronous copies whose loads have begun. */
  readonly pendingCopies: (() => void)[];
}

const ELEMENT_NAMES = ['xr', 'yg', 'zb', 'wa'];

export function isSignedType(type: string): boolean {
  return /^s\d/.test(type);
}

export function cellOfRegister({ variables }: Context, register: Register, part = 0): Cell {
  const type = FLOAT_TYPES[register.type] ?? unsigned(typeBits(register.type) ?? 0);
  return variables.cell(register, part, type, register.name.replace(/^%/, ''));
}

export class Site {
  readonly form: InstructionForm;
  readonly build: Builder;
  /** The mnemonic's first type. */
  readonly type: string;
  private readonly guard: Value | undefined;

  /** @param isGuarded Whether results must keep their old values where the guard is false. */
  constructor(
    readonly context: Context,
    readonly instruction: Instruction,
    isGuarded = false,
  ) {
    this.form = instruction.form;
    this.build = context.build;
    this.type = this.form.types.at(0) ?? '';
    this.guard = isGuarded && instruction.guard ? this.read(instruction.guard, 'pred') : undefined;
  }

  refuse(cause?: string): SpliceError {
    return refusal(this.context.job.kernel.module, this.instruction, cause);
  }

  has(option: string): boolean {
    return this.form.options.includes(option);
  }

  /** The entry of the table for the option that the mnemonic has. */
  choose<T>(table: Readonly<Record<string, T>>): T {
    const option = Object.keys(table).find((name) => this.has(name));
    if (option === undefined) throw this.refuse();
    return table[option];
  }

  bitsOf(type: string): number {
    const bits = typeBits(type) ?? 0;
    if (!hasUnsigned(bits)) throw this.refuse(`values of type ${type} are not supported`);
    return bits;
  }

  operand(index: number): Operand {
    const operand = this.instruction.operands.at(index);
    if (!operand) throw this.refuse('an operand is missing');
    return operand;
  }

  typeOf(index: number): string {
    return this.form.operands.at(index)?.type ?? this.type;
  }

  source(index: number, type = this.typeOf(index)): Value {
    return this.read(this.operand(index), type);
  }

  /** All that follow the result. */
  sources(): Value[] {
    return this.form.operands.slice(1).map((_, index) => this.source(index + 1));
  }

  /** The members of `{a, b}` or of a vector register. Any other operand is its own only member. */
  members(operand: Operand, count?: number): readonly Operand[] {
    const isVector =
      operand.kind === 'register' && operand.register.vectorSize > 1 && !operand.element;
    const members = isVector
      ? ELEMENT_NAMES.slice(0, operand.register.vectorSize).map(([element]) => ({
          ...operand,
          element,
        }))
      : elementsOf(operand);
    if (count === undefined || members.length === count) return members;
    throw this.refuse(`an operand has ${members.length} elements instead of ${count}`);
  }

  readAll(index: number, count?: number, type = this.typeOf(index)): Value[] {
    return this.members(this.operand(index), count).map((member) => this.read(member, type));
  }

  /** A register that is wider than the type gives its low bits. */
  read(operand: Operand, type: string): Value {
    const { build, context } = this;
    const bits = this.bitsOf(type);
    switch (operand.kind) {
      case 'register': {
        const value = build.resize(context.variables.read(this.cellOf(operand)), bits);
        if (operand.negated && bits > 1) throw this.refuse('it negates a register');
        return operand.negated ? build.not(value) : value;
      }
      case 'integer':
      case 'float':
        return this.literal(operand, type);
      case 'special':
        return build.resize(specialRegister(this, operand), bits);
      case 'symbol':
        return build.resize(addressOfSymbol(this, operand), bits);
      case 'sum':
        if (operand.array) throw this.refuse('it indexes an array');
        return build.add(this.read(operand.term, type), operand.offset);
      default:
        throw this.refuse('an operand has an unexpected form');
    }
  }

  /** A result fills its register, however much wider than its type that is. */
  write(operand: Operand, value: Value, type = this.typeOf(0)): void {
    if (operand.kind === 'sink') return;
    if (operand.kind !== 'register') throw this.refuse('its result is not a register');
    const { build, guard } = this;
    const { variables } = this.context;
    const cell = this.cellOf(operand);
    const result = build.resize(value, cell.type.bits, isSignedType(type));
    variables.write(
      cell,
      guard ? build.select(guard, result, variables.read(cell), cell.type) : result,
    );
  }

  writeAll(operand: Operand, values: readonly Value[], type = this.typeOf(0)): void {
    this.members(operand, values.length).forEach((member, index) => {
      this.write(member, values[index], type);
    });
  }

  /** For a result of the form `d|p`, whose second part may be left out. */
  writePair(first: (operand: Operand) => void, second: () => Value): void {
    const operand = this.operand(0);
    if (operand.kind !== 'pair') return first(operand);
    first(operand.first);
    this.write(operand.second, second(), 'pred');
  }

  private cellOf({ register, element }: RegisterOperand): Cell {
    this.bitsOf(register.type);
    const part = ELEMENT_NAMES.findIndex((names) => names.includes(element ?? 'x'));
    const fits = part >= 0 && (element !== undefined) === register.vectorSize > 1;
    if (!fits) throw this.refuse(`it uses ${register.name} in a way that is not supported`);
    return cellOfRegister(this.context, register, part);
  }

  private literal(literal: IntegerOperand | FloatOperand, type: string): Value {
    const bits = this.bitsOf(type);
    const isFloat = type === 'f32' || type === 'f64';
    if (literal.kind === 'integer' && !isFloat) return this.build.constant(bits, literal.value);
    if (literal.kind === 'float' && literal.width === bits)
      return this.build.constant(bits, literal.bits);

    const value = Number(literal.value);
    const [single] = new Uint32Array(Float32Array.of(value).buffer);
    const [double] = new BigUint64Array(Float64Array.of(value).buffer);
    if (bits > 16) return this.build.constant(bits, bits === 32 ? single : double);
    const narrow = FLOAT_TYPES[type];
    if (!narrow) throw this.refuse(`a float constant stands for ${type}`);
    return this.build.apply(
      pure(`${narrow.name}($0)`, [F64], narrow),
      this.build.constant(64, double),
    );
  }
}
