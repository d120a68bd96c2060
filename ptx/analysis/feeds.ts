import type { MemorySpace } from '../instruction/modifiers.js';
import type { Instruction, Operand, PtxFunction, Register } from '../syntax/ast.js';
import { accessesOf } from '../instruction/accesses.js';
import { controlFlowOf, type BasicBlock } from './control-flow.js';
import { effectsOf } from '../instruction/effects.js';
import { livenessOf } from './liveness.js';
import { mmaOf, type Mma } from '../instruction/mma.js';
import type { Phase } from './phases.js';

/** Results of phase `from` reach an operand of phase `to`, with no other mma on the way. */
export interface Feed {
  readonly from: number;
  readonly to: number;
  readonly operand: 'A' | 'B' | 'C';
  /** Addresses are not compared, so a feed through shared or local memory is only possible. */
  readonly through: 'registers' | 'memory';
}

/** Bit 2i stands for results of `phases[i]` in registers, and bit 2i+1 for those once stored. */
type Origins = bigint;
type State = Map<Register | 'shared' | 'local', Origins>;

const OPERANDS = ['A', 'B', 'C'] as const;

/** A phase feeds itself only around a loop: the links of its own chains are left out. */
export function findFeeds(entry: PtxFunction, phases: readonly Phase[]): Feed[] {
  if (phases.length === 0) return [];
  const inputs = new OriginTracer(entry, phases).trace();
  return phases.flatMap((phase, index) =>
    OPERANDS.flatMap((operand, role) =>
      bitsOf(inputs[index][role]).map((bit): Feed => ({
        from: phases[bit >> 1].number,
        to: phase.number,
        operand,
        through: bit % 2 === 0 ? 'registers' : 'memory',
      })),
    ),
  );
}

/** Forward data flow over the graph, until no block's incoming state grows. */
class OriginTracer {
  /** By phase, then by operand. */
  private readonly inputs: Origins[][];
  private readonly places = new Map<number, { phase: number; startsChain: boolean }>();
  private readonly registerBits: Origins;

  constructor(
    private readonly entry: PtxFunction,
    phases: readonly Phase[],
  ) {
    this.inputs = phases.map(() => OPERANDS.map(() => 0n));
    this.registerBits = BigInt(`0b${'01'.repeat(phases.length)}`);
    phases.forEach(({ chains }, phase) => {
      for (const { mmas } of chains) {
        for (const mma of mmas) {
          this.places.set(mma.statement.index, { phase, startsChain: mma === mmas[0] });
        }
      }
    });
  }

  trace(): Origins[][] {
    const { blocks, reversePostorder } = controlFlowOf(this.entry);
    const incoming = blocks.map((): State => new Map());
    const pending = new Set(reversePostorder);
    while (pending.size > 0) {
      for (const block of reversePostorder) {
        if (!pending.delete(block)) continue;
        const state = this.run(block, new Map(incoming[block.id]));
        for (const next of block.successors) {
          if (this.merge(state, next, incoming[next.id])) pending.add(next);
        }
      }
    }
    return this.inputs;
  }

  private merge(state: State, block: BasicBlock, into: State): boolean {
    const liveness = livenessOf(this.entry);
    let grew = false;
    for (const [holder, origins] of state) {
      if (typeof holder !== 'string' && !liveness.isLiveInto(block, holder)) continue;
      const known = into.get(holder) ?? 0n;
      grew ||= (known | origins) !== known;
      into.set(holder, known | origins);
    }
    return grew;
  }

  private run(block: BasicBlock, state: State): State {
    for (const statement of this.entry.statements.slice(block.first, block.last + 1)) {
      if (statement.kind !== 'instruction') continue;
      const { reads, writes, kills } = accessesOf(statement);
      const mma = mmaOf(statement);
      const origins = mma ? this.consume(mma, state) : this.propagate(statement, reads, state);
      for (const register of kills) state.delete(register);
      if (origins === 0n) continue;
      for (const register of writes) state.set(register, origins | (state.get(register) ?? 0n));
    }
    return state;
  }

  private consume(mma: Mma, state: State): Origins {
    const place = this.places.get(mma.statement.index);
    if (!place) return 0n;
    const operands: (readonly Operand[])[] = [mma.a, mma.b, place.startsChain ? mma.c : []];
    operands.forEach((elements, role) => {
      for (const element of elements) {
        if (element.kind !== 'register') continue;
        this.inputs[place.phase][role] |= state.get(element.register) ?? 0n;
      }
    });
    return 1n << BigInt(2 * place.phase);
  }

  private propagate(instruction: Instruction, reads: readonly Register[], state: State): Origins {
    const effects = effectsOf(instruction);
    let origins = 0n;
    for (const holder of [...reads, ...onChip(effects.reads)]) origins |= state.get(holder) ?? 0n;
    if (origins === 0n) return origins;

    const stored = ((origins & this.registerBits) << 1n) | (origins & ~this.registerBits);
    for (const space of onChip(effects.writes)) state.set(space, stored | (state.get(space) ?? 0n));
    return origins;
  }
}

function onChip(spaces: readonly MemorySpace[]): ('shared' | 'local')[] {
  if (spaces.includes('generic')) return ['shared', 'local'];
  return spaces.filter((space) => space === 'shared' || space === 'local');
}

function bitsOf(origins: Origins): number[] {
  const digits = origins.toString(2).split('').reverse();
  return digits.flatMap((digit, bit) => (digit === '1' ? bit : []));
}
