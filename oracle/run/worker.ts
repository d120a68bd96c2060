import type { BlockRange, RunRequest, RunResult } from './request.js';
import { runBlocks } from './run-blocks.js';

export interface WorkerTask {
  readonly request: RunRequest;
  readonly range: BlockRange;
  /** One word that all threads share. */
  readonly blocksDone: Int32Array;
}

export default function work({ request, range, blocksDone }: WorkerTask): RunResult {
  return runBlocks(request, range, () => Atomics.add(blocksDone, 0, 1));
}
