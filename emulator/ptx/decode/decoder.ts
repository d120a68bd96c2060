import { isCopy } from '../../../ptx/instruction/accesses.js';
import type { InstructionForm } from '../../../ptx/instruction/form.js';
import type { Instruction, Operand, SymbolOperand } from '../../../ptx/syntax/ast.js';
import { locationOf, textOf } from '../../../ptx/syntax/location.js';
import {
  badInput,
  cannotRun,
  type SourceLocation,
  type SpliceError,
} from '../../../support/errors.js';
import { highWord, lowWord } from '../../numerics/bits.js';
import { describeProfile, type Profile } from '../../numerics/profile.js';
import { heapU32 } from '../../simd/heap.js';
import type { FunctionCode } from '../run/function-code.js';
import { inTurn, type Operation } from './execution.js';
import type { Shortcut } from './shortcut.js';
import { literalBits } from './literals.js';
import { membersOf, registerSlot } from './register-operands.js';
import {
  bitsOf,
  constantSlot,
  LANES,
  rowOf,
  rowsOf,
  sharedRows,
  SINK,
  type Slot,
} from './slots.js';
import { specialRegister, uniformly, type LaneValues } from './special-registers.js';
import { placeOf } from './symbols.js';

/** A predicate's value is its word XOR `flip`. */
export interface PredicateSource {
  readonly slot: Slot;
  readonly flip: number;
}

/** An operand, or its position in the instruction. */
export type OperandRef = Operand | number;

const MAX_COMPUTED_OPERANDS = 8;
const COMPUTED_ROWS = sharedRows(2 * MAX_COMPUTED_OPERANDS);

/** The values of `%r1+4`. */
function plus(slot: Slot, offset: bigint, type: string): LaneValues {
  const isWide = bitsOf(type) > 32;
  return (warp, to) => {
    const from = warp.at(slot);
    for (let lane = 0; lane < LANES; lane++) {
      const high = isWide ? BigInt(heapU32[from + LANES + lane]) << 32n : 0n;
      const sum = high + BigInt(heapU32[from + lane]) + offset;
      heapU32[to + lane] = lowWord(sum);
      heapU32[to + LANES + lane] = highWord(sum);
    }
  };
}

/** Gives a definition the operands of one instruction, and refuses any that it does not ask for. */
export class Decoder {
  readonly form: InstructionForm;
  /** The form's first type. */
  readonly type: string;
  /** A definition sets this if routine calls can do the same faster. */
  shortcut: Shortcut | undefined;
  /** `bra` sets this to its pc. */
  target = -1;
  /** These put special registers and addresses in rows before the instruction runs. */
  private readonly preludes: Operation[] = [];
  /** For the operands that were asked for as single values, by position. */
  private readonly slots: Slot[] = [];
  private usedOperands = 0;
  private knownLocation: SourceLocation | undefined;

  constructor(
    readonly code: FunctionCode,
    readonly instruction: Instruction,
  ) {
    this.form = instruction.form;
    this.type = this.form.types[0];
  }

  get profile(): Profile {
    return this.code.entry.options.profile;
  }

  get location(): SourceLocation {
    return (this.knownLocation ??= locationOf(this.code.entry.module, this.instruction));
  }

  get operandCount(): number {
    return this.instruction.operands.length;
  }

  get hasComputedOperands(): boolean {
    return this.preludes.length > 0;
  }

  has(option: string): boolean {
    return this.form.options.includes(option);
  }

  /** The table's value for the first of the form's options that it lists. */
  choose<Value>(table: Readonly<Record<string, Value>>): Value | undefined {
    const option = this.form.options.find((each) => Object.hasOwn(table, each));
    return option === undefined ? undefined : table[option];
  }

  /** As `choose`, where the syntax demands one of the table's options. */
  select<Value>(table: Readonly<Record<string, Value>>): Value {
    return this.required(this.choose(table));
  }

  required<Value>(value: Value | undefined): Value {
    if (value === undefined) throw this.notModelled();
    return value;
  }

  /** The type that the form gives an operand. A part of one, such as an element, has the first. */
  typeOf(reference: OperandRef): string {
    return typeof reference === 'number' ? this.form.operands[reference].type : this.type;
  }

  /** Calls `workOut` once for all instructions of this form, so it must not look at operands. */
  perForm<Value>(workOut: (op: Decoder) => Value): Value {
    const { known } = this.code.entry;
    const values = known.get(workOut) ?? new Map<InstructionForm, unknown>();
    if (!values.has(this.form)) known.set(workOut, values.set(this.form, workOut(this)));
    return values.get(this.form) as Value;
  }

  operand(reference: OperandRef): Operand {
    if (typeof reference !== 'number') return reference;
    if (reference >= this.operandCount) throw this.malformed('has too few operands');
    this.usedOperands |= 1 << reference;
    return this.instruction.operands[reference];
  }

  source(reference: OperandRef, type = this.typeOf(reference)): Slot {
    return this.note(reference, this.readable(this.operand(reference), type));
  }

  destination(reference: OperandRef, type = this.typeOf(reference)): Slot {
    return this.note(reference, this.writable(this.operand(reference), type));
  }

