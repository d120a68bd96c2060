import { useHostRoutines, type HostRoutines } from '../../emulator/simd/host/load.js';
import type { BlockRange, RunRequest, RunResult } from './request.js';
import { runBlocks } from './run-blocks.js';
import { RequestReceiver, type SentRequest } from './sent-request.js';

export interface WorkerTask<Request = RunRequest> {
  readonly request: Request;
  readonly range: BlockRange;
  /** One word that all threads share. */
  readonly blocksDone?: Int32Array;
  readonly hostRoutines: HostRoutines | undefined;
}

const receiver = new RequestReceiver();

export default function work(task: WorkerTask<SentRequest>): RunResult {
  const { range, blocksDone, hostRoutines } = task;
  const request = receiver.receive(task.request);
  useHostRoutines(hostRoutines);
  return runBlocks(request, range, () => blocksDone && Atomics.add(blocksDone, 0, 1));
}
