import { mergeClock, type VectorClock } from '../../machine/barriers.js';

/** The state of an mbarrier. Its eight bytes of shared memory are opaque, so it is kept here. */
export class Mbarrier {
  phase = 0;
  pending: number;
  /** What the warps had done when they arrived, up to the last phase that is complete. */
  readonly completed: VectorClock;
  private readonly arrived: VectorClock;

  constructor(
    public expected: number,
    warps: number,
  ) {
    this.pending = expected;
    this.completed = new Int32Array(warps);
    this.arrived = new Int32Array(warps);
  }

  arrive(count: number, clock: VectorClock): void {
    mergeClock(this.arrived, clock);
    this.pending -= count;
    if (this.pending > 0) return;
    this.phase++;
    this.pending = this.expected;
    this.completed.set(this.arrived);
  }
}
