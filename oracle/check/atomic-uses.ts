/** What the machine code of each side does with atomics, which the flags of a byte do not show. */
import { hasCompareAndSwap } from '../../emulator/rdna/memory/compare-and-swap.js';
import { hasReturningAtomic } from '../../emulator/rdna/memory/returning-atomics.js';
import type { Listing } from '../../emulator/rdna/object/listing.js';
import { machineCodeOf } from '../run/program-spec.js';
import type { KernelSides } from './sides.js';

export interface AtomicUses {
  readonly originalSwaps: boolean;
  /** By a compare-and-swap, which never fails here, or by the old value that an atomic returns. */
  readonly portSeesOrder: boolean;
}

/** @param port The number of the side that ships. */
export function atomicUsesOf({ plan, sides }: KernelSides, port: number): AtomicUses {
  const holds = (side: number, test: (listing: Listing) => boolean): boolean =>
    Object.values(machineCodeOf(sides[side].program)?.listings ?? {}).some(test);
  // A translation uses old values as its original does, and its header's loops have their own tests.
  const isHandWritten = !plan.recipe.native.translate;
  return {
    originalSwaps: holds(0, hasCompareAndSwap),
    portSeesOrder:
      isHandWritten && (holds(port, hasCompareAndSwap) || holds(port, hasReturningAtomic)),
  };
}
