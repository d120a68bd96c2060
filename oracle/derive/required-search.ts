/** Seeks launches that turn a branch, guard or select the way that it never went. */
import { Origin, type Origins } from '../../ptx/analysis/origins.js';
import type { Coverage, Gains } from '../coverage/coverage.js';
import { REQUIRED, type Obligations } from '../coverage/obligations.js';
import { requirementsOf } from '../coverage/required.js';
import type { Derivation } from './derivation.js';
import type { Parents } from './parents.js';
import type { Candidate, Selection } from './selection.js';
import type { ShapeSearch } from './shape-search.js';

/** What each step of the search works with. */
export interface SearchParts {
  readonly coverage: Coverage;
  readonly selection: Selection;
  readonly shapes: ShapeSearch;
  readonly parents: Parents;
}

/** These launches are kept even beyond the budget. */
const MOST_REQUIRED = 48;

export function meetRequired(parts: SearchParts): void {
  const { selection, parents } = parts;
  const tried = new Set<string>();
  const meetsMore = ({ trial }: Candidate): boolean => isStillNew(trial.gains, REQUIRED);
  for (let count = 0; count < MOST_REQUIRED; count++) {
    const found = selection.first(selection.untried(waysToTurn(parts), tried), meetsMore);
    if (!found) return;
    if (selection.keep(found) && !found.derivation.values) parents.add(found);
  }
}

function* waysToTurn({ coverage, shapes, parents }: SearchParts): Iterable<Derivation> {
  const { conditions, jumps } = requirementsOf(coverage);
  const open = conditions.filter(({ missing }) => missing !== 0);
  for (const { site, origins } of open) {
    for (const parent of parents.all) yield* shapes.toTurn(parent, site, origins, true);
  }
  for (const jump of jumps) {
    for (const parent of parents.all) yield* shapes.toJump(parent, jump);
  }

  const origins = [...open, ...jumps].reduce<Origins>((all, each) => all | each.origins, 0n);
  if (!(origins & Origin.memory)) return;
  const mostTargets = Math.max(0, ...jumps.map(({ targets }) => targets));
  for (const values of parents.values) {
    yield* [...values.standard(), ...values.landmarks(mostTargets), ...values.largerIndices()];
    yield* values.further();
  }
  // A function such as powf has a case for each pair of special arguments.
  for (const derivation of parents.values.at(0)?.landmarks(mostTargets) ?? []) {
    yield* shapes.withLandmarks(derivation, origins);
  }
}

/** Whether a site gains one of these obligations, beyond what has been kept since. */
function isStillNew(gains: Gains, obligations: Obligations): boolean {
  return [...gains].some(([{ met }, gained]) => gained & ~met & obligations);
}
