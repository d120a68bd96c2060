/**
 * Measures the costs of one launch. It hears only where a wave jumps, and adds up the straight run
 * of instructions between two jumps at once.
 */
import { remembered } from '../../../support/lazy.js';
import type { Device } from '../../machine/device.js';
import type { WaveContext } from '../../machine/wave-context.js';
import { sequence, withCalls, type Action } from '../action.js';
import type { GfxWave } from '../wave.js';
import { accessCosts, type AccessCost } from './accesses.js';
import { columnOf, noCounts, type Counts } from './figures.js';
import { NO_PHASE, type BlockShape, type Execution, type Executions } from './execution.js';
import { observeWaves, type InstructionHook, type WaveObserver } from './observer.js';
import { takeMarks, type PhaseMarks, type WaveMarks } from './phase-marks.js';
import { RunningSums } from './running-sums.js';

/** How far a wave has come. It lasts over all the calls that a warp makes. */
interface Progress {
  readonly expected: WaveMarks;
  nextMark: number;
  wmmas: number;
}

export class Meter {
  private costs: LaunchCosts | undefined;

  /** Attach it before the first block runs. All gfx code on the device must be of one object. */
  constructor(
    private readonly device: Device,
    marks: PhaseMarks = new Map(),
  ) {
    observeWaves(device, (wave) => {
      wave.code.setHook(measureAccesses);
      return new WaveMeter(wave.context, (this.costs ??= new LaunchCosts(wave, marks)));
    });
  }

  /** Call it once, after the last block. Empty if no machine code ran. */
  finish(): Executions {
    return new Map(this.costs && [[this.device.launch.kernel, this.costs.finish()]]);
  }
}

class LaunchCosts {
  /** Of the block that is running. */
  readonly block = noCounts();
  readonly conflicts: Float64Array;
  private readonly sums: RunningSums;
  private readonly shape: BlockShape;
  private readonly total = noCounts();
  private readonly mostPerBlock = noCounts();
  private readonly phases = new Map<number, Counts>();
  /** By how much each instruction's executions exceed those of the one before. */
  private readonly rises: Float64Array;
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
    this.rises = new Float64Array(code.listing.texts.length + 1);
    this.conflicts = new Float64Array(code.listing.texts.length);
  }

  progressOf(context: WaveContext): Progress {
    const position = context.blockPosition.join();
    if (position !== this.position) this.endBlock();
    this.position = position;
    return remembered(this.running, context, () => {
      return { expected: takeMarks(this.marks, context), nextMark: 0, wmmas: 0 };
    });
  }

  addRun(progress: Progress, first: number, end: number): void {
    this.rises[first]++;
    this.rises[end]--;
    this.sums.addRun(this.block, first, end);
    this.addToPhases(progress, first, end);
  }

  finish(): Execution {
    this.endBlock();
    let times = 0;
    const executions = this.rises.slice(0, -1).map((rise) => (times += rise));
    const { blocks, waves, shape, total, mostPerBlock, conflicts } = this;
    const phases = this.marksFit ? this.phases : undefined;
    return { blocks, waves, shapes: [shape], total, mostPerBlock, phases, executions, conflicts };
  }

  private addToPhases(progress: Progress, first: number, end: number): void {
    const { sums } = this;
    const { phases, untilWmmas } = progress.expected;
    // Within this run, the wave's nth WMMA is number n + shift of the listing.
    const shift = sums.wmmasBefore(first) - progress.wmmas;
    progress.wmmas = sums.wmmasBefore(end) - shift;
    let from = first;
    let mark = progress.nextMark;
    for (; mark < phases.length && untilWmmas[mark] <= progress.wmmas; mark++) {
      const afterLastWmma = sums.wmmaIndexes[untilWmmas[mark] + shift - 1] + 1;
      sums.addRun(this.countsOf(phases[mark]), from, afterLastWmma);
      from = afterLastWmma;
    }
    progress.nextMark = mark;
    sums.addRun(this.countsOf(phases.at(mark) ?? NO_PHASE), from, end);
  }

  private countsOf(phase: number): Counts {
    return remembered(this.phases, phase, noCounts);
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
    readonly costs: LaunchCosts,
  ) {}

  started(entry: number): void {
    this.progress = this.costs.progressOf(this.context);
    this.runStart = entry;
  }

  jumped(end: number, target: number): void {
    if (this.progress) this.costs.addRun(this.progress, this.runStart, end);
    this.runStart = target;
  }

  finished(end: number): void {
    this.jumped(end, end);
  }
}

const measureAccesses: InstructionHook = (effects, index, site) => {
  const actions = accessCosts(effects, site).map((cost) => costAction(cost, index));
  return actions.length > 0 ? sequence(actions) : undefined;
};

function costAction({ figure, measure, writeForAllLanes }: AccessCost, index: number): Action {
  const column = columnOf(figure);
  const isConflict = figure !== 'globalBytesRead';
  const action: Action = (wave) => {
    if (!(wave.observer instanceof WaveMeter)) return;
    const { costs } = wave.observer;
    const amount = measure(wave);
    costs.block[column] += amount;
    if (isConflict) costs.conflicts[index] += amount;
  };
  return withCalls(action, (calls) => {
    if (writeForAllLanes && calls.allActive) writeForAllLanes(calls, action);
    else calls.plainly(action);
  });
}
