/** Tells the race detector about the order that fences, atomics and mbarriers give to warps. */
import { mergeClock, type VectorClock } from '../../machine/barriers.js';
import type { WaveContext } from '../../machine/wave-context.js';
import { observe, publish } from '../../machine/publications.js';

/**
 * What a warp did before a release is ordered before what another does after an acquire, if a strong
 * write after the first was seen by a strong read before the second. A fence is both.
 */
export class Ordering {
  private released: VectorClock | undefined;
  private readonly observed: VectorClock;

  constructor(private readonly context: WaveContext) {
    this.observed = new Int32Array(context.clock.length);
  }

  reset(): void {
    this.released = undefined;
    this.observed.fill(0);
  }

  /** Returns a clock that covers all that the warp has done so far, and nothing that it does later. */
  advanceClock(): VectorClock {
    this.context.noteStoresLanded();
    return this.context.endInterval();
  }

  release(): void {
    this.released = this.advanceClock();
  }

  acquire(): void {
    mergeClock(this.context.clock, this.observed);
  }

  noteStrongWrite(offsets: Int32Array, lanes: number): void {
    if (this.released) publish(this.context.block.publications, offsets, lanes, this.released);
  }

  noteStrongRead(offsets: Int32Array, lanes: number): void {
    observe(this.context.block.publications, offsets, lanes, this.observed);
  }
}
