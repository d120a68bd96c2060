/** Changes one parameter at a time, for as long as the original then gets further. */
import type { Origins } from '../../ptx/analysis/origins.js';
import type { Diagnostic } from '../../support/errors.js';
import { AMPLE_WORK, type Attempt, type GuessRuns } from './guess-runs.js';
import type { Fill, GuessedParameter } from './guess.js';
import type { ParameterRole } from './parameter-roles.js';

/** Sizes and strides are mostly taken to be multiples of a tile, and counts and ratios to be small. */
const INTEGERS = [1, 3, 4, 16, 64, 128, 256, 512, 1024, 4096, 0];
/** A launch that works is not given up for one that runs this many times as long. */
const SLOWDOWN = 6;
const SMALL_SIZE = 16;
const NARROW_STRIDE = 16;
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

function choicesFor(role: ParameterRole, { obstacle }: Attempt): GuessedParameter[] {
  if (role.kind !== 'pointer') {
    // A stride can only be in the way. It is fitted once the sizes are known.
    if (role.isStride && !obstacle) return [];
    const values = role.kind === 'float' ? [] : role.type === 's8' ? [0, 1] : INTEGERS;
    return values.map((value) => scalarFor(role, value));
  }
  if (!role.isOptional && !role.holdsIndices && !role.holdsKeys) return [];
  // Indices that pass through shared memory go unnoticed, and mostly come in optional buffers.
  const fills = (['bytes', 'ramp', 'steps', 'zeros'] as const).map((fill) => bufferFor(role, fill));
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
    best = bestChoice(before, index, roles, runs);
    const isTellingSize = role.kind === 'integer' && best.covered > before.covered;
    if (isTellingSize) best = withLargestSize(best, index, runs);
    if (best.score > before.score + (before.obstacle ? 0 : SMALL_GAIN)) settled.clear();
    settled.add(role);
  }
  return best;
}

function bestChoice(
  start: Attempt,
  index: number,
  roles: readonly ParameterRole[],
  runs: GuessRuns,
): Attempt {
  const { guess } = start;
  const present = guess.parameters[index];
  let best = start;
  /** A size that takes too long does so at any larger value. */
  let tooLarge = Infinity;
  for (const choice of choicesFor(roles[index], start)) {
    if (isSameChoice(choice, present) || sizeOf(choice) > tooLarge) continue;
    const parameters = guess.parameters.with(index, choice);
    let tried = runs.attempt({ ...guess, parameters }, { mostWork: mostWorkAfter(start) });
    if (tried.isTooLarge && best.obstacle) tried = withNarrowerStride(tried, roles, runs);
    if (tried.score > best.score) best = tried;
    if (tried.work === Infinity && sizeOf(choice) > sizeOf(present)) tooLarge = sizeOf(choice);
  }
  return best;
}

/** A stride that counts large records leaves room for only a few rows. */
function withNarrowerStride(
  failed: Attempt,
  roles: readonly ParameterRole[],
  runs: GuessRuns,
): Attempt {
  const { guess } = failed;
  const suspects = originsAt(failed.obstacle, runs);
  for (const [index, role] of roles.entries()) {
    if (role.kind === 'pointer' || !role.isStride || !(role.origin & suspects)) continue;
    const parameters = guess.parameters.with(index, scalarFor(role, NARROW_STRIDE));
    const tried = runs.attempt({ ...guess, parameters });
    if (!tried.isTooLarge) return tried;
  }
  return failed;
}

/** A small size that covers more code as it grows often has a bound that is no round number. */
function withLargestSize(start: Attempt, index: number, runs: GuessRuns): Attempt {
  const { guess } = start;
  const size = guess.parameters[index];
  if (start.obstacle || !('value' in size) || size.value >= SMALL_SIZE) return start;
  let best = start;
  let [works, fails] = [size.value, SMALL_SIZE];
  while (fails - works > 1) {
    const value = Math.floor((works + fails) / 2);
    const parameters = guess.parameters.with(index, { ...size, value });
    const tried = runs.attempt({ ...guess, parameters }, { mostWork: mostWorkAfter(start) });
    if (tried.obstacle) fails = value;
    else works = value;
    if (tried.score > best.score) best = tried;
  }
  return best;
}

function mostWorkAfter({ obstacle, work }: Attempt): number {
  return obstacle ? Infinity : SLOWDOWN * Math.max(work, AMPLE_WORK);
}

function sizeOf(parameter: GuessedParameter): number {
  return 'value' in parameter ? parameter.value : 0;
}

/** What the operands at an obstacle's line depend on. */
function originsAt(obstacle: Diagnostic | undefined, { trials }: GuessRuns): Origins {
  const [{ instructions, origins }] = trials.coverage.functions;
  return instructions
    .filter(({ firstLine }) => firstLine === obstacle?.location?.line)
    .flatMap(({ operands }) => operands)
    .reduce((all, operand) => all | origins.influencesOn(operand), 0n);
}
