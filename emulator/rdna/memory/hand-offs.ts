/**
 * Data that one wave hands to another through a flag or a lock. What the writer did before it set the
 * flag is ordered before what the reader does once it has seen that.
 */
import { observe, publish } from '../../machine/publications.js';
import type { Action } from '../action.js';
import type { GfxEffects, MemoryAccess } from '../effects.js';
import { ROW_LANES, Sgpr } from '../registers.js';
import type { GfxWave } from '../wave.js';

/** What is known of an access beyond its encoding, from the object's marks and the code around it. */
export interface Sharing {
  readonly isAtomic: boolean;
  /** It acquires or releases other data. */
  readonly orders: boolean;
  /** It reads a flag in a loop that waits for it. */
  readonly polls: boolean;
  /** The code has such a loop somewhere, so any small store may set a flag. */
  readonly mayBePolled: boolean;
  /** The code has a compare-and-swap somewhere, so any atomic load may fetch its first guess. */
  readonly mayBeSwapped: boolean;
}

export const UNSHARED: Sharing = {
  isAtomic: false,
  orders: false,
  polls: false,
  mayBePolled: false,
  mayBeSwapped: false,
};

const WIDEST_FLAG = 8;

/** Visits each row of the access that has just run, with its lanes' heap offsets. */
function forEachRow(
  wave: GfxWave,
  { path }: MemoryAccess,
  visit: (offsets: Int32Array, lanes: number) => void,
): void {
  const { heapOffsets } = wave.context.memory;
  if (path === 'scalar') return visit(heapOffsets, 1);
  for (let row = 0; row < wave.rows; row++) {
    const lanes = wave.sgprs[Sgpr.exec + row];
    if (lanes !== 0) visit(heapOffsets.subarray(ROW_LANES * row), lanes);
  }
}

/**
 * A wave's accesses to LDS stay in order, and within a compute unit so do those to global memory. A
 * flag in one of the two releases stores to the other only if they were waited for.
 */
function release(wave: GfxWave, access: MemoryAccess): void {
  const { context } = wave;
  const { shared, kernel, publications } = context.block;
  forEachRow(wave, access, (offsets, lanes) => {
    const distance = offsets[31 - Math.clz32(lanes)] - shared.heapOffset;
    const isInLds = distance >= 0 && distance < shared.size;
    if (!isInLds && wave.outstanding.ldsStore()) return;
    if (!isInLds && !kernel.spansComputeUnits) context.noteStoresLanded();
    publish(publications, offsets, lanes, context.endInterval());
  });
}

function acquire(wave: GfxWave, access: MemoryAccess): void {
  const { block, clock } = wave.context;
  forEachRow(wave, access, (offsets, lanes) => observe(block.publications, offsets, lanes, clock));
}

/** What to do after the access, if it can be part of a hand-off. It must then end its stretch. */
export function handOffAction(
  { access, writes }: GfxEffects,
  { orders, polls, mayBePolled }: Sharing,
): Action | undefined {
  if (!access || access.path === 'scratch' || access.path === 'image') return undefined;
  if (access.bytes > WIDEST_FLAG || access.hasTwoAddresses) return undefined;
  const acquires = writes.length > 0 && (orders || polls);
  const releases = access.kind !== 'load' && (orders || mayBePolled);
  if (!acquires && !releases) return undefined;
  return (wave) => {
    if (acquires) acquire(wave, access);
    if (releases) release(wave, access);
  };
}
