/** Runs the user's command as a shell would. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import os from 'node:os';
import tty from 'node:tty';
import { badInput, messageOf } from '../../support/errors.js';

const SIGNALS = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP'] as const;
const FROM_KEYBOARD: readonly string[] = ['SIGINT', 'SIGQUIT'];
const SIGNAL_STATUS_BASE = 128;

export interface Ending {
  /** As a shell gives it: 128 more than the number of a signal. */
  readonly status: number;
  readonly signal?: NodeJS.Signals;
}

/** A signal is the program's to handle: splice outlives it, and can finish the capture. */
export async function runProgram(
  [program, ...args]: readonly string[],
  env: NodeJS.ProcessEnv,
): Promise<Ending> {
  const child = spawn(program, args, { env, stdio: 'inherit' });
  // A terminal has sent its signals to the program already.
  const hasTerminal = [0, 1, 2].some((descriptor) => tty.isatty(descriptor));
  const forward = (signal: NodeJS.Signals): void => {
    if (!hasTerminal || !FROM_KEYBOARD.includes(signal)) child.kill(signal);
  };
  for (const signal of SIGNALS) process.on(signal, forward);
  try {
    const [code, signal] = (await once(child, 'exit')) as [number, NodeJS.Signals | null];
    if (!signal) return { status: code };
    return { status: SIGNAL_STATUS_BASE + os.constants.signals[signal], signal };
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    const cause = isMissing ? 'there is no such program' : messageOf(error);
    throw badInput('cannot-start', `cannot start ${program}: ${cause}`);
  } finally {
    for (const signal of SIGNALS) process.off(signal, forward);
  }
}
