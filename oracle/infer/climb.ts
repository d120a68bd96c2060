/** Changes one parameter at a time, for as long as the original then gets further. */
import type { Origins } from '../../ptx/analysis/origins.js';
import type { Diagnostic } from '../../support/errors.js';
import type { Attempt, GuessRuns } from './guess-runs.js';
import type { Fill, GuessedParameter } from './guess.js';
import type { ParameterRole } from './parameter-roles.js';

/** Sizes and strides are mostly taken to be multiples of a tile, and counts and ratios to be small. */
const INTEGERS = [1, 256, 64, 0, 16, 1024, 4096, 4];
const FIRST_BUFFER_BYTES = 2 ** 16;
const INDEX_BYTES = 4;
/** A gain of score that is not worth another round of all parameters. */
const SMALL_GAIN = 0.003;

export function bufferFor({ offset, line }: ParameterRole, fill: Fill): GuessedParameter {
  return fill === 'bytes'
    ? { offset, line, type: 'u8', count: FIRST_BUFFER_BYTES, fill }
    : { offset, line, type: 's32', count: FIRST_BUFFER_BYTES / INDEX_BYTES, fill };
}

export function nullFor({ offset, line }: ParameterRole): GuessedParameter {
  return { offset, line, type: 'u64', value: 0 };
}

export function scalarFor(
  role: ParameterRole & { kind: 'integer' | 'float' },
  value: number,
): GuessedParameter {
  const { offset, line, type } = role;
  return { offset, line, type, value };
}

function choicesFor(role: ParameterRole): GuessedParameter[] {
  if (role.kind !== 'pointer') {
    const values = role.kind === 'float' ? [] : role.type === 's8' ? [0, 1] : INTEGERS;
    return values.map((value) => scalarFor(role, value));
  }
  if (!role.isOptional && !role.holdsIndices) return [];
  // Indices that pass through shared memory go unnoticed, and mostly come in optional buffers.
  const fills = (['bytes', 'ramp', 'zeros'] as const).map((fill) => bufferFor(role, fill));
  return role.isOptional ? [...fills, nullFor(role)] : fills;
}

function isSameChoice(first: GuessedParameter, second: GuessedParameter): boolean {
  const choiceOf = (each: GuessedParameter): unknown => ('value' in each ? each.value : each.fill);
  return choiceOf(first) === choiceOf(second);
}

/** @param lastEffort The climb ends once the trials have spent this much. */
export function climb(
  start: Attempt,
  roles: readonly ParameterRole[],
  runs: GuessRuns,
  lastEffort: number,
): Attempt {
  let best = start;
  /** Those that cannot gain anything while the others stay as they are. */
  const settled = new Set<ParameterRole>();
  while (runs.trials.spent < lastEffort) {
    const open = roles.filter((role) => !settled.has(role));
    const suspects = originsAt(best.obstacle, runs);
    // Going round in order gives each its turn, but those behind an obstacle go first.
    const role = open.find(({ origin }) => origin & suspects) ?? open.at(0);
    if (!role) break;

    const before = best;
    const index = roles.indexOf(role);
    for (const choice of choicesFor(role)) {
      const { guess } = before;
      if (isSameChoice(choice, guess.parameters[index])) continue;
      const tried = runs.attempt({ ...guess, parameters: guess.parameters.with(index, choice) });
      if (tried.score > best.score) best = tried;
    }
    if (best.score > before.score + (before.obstacle ? 0 : SMALL_GAIN)) settled.clear();
    settled.add(role);
  }
  return best;
}

/** What the operands at an obstacle's line depend on. */
function originsAt(obstacle: Diagnostic | undefined, { trials }: GuessRuns): Origins {
  const [{ instructions, origins }] = trials.coverage.functions;
  return instructions
    .filter(({ firstLine }) => firstLine === obstacle?.location?.line)
    .flatMap(({ operands }) => operands)
    .reduce((all, operand) => all | origins.influencesOn(operand), 0n);
}
