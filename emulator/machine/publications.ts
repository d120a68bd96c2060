/** How a flag or a lock carries order from the waves that write it to those that read it. */
import { mergeClock, type VectorClock } from './barriers.js';

/** For the heap offset of each flag or lock, what the waves that wrote it had released. */
export type Publications = Map<number, VectorClock>;

const LANES = 32;

/** `offsets` has a heap offset for each of `lanes`. */
export function publish(
  publications: Publications,
  offsets: Int32Array,
  lanes: number,
  released: VectorClock,
): void {
  for (let lane = 0; lane < LANES; lane++) {
    if (!((lanes >>> lane) & 1)) continue;
    const published = publications.get(offsets[lane]);
    if (published) mergeClock(published, released);
    else publications.set(offsets[lane], released.slice());
  }
}

export function observe(
  publications: Publications,
  offsets: Int32Array,
  lanes: number,
  observed: VectorClock,
): void {
  if (publications.size === 0) return;
  for (let lane = 0; lane < LANES; lane++) {
    const published = (lanes >>> lane) & 1 && publications.get(offsets[lane]);
    if (published) mergeClock(observed, published);
  }
}
