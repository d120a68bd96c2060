/** Which numerics profile a port can be held to: ZLUDA's own bits, or the `wmma` definition. */
import { reachOf } from '../emulator/ptx/layout/reach.js';
import { approximationKey, ZLUDA_APPROXIMATIONS } from '../emulator/zluda/approximations.js';
import type { Instruction } from '../ptx/syntax/ast.js';
import { chooseModes } from '../ptx/zluda/denormal-modes.js';
import { doubtsAbout } from '../ptx/zluda/doubts.js';
import { loweringOf, portVerdictOf } from '../ptx/zluda/matrix-forms.js';
import { assumptionsAboutModes } from '../ptx/zluda/mode-assumptions.js';
import type { Region } from './cut/region.js';
import { reachableInstructions, type PtxKernel } from './kernel.js';

export interface NeededNumerics {
  readonly name: 'zluda' | 'wmma';
  /** One sentence without its full stop, as for a comment in a recipe. */
  readonly reason: string;
}

/** Why the `zluda` profile has no result for an instruction, where `wmma` has one. */
export function whyZludaHasNoResult(instruction: Instruction): string | undefined {
  const { mma } = instruction.form;
  const isDefined = mma
    ? ![undefined, 'bf16'].includes(loweringOf(mma))
    : approximationKey(instruction.form) in ZLUDA_APPROXIMATIONS;
  return isDefined ? undefined : whyNoPortMatchesZluda(instruction);
}

/** Undefined if `zluda` and `wmma` compute the instruction alike, or neither does. */
export function whyNoPortMatchesZluda({ form, firstLine }: Instruction): string | undefined {
  const subject = `${form.mnemonic} on line ${firstLine}`;
  if (form.mma) {
    const { portability, reason } = portVerdictOf(form.mma);
    return portability === 'structure-only' ? `${subject}: ${reason}` : undefined;
  }
  if (!form.approximation) return undefined;
  const isModelled = approximationKey(form) in ZLUDA_APPROXIMATIONS;
  return isModelled ? undefined : `${subject}: splice has no model of ZLUDA's result`;
}

export function firstReason(
  instructions: readonly Instruction[],
  why: (instruction: Instruction) => string | undefined,
): string | undefined {
  const instruction = instructions.find(why);
  return instruction && why(instruction);
}

/** @param region What native code replaces. Without it, that is the whole kernel. */
export function neededNumerics(kernel: PtxKernel, region?: Region): NeededNumerics {
  const all = reachableInstructions(kernel);
  const unknownModes = whyModesAreUnknown(all);
  const reason =
    firstReason(region?.instructions ?? all, whyNoPortMatchesZluda) ??
    // The reference must also run what stays PTX.
    firstReason(all, whyZludaHasNoResult) ??
    // A cut runs in ZLUDA's modes under either profile, so `wmma` would settle nothing there.
    (region && unknownModes
      ? undefined
      : (unknownModes ?? whyModelIsInDoubt(kernel, region?.instructions ?? all)));
  if (reason) return { name: 'wmma', reason };
  return { name: 'zluda', reason: "a port can give ZLUDA's bits" };
}

function whyModesAreUnknown(instructions: readonly Instruction[]): string | undefined {
  // A kernel of its own can flush f32 by hand, and no product depends on that mode.
  const { mixed } = chooseModes([], instructions, true);
  return assumptionsAboutModes(instructions, mixed).length > 0
    ? 'ZLUDA switches the rounding or denormal mode within this kernel, which splice does not follow'
    : undefined;
}

function whyModelIsInDoubt(
  { module, entry }: PtxKernel,
  replaced: readonly Instruction[],
): string | undefined {
  const isReplaced = new Set(replaced);
  const doubts = doubtsAbout(module, [...reachOf(entry).functions], false, () => false);
  const doubt = doubts.find(({ instructions }) =>
    instructions.some((each) => isReplaced.has(each)),
  );
  return (
    doubt &&
    `Only ZLUDA's own build can tell its bits, since on line ${doubt.line} ${doubt.message}`
  );
}
