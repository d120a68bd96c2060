import os from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { HEAP_BYTES } from '../../emulator/simd/heap.js';
import { startHostRoutines, type HostRoutines } from '../../emulator/simd/host/load.js';
import { isWindows } from '../../support/find-programs.js';
import { inBackground } from '../../support/promises.js';
import { mismatchesIn } from '../compare/tally.js';
import { guessInstructions, type ExpectedRun } from './guess-instructions.js';
import { RangeMerger } from './merge.js';
import { OtherThreads, TASKS_PER_THREAD } from './other-threads.js';
import type { BlockRange, RunRequest, RunResult } from './request.js';
import { runBlocks } from './run-blocks.js';
import {
  dropLaterRanges,
  hasRangesLeft,
  runRanges,
  shareRanges,
  splitIntoRanges,
  type SharedRanges,
} from './shared-ranges.js';

/** Each thread decodes the programs anew, so more than this rarely pays without being asked for. */
const MAX_DEFAULT_JOBS = 8;

/** Of the first side. On less, a thread would spend more on starting and warming up than it saves. */
const INSTRUCTIONS_WORTH_THREAD = 1_200_000;

/**
 * The same for a range of blocks, whose sides must be loaded and whose result merged. With more, the
 * other threads would wait longer for the last range.
 */
const INSTRUCTIONS_WORTH_RANGE = 300_000;

export type BlockProgress = (done: number, total: number) => void;

export interface RunsRequests {
  run(request: RunRequest, onProgress?: BlockProgress): Promise<RunResult>;
}

/** The caller's thread, while others go on with a launch's blocks. */
export interface SpareThread extends RunsRequests {
  /** Whether the others still have ranges to take. */
  readonly hasTime: () => boolean;
}

/** Spreads a launch's blocks over threads. The result is that of running them in order. */
export class Runner implements RunsRequests {
  /** About how many more blocks of each kernel will follow. They help to repay a thread's start. */
  laterBlocks = 0;
  /**
   * Work of the caller's that need not wait for the running launch. It is called once, while other
   * threads go on with the blocks, or never.
   */
  meanwhile: ((spare: SpareThread) => Promise<void>) | undefined;
  private readonly others = new OtherThreads();
  /** By program: what the first block of its first launch executed. */
  private readonly blockInstructions = new Map<string, number>();
  private hostRoutines: HostRoutines | undefined;

  /** @param jobs Without it, the more work there is, the more cores are taken. */
  constructor(private readonly jobs?: number) {}

  /** Lets the threads that were asked for load while the caller is still planning and building. */
  startThreads(): Promise<void> {
    return this.others.startUpTo(Math.min(this.jobs ?? 1, os.availableParallelism()) - 1);
  }

  /**
   * Starts what a run of this size will need, for a caller that has something else to wait for.
   *
   * @param runs All that are known. The `laterBlocks` are taken to be like those of the first.
   */
  async expect(runs: readonly ExpectedRun[]): Promise<void> {
    const counts = runs.map((run, index) => guessInstructions(run, index ? 0 : this.laterBlocks));
    const instructions = counts.reduce((sum, count) => sum + count, 0);
    await Promise.all([
      this.jobs === undefined && this.others.startUpTo(threadsFor(instructions) - 1),
      this.startHostRoutines(),
    ]);
  }

  async run(request: RunRequest, onProgress?: BlockProgress): Promise<RunResult> {
    const total = request.blocks.length;
    const threads = total === 1 ? 1 : Math.min(this.jobs ?? this.threadsToRun(request), total);
    await Promise.all([this.others.startUpTo(threads - 1), this.startHostRoutines()]);
    const onBlock = (done: number): void => onProgress?.(done, total);
    const merged = threads > 1 ? await this.runOnThreads(request, threads, onBlock) : undefined;
    if (merged) return merged;
    // One thread also takes blocks that use what others wrote, as with atomics: their order matters.
    let done = 0;
    return runBlocks(request, allBlocks(request), () => onBlock(++done));
  }

  /**
   * For launches of a few blocks that do not depend on each other. Each of these runs whole
   * requests on one thread, and all can be used at once.
   *
   * @param instructions Of the first side, in all those launches.
   */
  async forWholeLaunches(instructions: number): Promise<RunsRequests[]> {
    // A thread that is running already has nothing left to repay.
    const others = Math.max((this.jobs ?? threadsFor(instructions)) - 1, this.others.count);
    await this.others.startUpTo(others);
    const elsewhere = Array.from({ length: others * TASKS_PER_THREAD }, (_, task) => ({
      run: async (request: RunRequest) => {
        const shared = shareRanges([allBlocks(request)], 1);
        const whole = { request, shared, thread: 0, hostRoutines: this.hostRoutines };
        const [{ result }] = await this.others.hand(task % others, whole).lastResults;
        return result;
      },
    }));
    const here: RunsRequests = {
      run: async (request) => {
        // Lets the other threads get their work first.
        await setImmediate();
        return runHere(request);
      },
    };
    return [here, ...elsewhere];
  }

