/** The derived launches of a kernel and the coverage that they reach, from the cache if it has them. */
import { positionOf } from '../../emulator/machine/launch.js';
import { isFp8 } from '../../emulator/numerics/matrix/elements.js';
import { describeProfile, isRadeonProfile } from '../../emulator/numerics/profile.js';
import { floatTypeOf, type FloatType } from '../../ptx/analysis/data-flow.js';
import { Origin } from '../../ptx/analysis/origins.js';
import { findParameterUse } from '../../ptx/analysis/parameter-fields.js';
import { valueFlowOf } from '../../ptx/analysis/value-flow.js';
import { registerStagesOf } from '../../splicer/recipe/stage-names.js';
import { cachedData, digestOf } from '../../support/cache.js';
import { parseTarget } from '../../support/target.js';
import type { NanTypes } from '../compare/nans.js';
import {
  describeCoverage,
  type CoverageReport,
  type VariedInput,
} from '../coverage/coverage-report.js';
import { requirementsOf } from '../coverage/required.js';
import { withDigestedBuffers } from '../run/digests.js';
import { storedFloats } from './data-types.js';
import type { Derivation } from './derivation.js';
import { measureGiven } from './measure-given.js';
import { valueOf, withValue, type Scalar } from './scalars.js';
import type { SearchRequest } from './search-request.js';
import { Search, type Lack } from './search.js';
import { sum, Trials } from './trials.js';

export interface DerivedLaunch extends Derivation {
  readonly nanTypes: NanTypes;
}

export interface Derived {
  /** Those with the fewest changes first, since their failures are the easiest to read. */
  readonly launches: readonly DerivedLaunch[];
  readonly coverage: CoverageReport;
  /** That the original executes in all of them. */
  readonly instructions: number;
  /** The first line that reads parameters at a computed offset. The search cannot vary those. */
  readonly indexedParameterLine: number | undefined;
  readonly lacks: readonly Lack[];
  /** Values that the recipe lists for a parameter, and that no launch has. */
  readonly unrunValues: readonly { readonly offset: number; readonly value: number }[];
}

interface Searched extends Derived {
  /** Whether the rounding of a matrix product can decide a branch, guard or select. */
  readonly dependsOnTarget: boolean;
  readonly multipliesFp8: boolean;
}

/** The one whose matrix products the emulator computes fastest. */
const SEARCH_TARGET = 'gfx1201';

/**
 * All targets share one search, unless their arithmetic can change which code runs.
 * Undefined if the original cannot run the given launches to their end.
 */
export function deriveLaunches(request: SearchRequest): Derived | undefined {
  const { profile } = request;
  const target = parseTarget(SEARCH_TARGET);
  const common = isRadeonProfile(profile) ? { ...profile, target } : profile;
  const shared = cachedSearch({ ...request, profile: common });
  // Two targets of one processor differ only in their products of FP8.
  const isSameProcessor = isRadeonProfile(profile) && profile.target.processor === target.processor;
  const isAlike = !shared?.dependsOnTarget || (isSameProcessor && !shared.multipliesFp8);
  return shared && isAlike ? shared : cachedSearch(request);
}

function cachedSearch(request: SearchRequest): Searched | undefined {
  const { source, nativeRanges, recipe } = request.plan;
  const { parameters, fixed, unreached, accept, stages } = recipe;
  const plan = [source.hashes, source.entryName, nativeRanges];
  const launches = request.launches.map((each) => ({
    ...each,
    launch: withDigestedBuffers(each.launch),
  }));
  const settings = { parameters, fixed, unreached, accept, stages };
  const key = digestOf({ ...request, plan, launches, ...settings });
  return cachedData('derived', [key], () => search(request));
}

