/** Counts what the waves of one launch execute, from the ends of their straight runs. */
import type { Device } from '../../machine/device.js';
import type { WaveContext } from '../../machine/wave-context.js';
import { sequence, withCalls, type Step } from '../step.js';
import type { GfxWave } from '../wave.js';
import { accessCosts, type AccessCost } from './accesses.js';
import { columnOf, emptyTally, RunningSums, type Tally } from './classes.js';
import { NO_PHASE, type BlockShape, type Execution, type Executions } from './execution.js';
import { observeWaves, type Watcher, type WaveObserver } from './observer.js';
import { takeMarks, type PhaseMarks, type WaveMarks } from './phase-marks.js';

/** How far a wave has come. It lasts over all the calls that a warp makes. */
interface Progress {
  readonly expected: WaveMarks;
  nextMark: number;
  wmmas: number;
}

export class Meter {
  private counter: Counter | undefined;

  /** Attach it before the first block runs. All gfx code on the device must be of one object. */
  constructor(
    private readonly device: Device,
    marks: PhaseMarks = new Map(),
  ) {
    observeWaves(device, (wave) => {
      wave.code.watchWith(watchAccesses);
      return new WaveMeter(wave.context, (this.counter ??= new Counter(wave, marks)));
    });
  }

  /** Call it once, after the last block. Empty if no machine code ran. */
  finish(): Executions {
    return new Map(this.counter && [[this.device.launch.kernel, this.counter.finish()]]);
  }
}

class Counter {
  /** Of the block that is running. */
  readonly block = emptyTally();
  readonly conflicts: Float64Array;
  private readonly sums: RunningSums;
  private readonly shape: BlockShape;
  private readonly total = emptyTally();
  private readonly mostPerBlock = emptyTally();
  private readonly phases = new Map<number, Tally>();
  /** By how much each instruction's executions exceed those of the one before. */
  private readonly steps: Float64Array;
  private readonly running = new Map<WaveContext, Progress>();
  private position = '';
  private blocks = 0;
  private waves = 0;
  private marksFit = true;

  constructor(
    { code, context: { block } }: GfxWave,
    private readonly marks: PhaseMarks,
  ) {
    this.sums = RunningSums.of(code);
    this.shape = { waves: block.waveCount, ldsBytes: block.shared.size };
    this.steps = new Float64Array(code.listing.texts.length + 1);
    this.conflicts = new Float64Array(code.listing.texts.length);
  }

  progressOf(context: WaveContext): Progress {
    const position = context.blockPosition.join();
    if (position !== this.position) this.endBlock();
    this.position = position;
    let progress = this.running.get(context);
    if (!progress) {
      progress = { expected: takeMarks(this.marks, context), nextMark: 0, wmmas: 0 };
      this.running.set(context, progress);
    }
    return progress;
  }

  addRun(progress: Progress, first: number, end: number): void {
    this.steps[first]++;
    this.steps[end]--;
    this.sums.addRun(this.block, first, end);
    this.addToPhases(progress, first, end);
  }

  finish(): Execution {
    this.endBlock();
    let times = 0;
    const executions = this.steps.slice(0, -1).map((step) => (times += step));
    const { blocks, waves, shape, total, mostPerBlock, conflicts } = this;
    const phases = this.marksFit ? this.phases : undefined;
    return { blocks, waves, shapes: [shape], total, mostPerBlock, phases, executions, conflicts };
  }

  private addToPhases(progress: Progress, first: number, end: number): void {
    const { sums } = this;
    const { marks } = progress.expected;
    // Turns a count of the wave's WMMAs into one of the listing's.
    const shift = sums.wmmasBefore(first) - progress.wmmas;
    progress.wmmas = sums.wmmasBefore(end) - shift;
    let from = first;
    let mark = marks.at(progress.nextMark);
    while (mark && mark.untilWmma <= progress.wmmas) {
      const afterLastWmma = sums.wmmaIndexes[mark.untilWmma + shift - 1] + 1;
      sums.addRun(this.tallyOf(mark.phase), from, afterLastWmma);
      from = afterLastWmma;
      mark = marks.at(++progress.nextMark);
    }
    sums.addRun(this.tallyOf(mark?.phase ?? NO_PHASE), from, end);
  }

  private tallyOf(phase: number): Tally {
    let tally = this.phases.get(phase);
    if (!tally) this.phases.set(phase, (tally = emptyTally()));
    return tally;
  }

  private endBlock(): void {
    if (this.running.size === 0) return;
    this.blocks++;
    this.waves += this.running.size;
    for (const { expected, wmmas } of this.running.values()) {
      this.marksFit &&= expected.wmmas === wmmas;
    }
    this.block.forEach((count, column) => {
      this.total[column] += count;
      this.mostPerBlock[column] = Math.max(this.mostPerBlock[column], count);
    });
    this.block.fill(0);
    this.running.clear();
  }
}

class WaveMeter implements WaveObserver {
  private progress: Progress | undefined;
  private runStart = 0;

  constructor(
    private readonly context: WaveContext,
    readonly counter: Counter,
  ) {}

  started(entry: number): void {
    this.progress = this.counter.progressOf(this.context);
    this.runStart = entry;
  }

  jumped(end: number, target: number): void {
    if (this.progress) this.counter.addRun(this.progress, this.runStart, end);
    this.runStart = target;
  }

  finished(end: number): void {
    this.jumped(end, end);
  }
}

const watchAccesses: Watcher = (text, index, site) => {
  const steps = accessCosts(text, site).map((cost) => countingStep(cost, index));
  return steps.length > 0 ? sequence(steps) : undefined;
};

function countingStep({ figure, measure, writeForAllLanes }: AccessCost, index: number): Step {
  const column = columnOf(figure);
  const isConflict = figure !== 'globalBytesRead';
  const step: Step = (wave) => {
    if (!(wave.observer instanceof WaveMeter)) return;
    const { counter } = wave.observer;
    const amount = measure(wave);
    counter.block[column] += amount;
    if (isConflict) counter.conflicts[index] += amount;
  };
  return withCalls(step, (calls) => {
    if (writeForAllLanes && calls.allActive) writeForAllLanes(calls, step);
    else calls.plainly(step);
  });
}
