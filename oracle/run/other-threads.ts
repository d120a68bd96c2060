import { pathToFileURL } from 'node:url';
import type { Tinypool } from 'tinypool';
import { packagePath } from '../../support/package-root.js';
import { RequestSender } from './sent-request.js';
import type { RangeResult } from './shared-ranges.js';
import type { WorkerTask } from './worker.js';

/** A second task waits at the thread, since the caller may be busy when the first one ends. */
export const TASKS_PER_THREAD = 2;

/**
 * The threads that work beside the caller's. Each is a pool of one, since a pool that grows hands
 * out a new thread's task only once the caller is idle.
 */
export class OtherThreads {
  private readonly pools: Tinypool[] = [];
  /** By thread. */
  private readonly senders: RequestSender[] = [];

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
  hand(thread: number, task: WorkerTask): Promise<RangeResult[]> {
    const sender = (this.senders[thread] ??= new RequestSender());
    return this.pools[thread].run({ ...task, request: sender.send(task.request) });
  }

  async close(): Promise<void> {
    await Promise.all(this.pools.splice(0).map((pool) => pool.destroy()));
  }
}