function search(request: SearchRequest): Searched | undefined {
  const trials = new Trials(request.plan, request.profile);
  const measured = measureGiven(request.launches, trials, request.maxInstructions);
  if (!measured) return undefined;
  const found = new Search(request, trials, measured);
  found.run();

  const stages = stageFloatTypes(request, trials);
  const { selection } = found;
  const launches = selection.kept.map((kept) => {
    const memory = storedFloats(kept.trial.accesses, () => selection.survey(kept), trials.traffic);
    return { ...kept.derivation, nanTypes: { stages, memory } };
  });
  const weight = ({ changes, disturbance }: Derivation): number =>
    disturbance ? Infinity : changes.length;
  const { functions } = trials.coverage;
  const products = functions.flatMap(({ definition }) =>
    valueFlowOf(definition).instructions.flatMap(({ form }) => form.mma ?? []),
  );
  const { conditions, jumps } = requirementsOf(trials.coverage);
  const choices = [...conditions, ...jumps];
  return {
    launches: launches.sort((first, second) => weight(first) - weight(second) || 0),
    coverage: {
      ...describeCoverage(trials.coverage),
      numerics: describeProfile(request.profile),
      inputs: variedInputs(request, found),
    },
    instructions: sum(selection.kept.flatMap(({ trial }) => trial.instructions)),
    indexedParameterLine: findParameterUse(functions[0].definition).untracedLines.at(0),
    lacks: found.lacks,
    unrunValues: unrunValues(request, found),
    dependsOnTarget: products.length > 0 && choices.some(({ origins }) => origins & Origin.memory),
    multipliesFp8: products.some(({ types }) => isFp8(types.a)),
  };
}

/** Compilers declare most registers as plain bits, so a stage's type follows from what computes it. */
function stageFloatTypes(
  { plan }: SearchRequest,
  { traffic }: Trials,
): Record<string, FloatType[]> {
  const { entry } = plan.kernel();
  const types = registerStagesOf(plan.recipe).map(({ name, registers: names }) => {
    const registers = entry.registers.filter((register) => names.includes(register.name));
    const writers = registers.flatMap((register) => valueFlowOf(entry).writersOf(register));
    const declared = registers.flatMap(({ type }) => floatTypeOf(type) ?? []);
    return [name, [...new Set([...declared, ...traffic.flowOf(entry).madeFloatTypes(writers)])]];
  });
  return Object.fromEntries(types);
}

/** Those that were given, and those that were derived. */
function allLaunches(
  { launches }: SearchRequest,
  { selection }: Search,
): Pick<Derivation, 'shape' | 'blocks'>[] {
  return [
    ...launches.map(({ launch, blocks }) => ({ shape: launch, blocks })),
    ...selection.kept.map(({ derivation }) => derivation),
  ];
}

function unrunValues(request: SearchRequest, found: Search): Derived['unrunValues'] {
  const all = allLaunches(request, found).map(({ shape }) => shape.args);
  const hasRun = (scalar: Scalar, value: number): boolean => {
    // A float is rounded to the parameter's type.
    const changed = withValue(scalar, new Uint8Array(all[0].length), value);
    const stored = changed ? valueOf(scalar, changed) : value;
    return all.some((args) => valueOf(scalar, args) === stored);
  };
  return found.dependencies.scalars.flatMap((scalar) => {
    const { offset } = scalar;
    const limits = request.plan.recipe.parameters[offset];
    const listed = Array.isArray(limits) ? limits : [];
    return listed.filter((value) => !hasRun(scalar, value)).map((value) => ({ offset, value }));
  });
}

function variedInputs(request: SearchRequest, found: Search): VariedInput[] {
  const { scalars, origins } = found.dependencies;
  const all = allLaunches(request, found);
  const parameters = scalars.map((scalar) => ({
    name: `the parameter at offset ${scalar.offset}`,
    offset: scalar.offset,
    values: new Set(all.map(({ shape }) => valueOf(scalar, shape.args))).size,
  }));
  const axes = [0, 1, 2].filter((axis) => origins & Origin.blockIndex[axis]);
  const indices = axes.map((axis) => {
    const places = all.flatMap(({ shape, blocks }) =>
      blocks.map((block) => positionOf(block, shape.grid)[axis]),
    );
    return { name: `%ctaid.${'xyz'[axis]}`, values: new Set(places).size };
  });
  return [...parameters, ...indices];
}
