import os from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { HEAP_BYTES } from '../../emulator/simd/heap.js';
import { startHostRoutines, type HostRoutines } from '../../emulator/simd/host/load.js';
import { isWindows } from '../../support/find-programs.js';
import { inBackground } from '../../support/promises.js';
import { mergeResults } from './merge.js';
import { OtherThreads, TASKS_PER_THREAD } from './other-threads.js';
import type { BlockRange, RunRequest, RunResult } from './request.js';
import { runBlocks } from './run-blocks.js';
import { warpsPerBlock } from './with-room.js';

/** Each thread decodes the programs anew, so more than this rarely pays without being asked for. */
const MAX_DEFAULT_JOBS = 8;

/** Of the first side. On less, a thread would spend more on starting and warming up than it saves. */
const INSTRUCTIONS_WORTH_THREAD = 1_200_000;

export type BlockProgress = (done: number, total: number) => void;

export interface RunsRequests {
  run(request: RunRequest, onProgress?: BlockProgress): Promise<RunResult>;
}

/** Spreads a launch's blocks over threads. The result is that of running them in order. */
export class Runner implements RunsRequests {
  /** About how many more blocks of each kernel will follow. They help to repay a thread's start. */
  laterBlocks = 0;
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
   * @param instructions Of the first side, in all its launches.
   */
  async expect(instructions: number): Promise<void> {
    await Promise.all([
      this.jobs === undefined && this.others.startUpTo(threadsFor(instructions) - 1),
      this.startHostRoutines(),
    ]);
  }

  async run(request: RunRequest, onProgress?: BlockProgress): Promise<RunResult> {
    const total = request.blocks.length;
    const blocksDone = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    const runHere = (range: BlockRange): RunResult =>
      runBlocks(request, range, () => onProgress?.(Atomics.add(blocksDone, 0, 1) + 1, total));
    const whole = { first: 0, end: total };
    const parts = total === 1 ? 1 : Math.min(this.jobs ?? this.threadsToRun(request), total);
    await Promise.all([this.others.startUpTo(parts - 1), this.startHostRoutines()]);
    if (parts === 1) return runHere(whole);

    const { hostRoutines } = this;
    const boundary = (part: number): number => Math.ceil((part * total) / parts);
    const [own, ...rest] = Array.from({ length: parts }, (_, part) => ({
      first: boundary(part),
      end: boundary(part + 1),
    }));
    const elsewhere = inBackground(
      rest.map((range, thread) =>
        this.others.hand(thread, { request, range, blocksDone, hostRoutines }),
      ),
    );
    const merged = mergeResults([runHere(own), ...(await Promise.all(elsewhere))]);
    if (merged) return merged;
    // Some blocks read what others wrote, as with atomics, so their order matters.
    blocksDone[0] = 0;
    return runHere(whole);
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
    const all = ({ blocks }: RunRequest): BlockRange => ({ first: 0, end: blocks.length });
    const elsewhere = Array.from({ length: others * TASKS_PER_THREAD }, (_, task) => ({
      run: (request: RunRequest) =>
        this.others.hand(task % others, {
          request,
          range: all(request),
          hostRoutines: this.hostRoutines,
        }),
    }));
    const here: RunsRequests = {
      run: async (request) => {
        // Lets the other threads get their work first.
        await setImmediate();
        return runBlocks(request, all(request), () => undefined);
      },
    };
    return [here, ...elsewhere];
  }

  close(): Promise<void> {
    return this.others.close();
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
    const allBlocks = blocks.length + this.laterBlocks;
    const guess = (side.statementCount ?? 0) * warpsPerBlock(launch) * allBlocks;
    if (guess >= enough || blocks.length === 1) return guess;

    // Only a run shows how long the loops are.
    const trial = (): RunResult =>
      runBlocks({ ...request, sides: [side] }, { first: 0, end: 1 }, () => undefined);
    const { key } = side.program;
    const perBlock = this.blockInstructions.get(key) ?? trial().sides.at(0)?.instructions ?? 0;
    this.blockInstructions.set(key, perBlock);
    return Math.max(guess, perBlock * allBlocks);
  }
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
