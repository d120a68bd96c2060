import { useHostRoutines, type HostRoutines } from '../../emulator/simd/host/load.js';
import { packResult, type PackedResult } from './packed-result.js';
import type { ProgramSpec } from './program-spec.js';
import type { BlockRange, RunRequest, RunResult, Side } from './request.js';
import { runBlocks } from './run-blocks.js';

/** Copying a large program to a thread takes long, so one of the task before is sent as its key. */
export interface SentSide extends Omit<Side, 'program'> {
  readonly program: ProgramSpec | string;
}

export interface WorkerTask<SideType = Side> {
  readonly request: Omit<RunRequest, 'sides'> & { readonly sides: readonly SideType[] };
  readonly range: BlockRange;
  /** One word that all threads share. */
  readonly blocksDone?: Int32Array;
  readonly hostRoutines: HostRoutines | undefined;
}

export interface SentResult extends Omit<RunResult, 'sides'> {
  readonly sides: readonly PackedResult[];
}

let latestSides: readonly Side[] = [];

export default function work(task: WorkerTask<SentSide>): SentResult {
  const { request, range, blocksDone, hostRoutines } = task;
  const sides = request.sides.map((side) => ({ ...side, program: specOf(side.program) }));
  latestSides = sides;
  useHostRoutines(hostRoutines);
  const countBlock = (): unknown => blocksDone && Atomics.add(blocksDone, 0, 1);
  const result = runBlocks({ ...request, sides }, range, countBlock);
  return { ...result, sides: result.sides.map((side) => packResult(side, request.launch)) };
}

function specOf(sent: SentSide['program']): ProgramSpec {
  if (typeof sent !== 'string') return sent;
  const side = latestSides.find(({ program }) => program.key === sent);
  if (!side) throw new Error('this thread was not sent the program');
  return side.program;
}
