import { OutOfBounds } from '../../emulator/machine/wave-memory.js';
import { withDisturbance } from '../../emulator/numerics/matrix/disturbance.js';
import { SpliceError } from '../../support/errors.js';
import { removeEntry } from '../../support/cache-folder.js';
import { DamagedEntry } from '../../support/record-file.js';
import { compareStage, joinComparisons, NOTHING_COMPARED } from '../compare/stage-comparison.js';
import { partOf } from './grid-taps.js';
import { PageCopies } from './page-copies.js';
import { portBudget } from './port-budget.js';
import { cachedReference, UnfinishedCachedRun } from './reference-cache.js';
import type { BlockRange, RunRequest, RunResult, Stop } from './request.js';
import { SideRunner, type BlockRunner } from './side-runner.js';

/**
 * Runs each block on every side before the next, and compares its stages at once, so that memory
 * does not grow with the number of blocks.
 */
export function runBlocks(request: RunRequest, range: BlockRange, onBlock: () => void): RunResult {
  const blocks = request.blocks.slice(range.first, range.end);
  try {
    return new BlockRun(request, blocks, !request.keepStages).run(onBlock);
  } catch (error) {
    if (error instanceof DamagedEntry) removeEntry(error.file);
    else if (!(error instanceof UnfinishedCachedRun)) throw error;
    return new BlockRun(request, blocks, false).run(() => undefined);
  }
}

class BlockRun {
  private readonly runners: BlockRunner[] = [];
  private comparisons: RunResult['comparisons'];
  /** The side that is being loaded or run. */
  private side = 0;
  private block = 0;

  constructor(
    private readonly request: RunRequest,
    private readonly blocks: readonly number[],
    private readonly usesCache: boolean,
  ) {
    this.comparisons = request.taps.places.map(() => NOTHING_COMPARED);
  }

  run(onBlock: () => void): RunResult {
    try {
      const stop = withDisturbance(this.request.disturbance, () => this.runUntilStopped(onBlock));
      const { runners, comparisons } = this;
      const isLoaded = runners.length === this.request.sides.length;
      const copies = new PageCopies();
      const sides = isLoaded ? runners.map((runner) => runner.result(!stop, copies)) : [];
      // More room would not help if the first side itself cannot finish.
      const shortfalls = stop?.side === 0 ? new Map<string, number>() : runners[0].shortfalls();
      return { sides, comparisons, shortfalls, stop };
    } finally {
      for (const runner of this.runners) runner.release();
    }
  }

  private runUntilStopped(onBlock: () => void): Stop | undefined {
    try {
      this.load();
      for (const block of this.blocks) {
        this.block = block;
        this.runBlock(block);
        onBlock();
        // The other blocks most likely need the same room. If not, they all get to say how much.
        if (block === this.blocks[0] && this.lacksRoom()) break;
      }
      return undefined;
    } catch (error) {
      if (!(error instanceof SpliceError)) throw error;
      const { side, block } = this;
      const stop = { side, status: error.status, diagnostic: error.diagnostic };
      if (!(error instanceof OutOfBounds)) return stop;
      return { ...stop, strayAccess: { block, lastByte: error.region.base + error.end - 1 } };
    }
  }

  private load(): void {
    const { request, blocks } = this;
    const phaseMarks = new Map(request.phaseMarks);
    for (const [index, side] of request.sides.entries()) {
      this.side = index;
      const start = (): SideRunner => new SideRunner(side, request, phaseMarks);
      const isCached = side.isCached && this.usesCache;
      this.runners.push(isCached ? cachedReference(side, request, blocks, start) : start());
    }
  }

  private runBlock(block: number): void {
    const [reference, ...natives] = this.runners;
    this.side = 0;
    const before = reference.instructions;
    reference.runBlock(block);
    // Once it lacks room, the first side runs on alone to learn how much it needs.
    if (natives.length === 0 || this.lacksRoom()) return;
    const until = this.request.sides[0].linesPastStages && reference.blockTaps();
    const budget = portBudget(this.request, reference.instructions - before);
    try {
      for (const native of natives) {
        this.side++;
        native.runBlock(block, until, budget);
      }
    } finally {
      // Also after a fault in native code, which is often a wrong value's doing.
      this.compare(block, reference, natives[0]);
    }
  }

  private lacksRoom(): boolean {
    return this.runners[0].shortfalls().size > 0;
  }

  private compare(block: number, reference: BlockRunner, native: BlockRunner): void {
    this.comparisons = this.request.taps.places.map((place, number) => {
      const earlier = this.comparisons[number];
      const expected = reference.blockTaps(partOf(place));
      const actual = native.blockTaps(partOf(place));
      if (!expected || !actual) return earlier;
      return joinComparisons(
        earlier,
        compareStage(place.stage, block, expected, actual, this.request),
      );
    });
  }
}
