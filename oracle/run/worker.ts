import type { MessagePort } from 'node:worker_threads';
import type { BlockRange, RunRequest, RunResult } from './request.js';
import { runBlocks } from './run-blocks.js';

export interface WorkerTask {
  readonly request: RunRequest;
  readonly range: BlockRange;
  /** Gets a message for each finished block. */
  readonly progress: MessagePort;
}

export default function work({ request, range, progress }: WorkerTask): RunResult {
  try {
    return runBlocks(request, range, () => progress.postMessage(undefined));
  } finally {
    progress.close();
  }
}
