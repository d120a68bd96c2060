/** The launch of a new recipe that was given none. */
import type { Guess } from '../oracle/infer/guess.js';
import { inferLaunch } from '../oracle/infer/infer-launch.js';
import type { PtxKernel } from '../splicer/kernel.js';
import { SpliceError } from '../support/errors.js';
import { formatDiagnostic } from './terminal/diagnostic.js';

/** If there is none, this says what stands in the way, and the caller goes on without one. */
export function inferOrWarn(kernel: PtxKernel): Guess | undefined {
  try {
    return inferLaunch(kernel).guess;
  } catch (error) {
    if (!(error instanceof SpliceError)) throw error;
    const hint = "Fill in the recipe's `launch`, or start again with --launch.";
    console.error(formatDiagnostic({ ...error.diagnostic, hint }, 'warning'));
    return undefined;
  }
}
