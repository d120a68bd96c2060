/** Finds a launch for a kernel from its PTX alone, with the trials that also derive launches. */
import { isDynamicShared } from '../../emulator/ptx/layout/memory.js';
import type { Dim3 } from '../../emulator/machine/launch.js';
import { findParameterUse } from '../../ptx/analysis/parameter-fields.js';
import type { PtxFunction } from '../../ptx/syntax/ast.js';
import { sharedArraysOf } from '../../splicer/cut/parameters.js';
import { blockLimit, reachableInstructions, type PtxKernel } from '../../splicer/kernel.js';
import { cachedData } from '../../support/cache.js';
import { cannotRun, type Diagnostic, type SpliceError } from '../../support/errors.js';
import { Trials } from '../derive/trials.js';
import { bufferFor, climb, nullFor, scalarFor } from './climb.js';
import { fitMemory } from './fit-memory.js';
import { fitStrides } from './fit-strides.js';
import { GuessRuns, writtenBytes, type Attempt } from './guess-runs.js';
import type { Guess, GuessedParameter } from './guess.js';
import { parameterRoles, type ParameterRole } from './parameter-roles.js';

export interface InferredLaunch {
  readonly guess: Guess;
  /** The share of the kernel's instructions that it runs. */
  readonly covered: number;
}

/** In warp instructions: for one climb, and after which no other is begun. */
const EFFORT = { climb: 6_000_000, all: 18_000_000 };
/** Each climb starts with one of these in every size, and in every stride. */
const FIRST_INTEGERS = [
  { size: 1, stride: 256 },
  { size: 128, stride: 256 },
  { size: 16, stride: 256 },
  { size: 1, stride: 1 },
];
/** With less of the code covered, blocks may have different parts of it to run. */
const AMPLE_COVERAGE = 0.9;
/** The most that a block of an H100 can have. */
const MOST_SHARED_BYTES = 227 * 1024;
const WARP_THREADS = 32;
const USUAL_THREADS = [32, 64, 128, 256];

/** Throws `no-launch-found`, with what stands in the way, if the original takes none of those tried. */
export function inferLaunch(kernel: PtxKernel): InferredLaunch {
  const { module, entry } = kernel;
  return cachedData('inferred', [module.text, entry.name], () => search(kernel));
}

function search(kernel: PtxKernel): InferredLaunch {
  const { entry } = kernel;
  rejectImages(kernel);
  const nativeRanges = [{ first: 0, last: entry.statements.length - 1 }];
  const trials = new Trials({ kernel: () => kernel, nativeRanges }, { name: 'sm_90' });
  const runs = new GuessRuns(trials);
  const roles = parameterRoles(trials.coverage.functions[0], trials.traffic.flowOf(entry));
  const common = {
    kernel: entry.name,
    grid: [1, 1, 1],
    dynamicSharedBytes: sharedArraysOf(kernel).some(isDynamicShared) ? MOST_SHARED_BYTES : 0,
    parameterBytes: findParameterUse(entry).blockSize,
  } as const;

  const starts = FIRST_INTEGERS.map((integer) => {
    const parameters = roles.map((role) => firstChoice(role, integer));
    const tried = blocksFor(kernel).map((block) => runs.attempt({ ...common, block, parameters }));
    const best = bestOf(tried);
    // The smallest block that does as well is the likeliest to lie within what the kernel expects.
    return tried.find(({ obstacle, covered }) => !obstacle && covered >= best.covered) ?? best;
  });
  const ends: Attempt[] = [];
  for (const start of starts.sort((first, second) => second.score - first.score)) {
    ends.push(climb(start, roles, runs, trials.spent + EFFORT.climb));
    if (!bestOf(ends).obstacle || trials.spent > EFFORT.all) break;
  }
  const best = bestOf(ends);
  if (best.obstacle) throw noLaunch(kernel, best.obstacle);
  const { guess, covered } = fitStrides(withSecondBlock(best, roles, runs), roles, runs);
  return { guess: fitMemory(guess, runs), covered };
}

function bestOf(attempts: readonly Attempt[]): Attempt {
  return attempts.reduce((best, next) => (next.score > best.score ? next : best));
}

function firstChoice(
  role: ParameterRole,
  { size, stride }: (typeof FIRST_INTEGERS)[number],
): GuessedParameter {
  if (role.kind === 'pointer') {
    if (role.isOptional) return nullFor(role);
    return bufferFor(role, role.holdsKeys ? 'zeros' : role.holdsIndices ? 'ramp' : 'bytes');
  }
  if (role.kind === 'float' || role.type === 's8') return scalarFor(role, 1);
  return scalarFor(role, role.isStride ? stride : size);
}

/** A kernel that reads `%tid.y` or `%tid.z` mostly numbers its warps with it. */
function blocksFor(kernel: PtxKernel): Dim3[] {
  const required = requiredBlock(kernel.entry);
  if (required) return [required];
  const operands = reachableInstructions(kernel).flatMap(({ operands: all }) => all);
  const reads = (axis: string): boolean =>
    operands.some(
      (each) => each.kind === 'special' && each.name === '%tid' && each.element === axis,
    );
  const limit = blockLimit(kernel.entry);
  return (limit ? [limit] : USUAL_THREADS).map((threads): Dim3 => {
    const warps = threads / WARP_THREADS;
    if (Number.isInteger(warps) && reads('y')) return [WARP_THREADS, warps, 1];
    return Number.isInteger(warps) && reads('z') ? [WARP_THREADS, 1, warps] : [threads, 1, 1];
  });
}

function requiredBlock({ directives }: PtxFunction): Dim3 | undefined {
  const values = directives.find(({ name }) => name === 'reqntid')?.values;
  return values && [values[0], values.at(1) ?? 1, values.at(2) ?? 1];
}

/**
 * It must write bytes of its own, or run other code, as where blocks share one sum between them.
 * Derived launches go on to larger grids.
 */
function withSecondBlock(one: Attempt, roles: readonly ParameterRole[], runs: GuessRuns): Attempt {
  const start = runs.attempt({ ...one.guess, grid: [2, 1, 1] });
  if (start.obstacle) return one;
  const lastEffort = runs.trials.spent + EFFORT.climb;
  const two = one.covered < AMPLE_COVERAGE ? climb(start, roles, runs, lastEffort) : start;
  if (!one.trial || !two.trial) return one;
  return two.covered > one.covered || writtenBytes(two.trial) > writtenBytes(one.trial) ? two : one;
}

function rejectImages(kernel: PtxKernel): void {
  const access = reachableInstructions(kernel).find(({ opcode }) =>
    ['tex', 'tld4', 'txq', 'suld', 'sust', 'sured', 'suq'].includes(opcode),
  );
  if (!access) return;
  const location = { file: kernel.module.file, line: access.firstLine };
  throw noLaunch(kernel, { message: "the code does not tell an image's size or format", location });
}

function noLaunch(
  { entry, module }: PtxKernel,
  { message, location }: Pick<Diagnostic, 'message' | 'location'>,
): SpliceError {
  return cannotRun('no-launch-found', `no launch could be inferred: ${message}`, {
    location: { file: module.file, line: entry.firstLine, ...location },
    hint: 'Pass --launch with a launch folder, or write a `launch` in the recipe.',
  });
}
