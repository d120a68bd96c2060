import type { SourceLocation } from '../../support/errors.js';
import { mergeClock, type BarrierRound, type VectorClock } from './barriers.js';
import type { Block } from './block.js';
import type { Device } from './device.js';
import type { FindingCode } from './findings.js';
import { positionOf, volume, type Dim3 } from './launch.js';
import type { Knowledge } from './race-detector.js';
import { WaveMemory } from './wave-memory.js';

/** The launches of a sequence, and the sides of a check, mostly have one shape. */
let latest: { shape: string; positions: readonly Dim3[] } | undefined;

function threadPositionsOf(shape: Dim3): readonly Dim3[] {
  if (latest?.shape !== shape.join()) {
    const length = volume(shape);
    const positions = Array.from({ length }, (_, thread) => positionOf(thread, shape));
    latest = { shape: shape.join(), positions };
  }
  return latest.positions;
}

interface Awaited {
  readonly round: BarrierRound;
  readonly location: SourceLocation;
  readonly invalidatesCache: boolean;
}

/** All that a wave sees of the machine. A PTX warp and the gfx code that it calls share one. */
export class WaveContext implements Knowledge {
  /** Instructions left before the wave must yield. */
  fuel = 0;
  readonly device: Device;
  readonly memory: WaveMemory;
  /** One for each lane that holds a thread; the last wave of a block may be short. */
  readonly threadPositions: readonly Dim3[];
  readonly clock: VectorClock;
  readonly visible: Int32Array;
  awaited: Awaited | undefined;
  /** The second half of `clock`. */
  private readonly landed: Int32Array;

  constructor(
    readonly block: Block,
    readonly index: number,
  ) {
    this.device = block.device;
    const { arena } = block.device;
    this.clock = arena.words(2 * block.waveCount);
    this.landed = this.clock.subarray(block.waveCount);
    // Waves on one compute unit share their cache, so they see whatever has landed.
    this.visible = block.kernel.spansComputeUnits ? arena.words(block.waveCount) : this.landed;
    this.memory = new WaveMemory(block, this);

    const { waveSize } = block.kernel;
    const all = threadPositionsOf(this.device.launch.block);
    this.threadPositions = all.slice(index * waveSize, (index + 1) * waveSize);
  }

  get blockPosition(): Dim3 {
    return this.block.position;
  }

  start(): void {
    this.clock.fill(0);
    this.visible.fill(0);
    this.clock[this.index] = 1;
    this.awaited = undefined;
    this.memory.start();
  }

  /** Announces the wave at a barrier without waiting. By default the whole block takes part. */
  arrive(id: number, expectedWaves?: number): BarrierRound {
    // One compute unit keeps its waves' accesses in order, so there a store needs no wait.
    if (!this.block.kernel.spansComputeUnits) this.landed[this.index] = this.clock[this.index];
    const round = this.block.barriers.arrive(id, this.index, this.clock, expectedWaves);
    this.clock[this.index]++;
    return round;
  }

  /** Return the result from `run`, which is next called once the barrier has opened. */
  waitFor(round: BarrierRound, location: SourceLocation, invalidatesCache = false): 'waiting' {
    this.awaited = { round, location, invalidatesCache };
    return 'waiting';
  }

  /** Ends the wait if its barrier has opened. */
  tryToResume(): boolean {
    if (!this.awaited) return true;
    if (!this.awaited.round.open) return false;
    mergeClock(this.clock, this.awaited.round.clock);
    if (this.awaited.invalidatesCache) this.invalidateCache();
    this.awaited = undefined;
    return true;
  }

  exit(): void {
    this.noteStoresLanded();
    this.block.barriers.exit(this.index, this.clock);
  }

  /** Returns a clock that covers all that the wave has done so far, and nothing that it does later. */
  endInterval(): VectorClock {
    const ended = this.clock.slice();
    this.clock[this.index]++;
    return ended;
  }

  get hasStoresInFlight(): boolean {
    return this.block.races.latestStores[this.index] > this.landed[this.index];
  }

  /** The wave has waited for all its stores to global memory. */
  noteStoresLanded(): void {
    if (this.hasStoresInFlight) this.landed[this.index] = this.clock[this.index]++;
  }

  invalidateCache(): void {
    this.visible.set(this.landed);
  }

  /** Records a finding and goes on. `what` follows the wave's name, as in "runs a WMMA with ...". */
  report(
    code: FindingCode,
    what: string,
    location: SourceLocation,
    related?: readonly SourceLocation[],
    hint?: string,
  ): void {
    const message = `${this.describe()} ${what}`;
    this.block.findings.add({ code, message, location, related, hint });
  }

  describe(): string {
    return `${this.block.describe()}, warp ${this.index}`;
  }
}
