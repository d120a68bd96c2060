/**
 * Barriers cut each wave's run into intervals, numbered from 1. A clock holds, for each wave, the
 * latest interval that is known to be over. After those it holds, for each wave, the latest interval
 * whose stores to global memory are known to have landed, which in gfx code takes a wait.
 */
export type VectorClock = Int32Array;

export function mergeClock(into: VectorClock, from: VectorClock): void {
  for (let wave = 0; wave < into.length; wave++)
    if (from[wave] > into[wave]) into[wave] = from[wave];
}

/** One use of a barrier, from the first arrival until it opens. */
export interface BarrierRound {
  readonly id: number;
  /** Undefined if the whole block takes part. */
  readonly expectedWaves: number | undefined;
  /** The numbers of the waves that have arrived. */
  readonly arrivals: number[];
  open: boolean;
  /** What the waves had done when they arrived. */
  readonly clock: VectorClock;
  /** For reducing barriers: threads that took part, and those whose predicate was true. */
  voters: number;
  votes: number;
}

/** The barriers of one block. A wave that has exited counts as arrived at all of them. */
export class Barriers {
  /** There is rarely more than one. */
  private pending: BarrierRound[] = [];
  private readonly exitClocks = new Map<number, VectorClock>();

  constructor(private readonly waveCount: number) {}

  reset(): void {
    this.pending = [];
    this.exitClocks.clear();
  }

  arrive(
    id: number,
    wave: number,
    clock: VectorClock,
    expectedWaves: number | undefined,
  ): BarrierRound {
    const round = this.pending.find((each) => each.id === id) ?? this.begin(id, expectedWaves);
    round.arrivals.push(wave);
    mergeClock(round.clock, clock);
    this.openIfComplete(round);
    return round;
  }

  exit(wave: number, clock: VectorClock): void {
    this.exitClocks.set(wave, clock);
    for (const round of this.pending) this.openIfComplete(round);
  }

  private begin(id: number, expectedWaves: number | undefined): BarrierRound {
    const clock = new Int32Array(2 * this.waveCount);
    const round = { id, expectedWaves, arrivals: [], open: false, clock, voters: 0, votes: 0 };
    this.pending.push(round);
    return round;
  }

  private openIfComplete(round: BarrierRound): void {
    const expected = round.expectedWaves ?? this.waveCount;
    if (round.arrivals.length + this.exitClocks.size < expected) return;
    // Which waves a smaller barrier waits for is unknown, so exits cannot stand in for them.
    const countsExits = expected === this.waveCount && this.exitClocks.size > 0;
    if (countsExits ? !this.completeByExits(round) : round.arrivals.length < expected) return;
    round.open = true;
    this.pending = this.pending.filter((each) => each !== round);
  }

  /** Returns whether all waves that have not arrived have exited. */
  private completeByExits(round: BarrierRound): boolean {
    // A wave that arrived and then left counts once, and only for what it did before it arrived.
    const absent: VectorClock[] = [];
    this.exitClocks.forEach((clock, wave) => round.arrivals.includes(wave) || absent.push(clock));
    if (round.arrivals.length + absent.length < this.waveCount) return false;
    absent.forEach((clock) => mergeClock(round.clock, clock));
    return true;
  }
}
