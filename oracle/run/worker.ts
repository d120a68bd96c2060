import { useHostRoutines, type HostRoutines } from '../../emulator/simd/host/load.js';
import type { RunRequest } from './request.js';
import { RequestReceiver, type SentRequest } from './sent-request.js';
import { runRanges, type RangeResult, type SharedRanges } from './shared-ranges.js';

export interface WorkerTask<Request = RunRequest> {
  readonly request: Request;
  readonly shared: SharedRanges;
  /** Among those that share the ranges. */
  readonly thread: number;
  readonly hostRoutines: HostRoutines | undefined;
}

const receiver = new RequestReceiver();

export default function work(task: WorkerTask<SentRequest>): RangeResult[] {
  const request = receiver.receive(task.request);
  useHostRoutines(task.hostRoutines);
  return [...runRanges(request, task.shared, task.thread)];
}