  close(): Promise<void> {
    return this.others.close();
  }

  /** Undefined if the ranges' results cannot be merged. */
  private async runOnThreads(
    request: RunRequest,
    threads: number,
    onBlock: (done: number) => void,
  ): Promise<RunResult | undefined> {
    const ranges = splitIntoRanges(request.blocks.length, threads, fewestBlocksInRange(request));
    const task = { request, shared: shareRanges(ranges, threads), hostRoutines: this.hostRoutines };
    const elsewhere = Array.from({ length: threads - 1 }, (_, other) =>
      this.others.hand(other, { ...task, thread: other + 1 }),
    );
    const lastResults = inBackground(elsewhere.map((each) => each.lastResults));
    const merger = new RangeMerger(ranges.length);
    for (const own of runRanges(request, task.shared, 0, onBlock)) {
      merger.add([own, ...elsewhere.flatMap((each) => each.takeResults())]);
      if (merger.isOrderNeeded) dropLaterRanges(task.shared);
      const isSpare = own.number === 0 && ranges.length > threads && looksSound(own.result);
      if (isSpare) await this.doOtherWork(task.shared);
    }
    merger.add((await Promise.all(lastResults)).flat());
    return merger.result();
  }

  private async doOtherWork(shared: SharedRanges): Promise<void> {
    const work = this.meanwhile;
    this.meanwhile = undefined;
    await work?.({ run: runHere, hasTime: () => hasRangesLeft(shared) });
  }

  private threadsToRun(request: RunRequest): number {
    const forAllThreads = (threadsFor(Infinity) - 1) * INSTRUCTIONS_WORTH_THREAD;
    return threadsFor(this.instructionsAhead(request, forAllThreads));
  }

  private async startHostRoutines(): Promise<void> {
    this.hostRoutines = await startHostRoutines();
  }

  /** Of the first side, roughly. Beyond `enough` the caller needs no better estimate. */
  private instructionsAhead(request: RunRequest, enough: number): number {
    const { sides, launch, blocks } = request;
    const [side] = sides;
    const blockCount = blocks.length + this.laterBlocks;
    const guess = guessInstructions({ ...side, launch, blocks }, this.laterBlocks);
    if (guess >= enough || blocks.length === 1) return guess;

    // Only a run shows how long the loops are.
    const trial = (): RunResult =>
      runBlocks({ ...request, sides: [side] }, { first: 0, end: 1 }, () => undefined);
    const { key } = side.program;
    const perBlock = this.blockInstructions.get(key) ?? trial().sides.at(0)?.instructions ?? 0;
    this.blockInstructions.set(key, perBlock);
    return Math.max(guess, perBlock * blockCount);
  }
}

async function runHere(request: RunRequest): Promise<RunResult> {
  return runBlocks(request, allBlocks(request), () => undefined);
}

function allBlocks({ blocks }: RunRequest): BlockRange {
  return { first: 0, end: blocks.length };
}

/** With a `tapGrid`, every range's result has room for the stages of all blocks. */
function fewestBlocksInRange({ sides: [side], launch, tapGrid }: RunRequest): number {
  const perBlock = guessInstructions({ ...side, launch, blocks: [0] });
  return tapGrid ? Infinity : Math.ceil(INSTRUCTIONS_WORTH_RANGE / perBlock);
}

/** If not, the launch fails or runs again, and work for later may be wasted. */
function looksSound({ stop, shortfalls, comparisons }: RunResult): boolean {
  return !stop && shortfalls.size === 0 && comparisons.every((each) => mismatchesIn(each) === 0);
}

function threadsFor(instructions: number): number {
  const worthwhile = 1 + Math.floor(instructions / INSTRUCTIONS_WORTH_THREAD);
  return Math.min(worthwhile, os.availableParallelism(), MAX_DEFAULT_JOBS, threadsThatFit());
}

/** Windows sets aside all of a thread's heap at once, however little of it is touched. */
function threadsThatFit(): number {
  return isWindows() ? Math.max(1, Math.floor(os.freemem() / HEAP_BYTES)) : Infinity;
}

export async function withRunner<T>(
  jobs: number | undefined,
  use: (runner: Runner) => Promise<T>,
): Promise<T> {
  const runner = new Runner(jobs);
  try {
    await runner.startThreads();
    return await use(runner);
  } finally {
    await runner.close();
  }
}
