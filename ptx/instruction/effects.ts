import type { Instruction } from '../syntax/ast.js';
import { isLaunchConstant } from '../syntax/special-registers.js';
import type { MemorySpace } from './modifiers.js';

export interface Effects {
  /** Lane-local, and a function of its operands alone: it can be computed again elsewhere. */
  readonly pure: boolean;
  readonly reads: readonly MemorySpace[];
  readonly writes: readonly MemorySpace[];
  /** Waits for or signals other warps. `bar.warp.sync` is only `crossLane`. */
  readonly barrier: boolean;
  /** Needs the other lanes of its warp: shuffles, votes and matrix instructions. */
  readonly crossLane: boolean;
  /** `exit` stands for `exit` and `trap`. A call has whatever effects its callee has. */
  readonly control: 'branch' | 'return' | 'exit' | 'call' | undefined;
  readonly readsCarry: boolean;
  /** Not in table.ts, so anything must be assumed. It counts as a generic load and store. */
  readonly unknown: boolean;
}

export const NO_EFFECTS: Effects = {
  pure: false,
  reads: [],
  writes: [],
  barrier: false,
  crossLane: false,
  control: undefined,
  readsCarry: false,
  unknown: false,
};

/** Those of its form, except that an instruction that reads a clock is not pure. */
export function effectsOf({ form, operands }: Instruction): Effects {
  const second = operands.at(1);
  const source = second?.kind === 'sum' ? second.term : second;
  const readsClock = source?.kind === 'special' && !isLaunchConstant(source.name);
  return readsClock ? { ...form.effects, pure: false } : form.effects;
}
