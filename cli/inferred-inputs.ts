/** The launch of a new recipe that was given none. */
import { inferLaunch } from '../oracle/infer/infer-launch.js';
import { inferredLaunchLines } from '../oracle/infer/launch-text.js';
import type { Dim3 } from '../emulator/machine/launch.js';
import type { PtxKernel } from '../splicer/kernel.js';
import { SpliceError } from '../support/errors.js';
import { formatDiagnostic } from './terminal/diagnostic.js';

export interface InferredInputs {
  /** Fields of a recipe. */
  readonly lines: readonly string[];
  readonly block: Dim3;
}

/** If there is none, this says what stands in the way, and the caller writes one to fill in. */
export function inferInputs(kernel: PtxKernel): InferredInputs | undefined {
  try {
    const { guess } = inferLaunch(kernel);
    return { lines: inferredLaunchLines(guess), block: guess.block };
  } catch (error) {
    if (!(error instanceof SpliceError)) throw error;
    const hint = "Fill in the recipe's `launch`, or start again with --launch.";
    console.error(formatDiagnostic({ ...error.diagnostic, hint }, 'warning'));
    return undefined;
  }
}
