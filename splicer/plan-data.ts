/** What a recipe makes of a kernel, as plain data that can be cached. */
import type { Phase } from '../ptx/analysis/phases.js';
import { accessesOf } from '../ptx/instruction/accesses.js';
import type { Instruction, LineRange } from '../ptx/syntax/ast.js';
import { reachOf } from '../emulator/ptx/layout/reach.js';
import { staticSharedBytes } from '../emulator/ptx/program.js';
import { badInput } from '../support/errors.js';
import { cutEdits } from './cut/cut-edits.js';
import { planCuts, type Cut, type CutAt } from './cut/cut.js';
import { findAtomicBeforeCuts } from './cut/earlier-atomics.js';
import { chooseModes, overrideModes, type ModeChoice } from '../ptx/zluda/denormal-modes.js';
import { doubtsAbout, type Doubt } from '../ptx/zluda/doubts.js';
import { checkGuards } from './cut/guards.js';
import { contains, holdsPhase, type Region } from './cut/region.js';
import { assumptionsAboutModes } from '../ptx/zluda/mode-assumptions.js';
import { summariseCut, type CutSummary } from './cut/summary.js';
import type { TextEdit } from './edits.js';
import {
  blockLimit,
  lineRange,
  linesOfPhases,
  reachableInstructions,
  type PtxKernel,
} from './kernel.js';
import type { HostKernel } from './native/backend.js';
import { cutHeader } from './native/cut-header.js';
import { whyNoPortMatchesZluda } from './needed-numerics.js';
import { parameterPlaces, type ParameterPlace } from './override/check-kernels.js';
import {
  initialisedTables,
  unsharedVariables,
  unsharedVariablesReadBy,
} from './override/unshared-variables.js';
import type { CutRequest, Recipe } from './recipe/recipe.js';
import { stageNamesOf } from './recipe/stage-names.js';
import { setUpSitesOf, type SetUpSites } from './taps/tap-ptx.js';
import { translatedRoles } from './translate/roles.js';

/** Statements `first` to `last` of the entry. */
export type NativeRange = Pick<Region, 'first' | 'last'>;

export interface NativeDoubt extends Omit<Doubt, 'instructions'> {
  /** Whether a cut runs through the chain. */
  readonly isCut: boolean;
  /** Whether it lies wholly around the cuts, where it matters only if splice translates that code. */
  readonly isAround: boolean;
}

export interface PlanData {
  /** What native code takes over: each cut, or all of a kernel that is overridden. */
  readonly nativeRanges: readonly NativeRange[];
  readonly cuts: readonly CutSummary[];
  /** The numbers of the phases that native code takes over. */
  readonly phases: readonly number[];
  /** Those of which it takes only some mma. */
  readonly splitPhases: readonly number[];
  /** These three are of the whole kernel. */
  readonly phaseCount: number;
  readonly statementCount: number;
  readonly parameters: readonly ParameterPlace[];
  readonly edits: readonly TextEdit[];
  readonly tapSetUp: SetUpSites;
  /** The text of `splice_cut.h`. */
  readonly header: string;
  readonly host: HostKernel;
  /** What a check has to assume of the floating-point modes that ZLUDA sets. */
  readonly modeAssumptions: readonly string[];
  /** Whether code that stays PTX has other results in ZLUDA's build than under `wmma`. */
  readonly keepsZludaArithmetic: boolean;
  /** The line of an atomic that stays PTX, and whose old value may reach a cut. */
  readonly atomicBeforeCut?: number;
  /** Where the `zluda` profile may be wrong. */
  readonly doubts: readonly NativeDoubt[];
  /** The original's variables that others fill: an override cannot see them, and no check varies them. */
  readonly unsharedVariables: readonly string[];
  /** Those that are taken to keep their initial values. */
  readonly initialisedTables: readonly string[];
}

/** @param lines In place of the range of a recipe that has one cut. */
export function recipeCuts(
  kernel: PtxKernel,
  recipe: Recipe,
  isStandIn: boolean,
  lines: LineRange | undefined,
): Cut[] {
  if (lines && recipe.cuts.length !== 1) {
    const message = `--lines needs a recipe with one cut, and this one has ${recipe.cuts.length}`;
    throw badInput('bad-option', message, { location: { file: recipe.file } });
  }

  const requests = recipe.cuts.map((request): CutAt => {
    const range = lines ?? rangeOf(request, kernel, isStandIn, recipe);
    checkGuards(kernel, range, request.guards);
    return { ...request, range, ...(recipe.native.translate && translatedRoles(kernel)) };
  });
  return planCuts(kernel, requests);
}

