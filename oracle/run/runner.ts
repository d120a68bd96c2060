import os from 'node:os';
import { mergeResults } from './merge.js';
import { OtherThreads } from './other-threads.js';
import type { BlockRange, RunRequest, RunResult } from './request.js';
import { runBlocks } from './run-blocks.js';
import { warpsPerBlock } from './with-room.js';

/** Each thread decodes the programs anew, so more than this rarely pays without being asked for. */
const MAX_DEFAULT_JOBS = 8;

/** Of the first side. On less, threads would spend more on starting and warming up than they save. */
const INSTRUCTIONS_WORTH_THREADS = 1_000_000;

export type BlockProgress = (done: number, total: number) => void;

/** Spreads a launch's blocks over threads. The result is that of running them in order. */
export class Runner {
  private readonly others = new OtherThreads();
  /** By program: what the first block of its first launch executed. */
  private readonly blockInstructions = new Map<string, number>();

  /** @param jobs Without it, a small launch stays on this thread and a large one takes every core. */
  constructor(private readonly jobs?: number) {}

  private get threads(): number {
    return this.jobs ?? Math.min(os.availableParallelism(), MAX_DEFAULT_JOBS);
  }

  /** Lets the threads that were asked for load while the caller is still planning and building. */
  startThreads(): Promise<void> {
    return this.others.startUpTo(Math.min(this.jobs ?? 1, os.availableParallelism()) - 1);
  }

  async run(request: RunRequest, onProgress?: BlockProgress): Promise<RunResult> {
    const total = request.blocks.length;
    const blocksDone = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    const runHere = (range: BlockRange): RunResult =>
      runBlocks(request, range, () => onProgress?.(Atomics.add(blocksDone, 0, 1) + 1, total));
    const whole = { first: 0, end: total };
    const parts = Math.min(this.threads, total);
    if (parts === 1 || (this.jobs === undefined && this.isSmall(request))) return runHere(whole);

    await this.others.startUpTo(parts - 1);
    const boundary = (part: number): number => Math.ceil((part * total) / parts);
    const [own, ...rest] = Array.from({ length: parts }, (_, part) => ({
      first: boundary(part),
      end: boundary(part + 1),
    }));
    const elsewhere = this.others.hand(rest.map((range) => ({ request, range, blocksDone })));
    const merged = mergeResults([runHere(own), ...(await Promise.all(elsewhere))]);
    if (merged) return merged;
    // Some blocks read what others wrote, as with atomics, so their order matters.
    blocksDone[0] = 0;
    return runHere(whole);
  }

  close(): Promise<void> {
    return this.others.close();
  }

  private isSmall(request: RunRequest): boolean {
    const { sides, launch, blocks } = request;
    const [side] = sides;
    const isSmallWith = (perBlock: number): boolean =>
      perBlock * blocks.length < INSTRUCTIONS_WORTH_THREADS;
    if (!isSmallWith((side.statementCount ?? 0) * warpsPerBlock(launch))) return false;

    // Only a run shows how long the loops are.
    const trial = (): RunResult =>
      runBlocks({ ...request, sides: [side] }, { first: 0, end: 1 }, () => undefined);
    const { key } = side.program;
    const perBlock = this.blockInstructions.get(key) ?? trial().sides.at(0)?.instructions ?? 0;
    this.blockInstructions.set(key, perBlock);
    return isSmallWith(perBlock);
  }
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
