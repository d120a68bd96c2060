/** What splice must know about the compilers that it runs. */
import fs from 'node:fs';
import type { Result } from 'execa';
import { cannotRun } from './errors.js';

/** These come from outside. A compiler that gives up on its input aborts, or exits. */
const OUTSIDE_SIGNALS = ['SIGKILL', 'SIGTERM', 'SIGINT', 'SIGHUP', 'SIGBUS', 'SIGXCPU', 'SIGXFSZ'];

/** The statuses with which a shell or the loader says that it could not start a program. */
const NOT_STARTED = [126, 127];

/** Windows has no signals, and gives these exit codes instead. */
const NOT_LOADED = 'could not be started: a DLL that it needs is missing or damaged';
const WINDOWS_ENDINGS: Readonly<Record<number, string>> = {
  0xc0000017: 'ran out of memory',
  0xc000007b: NOT_LOADED,
  0xc000012d: 'ran out of memory',
  0xc0000135: NOT_LOADED,
  0xc0000139: NOT_LOADED,
  0xc000013a: 'was interrupted',
  0xc0000142: NOT_LOADED,
};

const MACHINE_COMPLAINTS = [
  'No space left on device',
  'not enough space on the disk',
  'Disk quota exceeded',
  'Cannot allocate memory',
  'LLVM ERROR: out of memory',
  'std::bad_alloc',
  'memory allocation of \\d+ bytes failed',
  'unable to execute command',
];
const MACHINE_COMPLAINT = new RegExp(MACHINE_COMPLAINTS.join('|'), 'i');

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
  if (NOT_STARTED.includes(exitCode)) return `could not be started: ${stderr.trim()}`;
  return WINDOWS_ENDINGS[exitCode];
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
