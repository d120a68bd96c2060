/** What splice must know about the compilers that it runs. */
import fs from 'node:fs';
import type { Result } from 'execa';
import { cannotRun } from './errors.js';

/** These come from outside. A compiler that gives up on its input aborts, or exits. */
const OUTSIDE_SIGNALS = ['SIGKILL', 'SIGTERM', 'SIGINT', 'SIGHUP', 'SIGBUS', 'SIGXCPU', 'SIGXFSZ'];

/** The statuses with which a shell or the loader says that it could not start a program. */
const NOT_STARTED = [126, 127];

const MACHINE_COMPLAINTS = [
  'No space left on device',
  'Disk quota exceeded',
  'Cannot allocate memory',
  'LLVM ERROR: out of memory',
  'std::bad_alloc',
  'memory allocation of \\d+ bytes failed',
  'unable to execute command',
];
const MACHINE_COMPLAINT = new RegExp(MACHINE_COMPLAINTS.join('|'));

type Ending = Pick<Result, 'failed' | 'exitCode' | 'signal' | 'code'>;

/** Throws if a program failed for a reason other than its input, which must not take the blame. */
export function throwIfMachineFailed(program: string, ending: Ending, stderr: string): void {
  const cause = ending.failed ? machineCause(ending, stderr) : undefined;
  if (cause) throw cannotRun('tool-failed', `${program} ${cause}`);
}

function machineCause({ exitCode, signal, code }: Ending, stderr: string): string | undefined {
  const complaint = stderr.split('\n').find((line) => MACHINE_COMPLAINT.test(line));
  if (complaint) return `could not finish: ${complaint}`;
  if (signal) return OUTSIDE_SIGNALS.includes(signal) ? `was killed by ${signal}` : undefined;
  if (exitCode === undefined) return `could not be started: ${code}`;
  return NOT_STARTED.includes(exitCode) ? `could not be started: ${stderr.trim()}` : undefined;
}

/** For cache keys. It changes whenever the file, or what it links to, is replaced or rebuilt. */
export function fileStamp(file: string): string {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  return [file, stats?.size, stats?.mtimeMs, stats?.ctimeMs].join();
}

export function isScript(program: string): boolean {
  const start = Buffer.alloc(2);
  const descriptor = fs.openSync(program, 'r');
  fs.readSync(descriptor, start);
  fs.closeSync(descriptor);
  return start.toString() === '#!';
}
