import { badInput } from '../../support/errors.js';
import { remembered } from '../../support/lazy.js';
import type { PtxFunction, Register, Variable } from '../syntax/ast.js';
import { accessesOf, isCallSlot } from '../instruction/accesses.js';
import { BitSet } from './bit-set.js';
import { controlFlowOf, type BasicBlock, type ControlFlow } from './control-flow.js';

/** What some path from a point reads before it is overwritten. */
export interface LiveValues {
  /** In the order of their ids. */
  readonly registers: ReadonlySet<Register>;
  readonly carry: boolean;
  readonly slots: ReadonlySet<Variable>;
}

/** Blocks times values that cross blocks. This many bits take 512 MiB. */
export const MAX_LIVENESS_BITS = 2 ** 32;

interface Transfer {
  readonly reads: readonly number[];
  readonly kills: readonly number[];
}

const results = new WeakMap<PtxFunction, Liveness>();

export function livenessOf(fn: PtxFunction): Liveness {
  return remembered(results, fn, () => new Liveness(fn));
}

/**
 * Values are numbered registers first, then the carry flag, then call slots. Most of a compiler's
 * registers never leave their block, so only those that do get a bit in the per-block sets.
 */
export class Liveness {
  private readonly flow: ControlFlow;
  private readonly carry: number;
  private readonly slots: readonly Variable[];
  private readonly slotValues: ReadonlyMap<Variable, number>;
  private readonly returned: readonly number[];
  /** By statement index: the values whose life begins at that declaration. */
  private readonly declared = new Map<number, number[]>();
  private readonly valueOfBit: number[] = [];
  private readonly bitOfValue: Int32Array;
  private readonly liveIn: readonly BitSet[];

  constructor(private readonly fn: PtxFunction) {
    this.flow = controlFlowOf(fn);
    this.carry = fn.registers.length;
    this.slots = fn.variables.filter(isCallSlot);
    this.slotValues = new Map(this.slots.map((slot, index) => [slot, this.carry + 1 + index]));
    this.returned = fn.returns.flatMap(({ register }) => register?.id ?? []);
    this.bitOfValue = new Int32Array(this.carry + 1 + this.slots.length).fill(-1);
    this.collectDeclarations();
    this.liveIn = this.solve();
  }

  /** Just before a statement runs. `statements.length` is the end of the function. */
  before(index: number): LiveValues {
    if (index === this.flow.exit) return this.describe(new Set(this.returned));
    return this.describe(this.walkBack(this.flow.blockOf(index), index));
  }

  /** Takes constant time, whereas `before` walks the block. */
  isLiveInto(block: BasicBlock, register: Register): boolean {
    const bit = this.bitOfValue[register.id];
    return bit >= 0 && this.liveIn[block.id].has(bit);
  }

  /** Nothing can name an inner scope's values from outside, so they are dead ahead of it. */
  private collectDeclarations(): void {
    const note = (index: number, value: number): number =>
      remembered(this.declared, index, () => []).push(value);
    for (const { scope, id } of this.fn.registers) if (scope.parent) note(scope.open, id);
    for (const [slot, value] of this.slotValues) note(slot.declaredAt, value);
  }

  private transferOf(index: number): Transfer {
    const statement = this.fn.statements[index];
    if (statement.kind !== 'instruction')
      return { reads: [], kills: this.declared.get(index) ?? [] };
    const accesses = accessesOf(statement);
    const reads = accesses.reads.map(({ id }) => id);
    const kills = accesses.kills.map(({ id }) => id);
    if (statement.form.effects.readsCarry) reads.push(this.carry);
    if (statement.form.writesCarry && !statement.guard) kills.push(this.carry);
    for (const slot of accesses.slotsRead) reads.push(this.valueOfSlot(slot));
    // `st.param` may fill only a part of its slot.
    if (statement.opcode === 'call' && !statement.guard) {
      for (const slot of accesses.slotsWritten) kills.push(this.valueOfSlot(slot));
    }
    return { reads, kills };
  }

  private valueOfSlot(slot: Variable): number {
    return this.slotValues.get(slot) ?? -1;
  }

  private readAtEndOf(block: BasicBlock): readonly number[] {
    const leaves = this.flow.successorsOf(block.last).includes(this.flow.exit);
    return leaves ? this.returned : [];
  }

  /** What a block reads before killing it, and all that it kills. */
  private summarise(block: BasicBlock): Transfer {
    const exposed = new Set(this.readAtEndOf(block));
    const killed: number[] = [];
    for (let index = block.last; index >= block.first; index--) {
      const { reads, kills } = this.transferOf(index);
      for (const value of kills) {
        exposed.delete(value);
        killed.push(value);
      }
      for (const value of reads) exposed.add(value);
    }
    return { reads: [...exposed], kills: killed };
  }

  private solve(): BitSet[] {
    const { blocks } = this.flow;
    const summaries = blocks.map((block) => this.summarise(block));
    for (const value of summaries.flatMap(({ reads }) => reads)) {
      if (this.bitOfValue[value] < 0) this.bitOfValue[value] = this.valueOfBit.push(value) - 1;
    }
    const size = this.valueOfBit.length;
    if (size * blocks.length > MAX_LIVENESS_BITS) {
      const product = `${blocks.length} blocks times ${size} values that cross them`;
      const message = `${this.fn.name} is too large: ${product} exceeds ${MAX_LIVENESS_BITS}`;
      throw badInput('ptx-too-large', message);
    }

    const liveIn = blocks.map(() => new BitSet(size));
    const live = new BitSet(size);
    const pending = new Set(blocks.toReversed());
    for (const block of pending) {
      pending.delete(block);
      live.clear();
      for (const successor of block.successors) live.addAll(liveIn[successor.id]);
      for (const value of summaries[block.id].kills) {
        if (this.bitOfValue[value] >= 0) live.delete(this.bitOfValue[value]);
      }
      for (const value of summaries[block.id].reads) live.add(this.bitOfValue[value]);
      if (liveIn[block.id].addAll(live)) block.predecessors.forEach((other) => pending.add(other));
    }
    return liveIn;
  }

  private walkBack(block: BasicBlock, until: number): Set<number> {
    const live = new Set(this.readAtEndOf(block));
    for (const successor of block.successors) {
      for (const bit of this.liveIn[successor.id].members()) live.add(this.valueOfBit[bit]);
    }
    for (let index = block.last; index >= until; index--) {
      const { reads, kills } = this.transferOf(index);
      for (const value of kills) live.delete(value);
      for (const value of reads) live.add(value);
    }
    return live;
  }

  private describe(live: ReadonlySet<number>): LiveValues {
    const { carry, fn, slots } = this;
    const values = [...live].sort((left, right) => left - right);
    return {
      registers: new Set(values.filter((value) => value < carry).map((id) => fn.registers[id])),
      carry: live.has(carry),
      slots: new Set(values.filter((value) => value > carry).map((id) => slots[id - carry - 1])),
    };
  }
}
