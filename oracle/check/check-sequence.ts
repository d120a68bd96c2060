import { runSequence } from '../run/sequence.js';
import type { Sequence } from './inputs.js';
import type { KernelCheck } from './kernel-check.js';
import { runOriginal, tryOriginal, type RunSetting } from './kernel-runs.js';
import { findTouchedParts } from './touched-parts.js';

/**
 * Takes the kernels of one target through one sequence. Every launch starts, on all sides, from
 * what the reference left. While all match, that is what each side left itself; and after a
 * mismatch the other kernels still get a verdict of their own.
 *
 * @param derivesNext Whether derived launches are the next to run after these.
 */
export async function checkSequence(
  checks: readonly KernelCheck[],
  sequence: Sequence,
  setting: RunSetting,
  derivesNext: boolean,
): Promise<void> {
  for (const check of checks) check.startSequence();
  await runSequence(sequence, async (input, isLast) => {
    const check = checks.find(({ kernel, hasFailed }) => kernel.plan === input.plan && !hasFailed);
    if (check)
      await findTouchedParts(check.withBlocksToHold(input), (each) => tryOriginal(each, setting));
    const reference = await check?.checkLaunch(input, derivesNext && isLast);
    if (isLast || checks.every(({ hasFailed }) => hasFailed)) return undefined;
    return reference ?? runOriginal(input, setting);
  });
  for (const check of checks) check.endSequence();
}
