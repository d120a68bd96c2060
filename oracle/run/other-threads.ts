import { pathToFileURL } from 'node:url';
import type { Tinypool } from 'tinypool';
import { packagePath } from '../../support/package-root.js';
import { inBackground } from '../../support/promises.js';
import type { RunResult } from './request.js';
import type { WorkerTask } from './worker.js';

/**
 * The threads that work beside the caller's. Each is a pool of one, since a pool that grows hands
 * out a new thread's task only once the caller is idle.
 */
export class OtherThreads {
  private readonly pools: Tinypool[] = [];

  /** A thread stays, and so keeps its decoded programs and compiled JavaScript. */
  async startUpTo(count: number): Promise<void> {
    if (count === 0) return;
    const { Tinypool } = await import('tinypool');
    const filename = pathToFileURL(packagePath('dist', 'oracle', 'run', 'worker.js')).href;
    while (this.pools.length < count) {
      this.pools.push(new Tinypool({ filename, minThreads: 1, maxThreads: 1 }));
    }
  }

  /** Gives each task to a thread that has been started. */
  hand(tasks: readonly WorkerTask[]): readonly Promise<RunResult>[] {
    return inBackground(tasks.map((task, thread) => this.pools[thread].run(task)));
  }

  async close(): Promise<void> {
    await Promise.all(this.pools.splice(0).map((pool) => pool.destroy()));
  }
}
