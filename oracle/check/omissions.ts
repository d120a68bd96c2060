/** What a check leaves out because the user said so. It makes the verdict partial. */
import { volume } from '../../emulator/machine/launch.js';
import { isRadeonProfile } from '../../emulator/numerics/profile.js';
import type { Input, Sequence } from './inputs.js';
import type { KernelSides } from './sides.js';

/** @param sampled A launch of which only some blocks were chosen. */
export function omissionsOf(
  { plan, stages, profile }: KernelSides,
  sequences: readonly Sequence[],
  sampled: Input | undefined,
): string[] {
  const omissions = [...stages.omissions];
  const [[{ data, derived }]] = sequences;
  const isOneSet = sequences.every(([first]) => first.data === data);
  const hasOtherSets = data !== 'captured' && plan.recipe.dataSets.some((set) => set !== data);
  if (isOneSet && hasOtherSets) omissions.push(`${data} data only`);
  if (sampled) omissions.push(`${sampled.blocks.length} of ${volume(sampled.launch.grid)} blocks`);
  if (plan.source.builds)
    omissions.push('no PTX: coverage not measured, scalars and grid not varied');
  else if (!isRadeonProfile(profile)) omissions.push("not ZLUDA's arithmetic");
  if (derived) omissions.push('one derived launch only');
  return omissions;
}