export function computePlan(kernel: PtxKernel, recipe: Recipe, cuts: readonly Cut[]): PlanData {
  const { module, entry } = kernel;
  const instructions = reachableInstructions(kernel);
  const takeOver = recipe.override ? overrideOf : cutsOf;
  const { modeChoice, ...takenOver } = takeOver(kernel, cuts, instructions, recipe);
  const { nativeRanges } = takenOver;
  const isNative = (phase: Phase): boolean =>
    nativeRanges.some((range) => holdsPhase(range, phase));
  const isSplit = (phase: Phase): boolean =>
    !isNative(phase) &&
    phase.mmas.some(({ statement }) =>
      nativeRanges.some((range) => contains(range, statement.index)),
    );
  return {
    ...takenOver,
    cuts: cuts.map(summariseCut),
    phases: kernel.phases.filter(isNative).map(({ number }) => number),
    splitPhases: kernel.phases.filter(isSplit).map(({ number }) => number),
    phaseCount: kernel.phases.length,
    statementCount: entry.statements.length,
    parameters: parameterPlaces(entry),
    tapSetUp: setUpSitesOf(kernel),
    header: cutHeader(
      cuts.map(({ signature }) => signature),
      stageNamesOf(recipe),
    ),
    host: {
      denormals: modeChoice.modes,
      maxThreads: blockLimit(entry) ?? recipe.zluda.implicitMaxBlock,
      sharedBytes: staticSharedBytes(module, entry.name),
    },
    modeAssumptions: assumptionsAboutModes(instructions, modeChoice.mixed),
    doubts: nativeDoubts(kernel, nativeRanges, recipe),
    initialisedTables: initialisedTables(module, entry),
  };
}

/** ZLUDA compiles what stays in the PTX alike with and without the port. A callee may be native. */
function nativeDoubts(
  { module, entry }: PtxKernel,
  ranges: readonly NativeRange[],
  recipe: Recipe,
): PlanData['doubts'] {
  const isNative = (instruction: Instruction): boolean =>
    entry.statements[instruction.index] !== instruction ||
    ranges.some((range) => contains(range, instruction.index));
  // A tap reads its registers, after which the profile no longer merges what writes them.
  const tapped = new Set(
    recipe.stages.flatMap((stage) => (typeof stage === 'string' ? [] : stage.registers)),
  );
  const isSplit = (chain: readonly Instruction[]): boolean =>
    (chain.some(isNative) && !chain.every(isNative)) ||
    accessesOf(chain[0]).writes.some(({ name }) => tapped.has(name));
  return doubtsAbout(
    module,
    [...reachOf(entry).functions],
    recipe.zluda.ignoreDenormal,
    isSplit,
  ).map(({ instructions, ...doubt }) => ({
    ...doubt,
    isCut: instructions.some(isNative) && !instructions.every(isNative),
    isAround: !instructions.some(isNative),
  }));
}

export function rangeOf(
  request: CutRequest,
  kernel: PtxKernel,
  isStandIn: boolean,
  recipe: Recipe,
): LineRange {
  if (request.phases) return linesOfPhases(kernel, request.phases);
  const field = isStandIn ? 'standInLines' : 'lines';
  const lines = request[field];
  if (lines) return lineRange(lines);
  throw badInput('bad-recipe', `the cut for ${request.callee} has no \`${field}\``, {
    location: { file: recipe.file },
    hint: 'Add them to the recipe, or pass --lines.',
  });
}

/** The part of a plan in which cuts and overrides differ. */
interface TakenOver extends Pick<
  PlanData,
  'nativeRanges' | 'edits' | 'unsharedVariables' | 'keepsZludaArithmetic' | 'atomicBeforeCut'
> {
  readonly modeChoice: ModeChoice;
}

function cutsOf(
  { module, entry }: PtxKernel,
  cuts: readonly Cut[],
  instructions: readonly Instruction[],
  { zluda: { ignoreDenormal } }: Recipe,
): TakenOver {
  const regions = cuts.map(({ region }) => region);
  const removed = new Set(regions.flatMap((region) => region.instructions));
  const remaining = instructions.filter((instruction) => !removed.has(instruction));
  const choice = chooseModes([...removed], remaining, ignoreDenormal);
  return {
    nativeRanges: regions.map(({ first, last }) => ({ first, last })),
    edits: cutEdits(module, cuts, choice.pins),
    unsharedVariables: unsharedVariablesReadBy(module, entry, removed),
    keepsZludaArithmetic: remaining.some(whyNoPortMatchesZluda),
    atomicBeforeCut: findAtomicBeforeCuts(entry, regions)?.firstLine,
    modeChoice: choice,
  };
}

function overrideOf(
  { module, entry }: PtxKernel,
  _cuts: readonly Cut[],
  instructions: readonly Instruction[],
  { zluda: { ignoreDenormal } }: Recipe,
): TakenOver {
  const choice = chooseModes([], instructions, ignoreDenormal);
  const modes = overrideModes(instructions, ignoreDenormal);
  const mixed = choice.mixed.filter((floats) => floats !== 'f32');
  return {
    nativeRanges: [{ first: 0, last: entry.statements.length - 1 }],
    edits: [],
    unsharedVariables: unsharedVariables(module, entry),
    keepsZludaArithmetic: false,
    modeChoice: { ...choice, modes, mixed },
  };
}
