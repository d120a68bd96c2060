import { isDeepStrictEqual } from 'node:util';
import { volume, type Launch } from '../../emulator/machine/launch.js';
import type { RunReport } from '../report.js';
import type { CheckSides } from './check.js';
import type { Sequence } from './inputs.js';

/** What a verdict leaves out. */
export function omissionsOf(
  { plan, stages, profile }: CheckSides,
  sequences: readonly Sequence[],
  runs: readonly RunReport[],
): string[] {
  const omissions = [...stages.omissions];
  const [{ data }] = sequences;
  const isOneSet = sequences.every((sequence) => sequence.data === data);
  if (isOneSet && data !== 'captured') omissions.push(`${data} data only`);
  const sampled = runs.find(({ blocksRun, grid }) => blocksRun < volume(grid));
  if (sampled) omissions.push(`${sampled.blocksRun} of ${volume(sampled.grid)} blocks`);
  if (profile.name !== 'zluda') omissions.push("not ZLUDA's arithmetic");

  const launchesOf = (set: string): Launch[] | undefined =>
    sequences.find((sequence) => sequence.data === set)?.steps.map(({ launch }) => launch);
  const [gentle, harsh] = ['gentle', 'harsh'].map(launchesOf);
  if (gentle && harsh && isDeepStrictEqual(gentle, harsh)) {
    omissions.push('the harsh data is the same as the gentle data');
  }
  if (runs.some(({ tailRun }) => !tailRun)) {
    omissions.push('the tail was not run: the launch has image handles but no texels');
  }
  const unshared = plan.unsharedVariables;
  if (unshared.length > 0) {
    omissions.push(`the original uses ${unshared.join(' and ')}, which an override cannot see`);
  }
  return [...omissions, ...plan.modeAssumptions];
}
