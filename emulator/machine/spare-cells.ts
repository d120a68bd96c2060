/** Clearing the shadow cells of a large buffer takes longer than a block, so clear ones are reused. */
import { Arena } from '../simd/heap.js';
import type { CellStore } from './region.js';

/** A buffer that has outgrown the spares often grows again. */
const GROWTH = 1.4;

const arena = new Arena();
/** By their offset in the heap. */
const lent = new Map<number, Int32Array>();
const spares: Int32Array[] = [];

/** The smallest that is large enough, unless it would mostly lie idle. */
function takeSpare(count: number): Int32Array | undefined {
  spares.sort((first, second) => first.length - second.length);
  const index = spares.findIndex(({ length }) => length >= count && length <= 4 * count);
  return index < 0 ? undefined : spares.splice(index, 1)[0];
}

export function dropSpareCells(): void {
  for (const { byteOffset } of spares.splice(0)) arena.free(byteOffset);
}

export const spareCells: CellStore = {
  annexWords(count) {
    const ample = spares.length > 0 ? Math.ceil(GROWTH * count) : count;
    let cells = takeSpare(count) ?? arena.annexWords(ample);
    if (!cells) dropSpareCells();
    cells ??= arena.annexWords(count);
    if (cells) lent.set(cells.byteOffset, cells);
    return cells?.subarray(0, count);
  },

  free(offset) {
    const cells = lent.get(offset);
    if (cells) spares.push(cells);
    lent.delete(offset);
  },
};