  /** All rows of these values, one after the other. */
  rows(role: 'source' | 'destination', elements: readonly Operand[], type: string): Slot[] {
    return elements.flatMap((element) =>
      rowsOf(role === 'source' ? this.readable(element, type) : this.writable(element, type), type),
    );
  }

  /** The slots that the definition was given, if each operand is one value that it asked for. */
  scalarSlots(): Slot[] | undefined {
    for (let index = 0; index < this.operandCount; index++) {
      if (this.slots[index] === undefined) return undefined;
    }
    return this.slots;
  }

  predicate(reference: OperandRef): PredicateSource {
    const operand = this.operand(reference);
    if (operand.kind === 'integer') return { slot: constantSlot(0n), flip: operand.value ? -1 : 0 };
    if (operand.kind !== 'register') throw this.unmodelledOperand(operand);
    const slot = registerSlot(this, { ...operand, negated: false }, 'pred');
    return { slot, flip: operand.negated ? -1 : 0 };
  }

  /** The two sides of `d|p`, of which the second may be absent. */
  pair(reference: OperandRef): [Operand, Operand | undefined] {
    const operand = this.operand(reference);
    return operand.kind === 'pair' ? [operand.first, operand.second] : [operand, undefined];
  }

  /** As `membersOf`. With a `count`, refuses any other number of them. */
  elements(reference: OperandRef, count?: number): readonly Operand[] {
    const operand = this.operand(reference);
    const elements = membersOf(operand);
    if (count === undefined || elements.length === count) return elements;
    throw this.malformed(`needs ${count} elements in ${this.textOf(operand)}`);
  }

  integer(reference: OperandRef): number {
    const operand = this.operand(reference);
    if (operand.kind !== 'integer') throw this.unmodelledOperand(operand);
    return Number(operand.value);
  }

  /** Call once the definition has run. */
  finish(operation: Operation): Operation {
    const { operands } = this.instruction;
    for (let at = 0; at < operands.length; at++) {
      if (((this.usedOperands >>> at) & 1) === 0) throw this.unmodelledOperand(operands[at]);
    }
    return this.hasComputedOperands ? inTurn([...this.preludes, operation]) : operation;
  }

  notModelled(what = this.instruction.mnemonic, hint?: string): SpliceError {
    const { location } = this;
    return cannotRun('not-modelled', `${what} is not modelled`, { location, hint });
  }

  undefinedInProfile(hint: string): SpliceError {
    const message = `the profile ${describeProfile(this.profile)} does not define ${this.form.mnemonic}`;
    return cannotRun('undefined-form', message, { location: this.location, hint });
  }

  unmodelledOperand(operand: Operand): SpliceError {
    return this.notModelled(`the operand ${this.textOf(operand)} of ${this.instruction.mnemonic}`);
  }

  malformed(what: string): SpliceError {
    const { location } = this;
    return badInput('ptx-operands', `${this.instruction.mnemonic} ${what}`, { location });
  }

  private note(reference: OperandRef, slot: Slot): Slot {
    const position =
      typeof reference === 'number' ? reference : this.instruction.operands.indexOf(reference);
    if (position >= 0) this.slots[position] = slot;
    return slot;
  }

  private textOf(operand: Operand): string {
    return textOf(this.code.entry.module, operand);
  }

  private readable(operand: Operand, type: string): Slot {
    switch (operand.kind) {
      case 'register':
        return registerSlot(this, operand, type);
      case 'integer':
      case 'float':
        if (bitsOf(type) > 64) break;
        return constantSlot(literalBits(operand, type));
      case 'symbol':
        return this.symbol(operand, type);
      case 'sum':
        if (operand.array || !/^[bus]/.test(type) || bitsOf(type) > 64) break;
        return this.computed(plus(this.readable(operand.term, type), operand.offset, type));
      case 'special': {
        const read = specialRegister(operand);
        if (read) return this.computed(read);
      }
    }
    throw this.unmodelledOperand(operand);
  }

  private writable(operand: Operand, type: string): Slot {
    if (operand.kind === 'register') return registerSlot(this, operand, type);
    if (operand.kind === 'sink') return SINK;
    throw this.unmodelledOperand(operand);
  }

  private symbol(operand: SymbolOperand, type: string): Slot {
    const { space, address } = placeOf(this.code, operand.symbol);
    if (space === 'global' && bitsOf(type) < 64) {
      throw this.notModelled(`a 32-bit address of ${operand.symbol.name}`);
    }
    const { symbol, offset } = operand;
    const fixed = symbol.kind === 'variable' && this.code.entry.shared.offsets.get(symbol);
    // As a constant, the usual way to take an address in shared memory does not end a stretch.
    if (typeof fixed === 'number' && isCopy(this.instruction)) {
      return constantSlot(BigInt(fixed + offset));
    }
    return this.computed(uniformly((warp) => address(warp) + offset));
  }

  private computed(values: LaneValues): Slot {
    if (this.preludes.length === MAX_COMPUTED_OPERANDS) throw this.notModelled();
    const slot = rowOf(COMPUTED_ROWS, 2 * this.preludes.length);
    this.preludes.push((warp) => values(warp, warp.at(slot)));
    return slot;
  }
}
