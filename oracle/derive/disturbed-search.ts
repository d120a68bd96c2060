/** Chooses the launches that run with disturbed WMMAs. */
import {
  canDisturb,
  DISTURBANCES,
  type Disturbance,
} from '../../emulator/numerics/matrix/disturbance.js';
import type { Random } from '../../support/random.js';
import { DISTURBED, type Derivation } from './derivation.js';
import type { SearchParts } from './required-search.js';
import type { SearchRequest } from './search-request.js';
import type { Candidate } from './selection.js';
import type { ValueSearch } from './value-search.js';

/** For an original that faults on a wild product. It still shows the order of every sum. */
export const MANTISSAS_ONLY = { rescaled: 0, special: 0 };

/** Returns false if the kernel calls for such a launch, and the original takes none. */
export function disturbProducts(
  { coverage, selection, parents }: SearchParts,
  { plan, profile }: SearchRequest,
  random: Random,
): boolean {
  const forms = coverage.functions
    .flatMap(({ instructions }) => instructions)
    .flatMap(({ form }) => form.mma ?? []);
  const applies = forms.length > 0 && forms.every((form) => canDisturb(form, profile));
  const [first, ...others] = parents.values;
  if (!applies || plan.recipe.accept['disturbed-wmma']) return true;
  if (!first) return false;

  const disturbed = (values: ValueSearch, setting: Disturbance): Derivation => {
    const derivation = values.unedited();
    const number = DISTURBANCES.indexOf(setting) + 1;
    const changes = [...derivation.changes, `${DISTURBED} (${number || 'mantissas only'})`];
    return { ...derivation, changes, disturbance: { ...setting, seed: random.uint32() } };
  };
  const attempt = (values: ValueSearch, setting: Disturbance): Candidate | undefined =>
    selection.attempt(disturbed(values, setting));

  const taken = DISTURBANCES.flatMap((setting) => attempt(first, setting) ?? []);
  const one = taken.shift() ?? attempt(first, { ...MANTISSAS_ONLY, seed: 0 });
  const isDisturbed = one !== undefined && selection.keepIfAffordable(one);
  for (const candidate of taken) selection.keepIfRoom(candidate);
  for (const values of others) {
    selection.keepIfRoom(attempt(values, DISTURBANCES[DISTURBANCES.length - 1]));
  }
  return isDisturbed;
}
