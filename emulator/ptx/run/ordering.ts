/** Tells the race detector about the order that fences, atomics and mbarriers give to warps. */
import { mergeClock, type VectorClock } from '../../machine/barriers.js';
import type { WaveContext } from '../../machine/wave-context.js';
import { hasLane, LANES } from '../decode/slots.js';

/** For the heap offset of each flag or lock, what the warps that wrote it had released. */
export type Publications = Map<number, VectorClock>;

/**
 * What a warp did before a release is ordered before what another does after an acquire, if a strong
 * write after the first was seen by a strong read before the second. A fence is both.
 */
export class Ordering {
  private released: VectorClock | undefined;
  private readonly observed: VectorClock;

  constructor(
    private readonly context: WaveContext,
    private readonly publications: Publications,
  ) {
    this.observed = new Int32Array(context.clock.length);
  }

  reset(): void {
    this.released = undefined;
    this.observed.fill(0);
  }

  /** Returns a clock that covers all that the warp has done so far, and nothing that it does later. */
  advanceClock(): VectorClock {
    const { clock, index } = this.context;
    const ended = clock.slice();
    clock[index]++;
    return ended;
  }

  release(): void {
    this.released = this.advanceClock();
  }

  acquire(): void {
    mergeClock(this.context.clock, this.observed);
  }

  noteStrongWrite(offsets: Int32Array, lanes: number): void {
    const { released, publications } = this;
    if (!released) return;
    for (let lane = 0; lane < LANES; lane++) {
      if (!hasLane(lanes, lane)) continue;
      const published = publications.get(offsets[lane]);
      if (published) mergeClock(published, released);
      else publications.set(offsets[lane], released.slice());
    }
  }

  noteStrongRead(offsets: Int32Array, lanes: number): void {
    if (this.publications.size === 0) return;
    for (let lane = 0; lane < LANES; lane++) {
      const published = hasLane(lanes, lane) && this.publications.get(offsets[lane]);
      if (published) mergeClock(this.observed, published);
    }
  }
}
