import type { Instruction, Operand, SymbolOperand } from '../../../corpus/syntax/ast.js';
import { locationOf, textOf } from '../../../corpus/syntax/location.js';
import {
  badInput,
  cannotRun,
  type SourceLocation,
  type SpliceError,
} from '../../../support/errors.js';
import type { Profile } from '../../numerics/profile.js';
import type { FunctionCode } from '../run/function-code.js';
import type { Warp } from '../run/warp.js';
import type { Shortcut } from './shortcut.js';
import type { Form } from './form.js';
import { literalBits } from './literals.js';
import { membersOf, registerSlot } from './register-operands.js';
import { bitsOf, constantSlot, rowCount, rowOf, sharedRows, SINK, type Slot } from './slots.js';
import { specialRegister, uniformly, type LaneValues } from './special-registers.js';
import { placeOf } from './symbols.js';
import type { Operation } from './syntax.js';

/** A predicate's value is its word XOR `flip`. */
export interface PredicateSource {
  readonly slot: Slot;
  readonly flip: number;
}

/** An operand, or its position in the instruction. */
export type OperandRef = Operand | number;

const MAX_COMPUTED_OPERANDS = 8;
const COMPUTED_ROWS = sharedRows(2 * MAX_COMPUTED_OPERANDS);

/** Gives a definition the modifiers and operands of one instruction, and refuses all it leaves. */
export class Decoder {
  readonly form: Form;
  readonly types: readonly string[];
  /** The first type modifier. */
  readonly type: string;
  /** A definition sets this if kernel calls can do the same faster. */
  shortcut: Shortcut | undefined;
  /** `bra` sets this to its pc. */
  target = -1;
  /** These put special registers and addresses in rows before the instruction runs. */
  private readonly preludes: ((warp: Warp) => void)[] = [];
  /** For the operands that were asked for as single values, by position. */
  private readonly slots: Slot[] = [];
  private readonly slotTypes: string[] = [];
  private usedOperands = 0;
  private knownLocation: SourceLocation | undefined;

  constructor(
    readonly code: FunctionCode,
    readonly instruction: Instruction,
  ) {
    this.form = code.entry.formOf(instruction);
    this.types = this.form.types;
    this.type = this.types[0];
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

  has(modifier: string): boolean {
    return this.instruction.modifiers.includes(modifier);
  }

  /** The table's value for the first modifier that it lists. */
  choose<Value>(table: Readonly<Record<string, Value>>): Value | undefined {
    for (const modifier of this.instruction.modifiers) {
      if (Object.hasOwn(table, modifier)) return table[modifier];
    }
    return undefined;
  }

  /** As `choose`, where the syntax demands one of the table's modifiers. */
  select<Value>(table: Readonly<Record<string, Value>>): Value {
    const value = this.choose(table);
    if (value === undefined) throw this.notModelled();
    return value;
  }

  /** The N of `.vN`, or 1. */
  get vectorSize(): number {
    return this.form.vectorSize;
  }

  /** Calls `workOut`, which looks only at the mnemonic and the entry, for a form's first instruction. */
  perForm<Value>(workOut: (op: Decoder) => Value): Value {
    const { known } = this.form;
    const value = known.get(workOut) as Value | undefined;
    if (value !== undefined) return value;
    const first = workOut(this);
    known.set(workOut, first);
    return first;
  }

  operand(reference: OperandRef): Operand {
    if (typeof reference !== 'number') return reference;
    if (reference >= this.operandCount) throw this.malformed('has too few operands');
    this.usedOperands |= 1 << reference;
    return this.instruction.operands[reference];
  }

  source(reference: OperandRef, type: string): Slot {
    return this.note(reference, this.readable(this.operand(reference), type), type);
  }

  destination(reference: OperandRef, type: string): Slot {
    return this.note(reference, this.writable(this.operand(reference), type), type);
  }

  /** All rows of these values, one after the other. */
  rows(role: 'source' | 'destination', elements: readonly Operand[], type: string): Slot[] {
    const count = rowCount(type);
    const rows: Slot[] = [];
    elements.forEach((element) => {
      const slot = role === 'source' ? this.readable(element, type) : this.writable(element, type);
      for (let row = 0; row < count; row++) rows.push(rowOf(slot, row));
    });
    return rows;
  }

  /** The slots that the definition was given, if each operand is one value that it asked for. */
  scalarSlots(): Slot[] | undefined {
    for (let index = 0; index < this.operandCount; index++) {
      if (this.slots[index] === undefined) return undefined;
    }
    return this.slots;
  }

  /** Call once the definition has accepted the instruction, with no computed operand. */
  setPrecedent(): void {
    if (this.scalarSlots()) this.form.addPrecedent(this.instruction.operands, this.slotTypes);
  }

  /** Finds `scalarSlots` without the definition, if that has accepted operands like these before. */
  followPrecedent(): boolean {
    const { operands } = this.instruction;
    const precedent = this.form.precedentFor(operands);
    if (!precedent) return false;
    for (let index = 0; index < operands.length; index++) {
      const operand = operands[index];
      if (operand.kind === 'register') {
        this.slots.push(this.code.registers.slots[operand.register.id]);
      } else {
        this.slots.push(
          operand.kind === 'sink' ? SINK : this.readable(operand, precedent.types[index]),
        );
      }
    }
    return true;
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
    const { preludes } = this;
    if (preludes.length === 0) return operation;
    return (warp, lanes) => {
      for (const prelude of preludes) prelude(warp);
      operation(warp, lanes);
    };
  }

  notModelled(what = this.instruction.mnemonic, hint?: string): SpliceError {
    const { location } = this;
    return cannotRun('not-modelled', `${what} is not modelled`, { location, hint });
  }

  unmodelledOperand(operand: Operand): SpliceError {
    return this.notModelled(`the operand ${this.textOf(operand)} of ${this.instruction.mnemonic}`);
  }

  malformed(what: string): SpliceError {
    const { location } = this;
    return badInput('ptx-operands', `${this.instruction.mnemonic} ${what}`, { location });
  }

  private note(reference: OperandRef, slot: Slot, type: string): Slot {
    const position =
      typeof reference === 'number' ? reference : this.instruction.operands.indexOf(reference);
    if (position >= 0) {
      this.slots[position] = slot;
      this.slotTypes[position] = type;
    }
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
    if (typeof fixed === 'number' && this.instruction.opcode === 'mov') {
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
