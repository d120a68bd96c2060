/** Gives each stride of a working guess the least value at which its rows do not overlap. */
import { scalarFor } from './climb.js';
import type { Attempt, GuessRuns } from './guess-runs.js';
import type { ParameterRole } from './parameter-roles.js';

const LARGEST_STRIDE = 2 ** 16;

export function fitStrides(
  working: Attempt,
  roles: readonly ParameterRole[],
  runs: GuessRuns,
): Attempt {
  let best = working;
  for (const [index, role] of roles.entries()) {
    const { guess } = best;
    const first = guess.parameters[index];
    if (role.kind === 'pointer' || !role.isStride || !('value' in first)) continue;
    const attemptWith = (value: number): Attempt =>
      runs.attempt({ ...guess, parameters: guess.parameters.with(index, scalarFor(role, value)) });
    // One that only a larger launch would use stays wide, for the launches that are derived.
    if (attemptWith(0).score >= best.score) continue;

    const before = best;
    for (let value = 2 * first.value; value <= LARGEST_STRIDE; value *= 2) {
      const wider = attemptWith(value);
      if (wider.score <= best.score) break;
      best = wider;
    }
    if (best !== before) continue;
    for (let value = first.value / 2; Number.isInteger(value); value /= 2) {
      const narrower = attemptWith(value);
      if (narrower.score < best.score) break;
      best = narrower;
    }
  }
  return best;
}
