/**
 * Only a command's result may decide how the process ends. Left alone, Node ends with 1 after an
 * uncaught error, which a gate reads as a mismatch, and a recipe could end it with 0 or never.
 */
import { setImmediate } from 'node:timers/promises';
import { failLoadingRecipes, isLoadingRecipe } from '../splicer/recipe/loading.js';
import { cannotRun, ExitStatus } from '../support/errors.js';
import { fileError } from '../support/files.js';
import { reportFailure } from './report-failure.js';

const INTERRUPTS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

const exit = process.exit.bind(process);
let finalStatus: number = ExitStatus.done;
let hasFailed = false;

export function guardProcess(args: readonly string[]): void {
  const fail = (error: unknown): void => {
    // Reporting may itself fail, as on a full disk.
    if (hasFailed) return;
    hasFailed = true;
    // Whatever was thrown, no verdict was reached.
    void endProcess(Math.max(reportFailure(error, args), ExitStatus.badInput));
  };

  process.exit = () => {
    throw new Error('a recipe may not call process.exit()');
  };
  const onUncaught = (error: unknown): void =>
    isLoadingRecipe() ? failLoadingRecipes(error) : fail(error);
  process.on('uncaughtException', onUncaught).on('unhandledRejection', onUncaught);
  process.on('beforeExit', () => {
    // A recipe that waits for ever is reported by its loader, and the command goes on.
    if (isLoadingRecipe()) void setImmediate();
    else fail(cannotRun('stalled', 'the command was left waiting for work that had stopped'));
  });
  process.on('newListener', (event: string, listener: () => void) => {
    // A listener takes the place of the signal's usual effect, which is to end the process.
    if (!INTERRUPTS.includes(event) || !isLoadingRecipe()) return;
    process.nextTick(() => process.off(event, listener));
  });
  for (const name of ['stdout', 'stderr'] as const) {
    process[name].on('error', (error: NodeJS.ErrnoException) => {
      // A reader that stops early, such as `head`, is no error.
      if (error.code !== 'EPIPE') fail(fileError('write', name, error));
    });
  }
}

/** Waits for the output to be written, but not for timers or handles that a recipe left behind. */
export async function endProcess(status: number): Promise<never> {
  finalStatus = Math.max(finalStatus, status);
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.writableLength > 0) await new Promise((written) => stream.write('', written));
  }
  // A failure to write is reported in a later turn.
  await setImmediate();
  // This listener is the last, so no other can change the status.
  process.on('exit', () => (process.exitCode = finalStatus));
  process.exit = () => undefined as never;
  return exit(finalStatus);
}
