/** Copies of the few places in a launch's buffers that a derivation rewrites. */
import { alignUp } from '../../emulator/machine/block.js';
import { readGrown } from '../../emulator/machine/contents.js';
import type { Patch } from '../../emulator/machine/launch.js';
import { joinSpans, type Span } from './spans.js';

/** A patch starts at a multiple of this, so that it holds whole elements, and near spans share one. */
const ALIGNMENT = 256;

export class Patches {
  /** Each list is in order. */
  readonly byAllocation: readonly Patch[][];

  /** @param sources What each allocation starts with. It repeats up to the allocation's size. */
  constructor(sources: readonly Uint8Array[], sizes: readonly number[], spans: readonly Span[]) {
    this.byAllocation = sources.map(() => []);
    const widened = spans.map(({ allocation, start, end }) => ({
      allocation,
      start: start - (start % ALIGNMENT),
      end: Math.min(alignUp(end, ALIGNMENT), sizes[allocation]),
    }));
    for (const { allocation, start, end } of joinSpans(widened)) {
      const bytes = new Uint8Array(end - start);
      readGrown(sources[allocation], start, bytes);
      this.byAllocation[allocation].push({ start, bytes });
    }
  }

  /** The patch that holds one of the spans. Its bytes are to be changed in place. */
  around({ allocation, start }: Span): Patch {
    const patches = this.byAllocation[allocation];
    let [low, high] = [0, patches.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (patches[middle].start <= start) low = middle;
      else high = middle - 1;
    }
    return patches[low];
  }
}
