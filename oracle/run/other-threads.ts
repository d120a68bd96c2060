import { pathToFileURL } from 'node:url';
import { MessageChannel, receiveMessageOnPort } from 'node:worker_threads';
import type { Tinypool } from 'tinypool';
import { packagePath } from '../../support/package-root.js';
import { RequestSender } from './sent-request.js';
import type { RangeResult } from './shared-ranges.js';
import type { WorkerTask } from './worker.js';

/** More tasks wait at the thread, since the caller may be busy for long when one ends. */
export const TASKS_PER_THREAD = 3;

/** A task that another thread is working on. */
export interface HandedTask {
  /** The results that have come since the last call. It needs no turn of the event loop. */
  takeResults(): RangeResult[];
  /** Gives those that have not been taken by the end. */
  readonly lastResults: Promise<RangeResult[]>;
}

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
  hand(thread: number, task: WorkerTask): HandedTask {
    const sender = (this.senders[thread] ??= new RequestSender());
    const { port1: here, port2: port } = new MessageChannel();
    const takeResults = (): RangeResult[] => {
      const results: RangeResult[] = [];
      for (let next; (next = receiveMessageOnPort(here));) results.push(next.message);
      return results;
    };
    const sent = { ...task, request: sender.send(task.request), port };
    const running = this.pools[thread].run(sent, { transferList: [port] });
    return { takeResults, lastResults: running.then(takeResults).finally(() => here.close()) };
  }

  async close(): Promise<void> {
    await Promise.all(this.pools.splice(0).map((pool) => pool.destroy()));
  }
}
