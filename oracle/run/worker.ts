import type { MessagePort } from 'node:worker_threads';
import { useHostRoutines, type HostRoutines } from '../../emulator/simd/host/load.js';
import type { RunRequest } from './request.js';
import { RequestReceiver, type SentRequest } from './sent-request.js';
import { runRanges, type SharedRanges } from './shared-ranges.js';

export interface WorkerTask<Request = RunRequest> {
  readonly request: Request;
  readonly shared: SharedRanges;
  /** Among those that share the ranges. */
  readonly thread: number;
  readonly hostRoutines: HostRoutines | undefined;
}

const receiver = new RequestReceiver();

/** Each range's result goes to `port` at once, so that it is merged while others still run. */
export default function work(task: WorkerTask<SentRequest> & { port: MessagePort }): void {
  const request = receiver.receive(task.request);
  useHostRoutines(task.hostRoutines);
  for (const result of runRanges(request, task.shared, task.thread)) task.port.postMessage(result);
}
