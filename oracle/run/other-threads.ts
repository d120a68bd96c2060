import { pathToFileURL } from 'node:url';
import type { Tinypool } from 'tinypool';
import { packagePath } from '../../support/package-root.js';
import { unpackResult } from './packed-result.js';
import type { RunResult } from './request.js';
import type { SentResult, SentSide, WorkerTask } from './worker.js';

/** A second task waits at the thread, since the caller may be busy when the first one ends. */
export const TASKS_PER_THREAD = 2;

/**
 * The threads that work beside the caller's. Each is a pool of one, since a pool that grows hands
 * out a new thread's task only once the caller is idle.
 */
export class OtherThreads {
  private readonly pools: Tinypool[] = [];
  /** By thread, those of the programs in its latest task. A thread takes its tasks in order. */
  private readonly latestKeys: string[][] = [];

  get count(): number {
    return this.pools.length;
  }

  /** A thread stays, and so keeps its decoded programs and compiled JavaScript. */
  async startUpTo(count: number): Promise<void> {
    if (count === 0) return;
    const { Tinypool } = await import('tinypool');
    const filename = pathToFileURL(packagePath('dist', 'oracle', 'run', 'worker.js')).href;
    while (this.pools.length < count) {
      this.pools.push(
        new Tinypool({
          filename,
          minThreads: 1,
          maxThreads: 1,
          concurrentTasksPerWorker: TASKS_PER_THREAD,
        }),
      );
    }
  }

  /** The thread must have been started. */
  async hand(thread: number, task: WorkerTask): Promise<RunResult> {
    const known = this.latestKeys.at(thread) ?? [];
    const sides = task.request.sides.map((side): SentSide => {
      const { key } = side.program;
      return known.includes(key) ? { ...side, program: key } : side;
    });
    this.latestKeys[thread] = task.request.sides.map(({ program }) => program.key);
    const sent: SentResult = await this.pools[thread].run({
      ...task,
      request: { ...task.request, sides },
    });
    return { ...sent, sides: sent.sides.map((side) => unpackResult(side, task.request.launch)) };
  }

  async close(): Promise<void> {
    await Promise.all(this.pools.splice(0).map((pool) => pool.destroy()));
  }
}
