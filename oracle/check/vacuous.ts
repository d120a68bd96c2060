/** Ways in which a run with no mismatch can still show nothing. */
import { WRITTEN } from '../../emulator/machine/region.js';
import { formatLines } from '../../splicer/kernel.js';
import type { SplicePlan } from '../../splicer/plan.js';
import type { Diagnostic } from '../../support/errors.js';
import type { Values } from '../compare/tally.js';
import type { SideResult } from '../run/request.js';

/** @param isPartial Whether the verdict already says that a part of the kernel was left out. */
export function uncalledCuts(
  { cuts, kernel }: SplicePlan,
  { calledFunctions }: SideResult,
  isPartial: boolean,
): Diagnostic[] {
  const uncalled = cuts.filter(({ signature }) => !calledFunctions.includes(signature.callee));
  if (isPartial && uncalled.length < cuts.length) return [];
  return uncalled.map(({ signature, region: { lines } }) => ({
    code: 'cut-never-ran',
    message: `${signature.callee} (lines ${formatLines(lines)}) was never called, so nothing shows that it works`,
    location: { file: kernel.module.file, line: lines.firstLine },
    hint: 'Use inputs that reach it.',
  }));
}

/** The release build has no taps, so only what the launch stores can show that it works. */
export function emptyOutputs({ memory }: SideResult): Diagnostic[] {
  const written = memory.filter(({ flags }) => flags.some((flag) => flag & WRITTEN));
  if (written.some(holdsNonzeroOutput)) return [];
  const what = written.length > 0 ? 'both sides wrote only zeros' : 'neither side wrote any buffer';
  const message = `${what}, so nothing shows that the release build works`;
  return [{ code: 'nothing-written', message, hint: 'Use a launch that produces output.' }];
}

function holdsNonzeroOutput({ bytes, flags }: Values): boolean {
  return bytes.some((byte, index) => byte !== 0 && (flags[index] & WRITTEN) !== 0);
}
