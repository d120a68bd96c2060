/** What a recipe makes of a kernel, as plain data that can be cached. */
import type { Phase } from '../corpus/analysis/phases.js';
import type { Instruction, LineRange } from '../corpus/syntax/ast.js';
import { reachOf } from '../emulator/ptx/layout/reach.js';
import { staticSharedBytes } from '../emulator/ptx/program.js';
import { badInput } from '../support/errors.js';
import { cutEdits } from './cut/cut-edits.js';
import { planCuts, type Cut, type CutAt } from './cut/cut.js';
import { chooseModes, type ModeChoice } from './cut/denormal-modes.js';
import { checkGuards } from './cut/guards.js';
import { assumptionsAboutModes, switchesModeMidway } from './cut/mode-assumptions.js';
import { contains, holdsPhase } from './cut/region.js';
import { summariseCut, type CutSummary } from './cut/summary.js';
import type { TextEdit } from './edits.js';
import { blockLimit, lineRange, linesOfPhases, type PtxKernel } from './kernel.js';
import type { HostKernel } from './native/backend.js';
import { cutHeader } from './native/cut-header.js';
import { parameterPlaces, type ParameterPlace } from './override/check-kernels.js';
import { unsharedVariables } from './override/unshared-variables.js';
import type { CutRequest, Recipe } from './recipe/recipe.js';
import { stageNamesOf } from './recipe/stage-names.js';
import { setUpSitesOf, type SetUpSites } from './taps/tap-ptx.js';

export interface PlanData {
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
  /** The original's variables that a replacement of the whole kernel cannot see. */
  readonly unsharedVariables: readonly string[];
}

/** @param lines In place of the range of a recipe that has one cut. */
export function computePlan(
  kernel: PtxKernel,
  recipe: Recipe,
  isStandIn: boolean,
  lines: LineRange | undefined,
): PlanData {
  const { module, entry } = kernel;
  if (lines && recipe.cuts.length !== 1) {
    const message = `--lines needs a recipe with one cut, and this one has ${recipe.cuts.length}`;
    throw badInput('bad-option', message, { location: { file: recipe.file } });
  }

  const requests = recipe.cuts.map((request): CutAt => {
    const range = lines ?? rangeOf(request, kernel, isStandIn, recipe);
    checkGuards(kernel, range, request.guards);
    return { ...request, range };
  });
  const cuts = planCuts(kernel, requests);
  const instructions = reachableInstructions(kernel);
  const { modes, pins, mixed } = denormalModes(instructions, cuts, recipe);
  const isNative = (phase: Phase): boolean =>
    recipe.replacement !== undefined || cuts.some(({ region }) => holdsPhase(region, phase));
  const isSplit = (phase: Phase): boolean =>
    !isNative(phase) &&
    phase.mmas.some(({ statement }) =>
      cuts.some(({ region }) => contains(region, statement.index)),
    );
  return {
    cuts: cuts.map(summariseCut),
    phases: kernel.phases.filter(isNative).map(({ number }) => number),
    splitPhases: kernel.phases.filter(isSplit).map(({ number }) => number),
    phaseCount: kernel.phases.length,
    statementCount: entry.statements.length,
    parameters: parameterPlaces(entry),
    edits: recipe.replacement ? [] : cutEdits(module, cuts, pins),
    tapSetUp: setUpSitesOf(kernel),
    header: cutHeader(
      cuts.map(({ signature }) => signature),
      stageNamesOf(recipe),
    ),
    host: {
      denormals: modes,
      maxThreads: blockLimit(entry) ?? recipe.zluda.implicitMaxBlock,
      sharedBytes: staticSharedBytes(module, entry.name),
    },
    modeAssumptions: assumptionsAboutModes(instructions, mixed),
    unsharedVariables: recipe.replacement ? unsharedVariables(module, entry) : [],
  };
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

function reachableInstructions({ module, entry }: PtxKernel): Instruction[] {
  return [...reachOf(module, entry).functions]
    .flatMap(({ statements }) => statements)
    .filter((statement) => statement.kind === 'instruction');
}

function denormalModes(
  instructions: readonly Instruction[],
  cuts: readonly Cut[],
  recipe: Recipe,
): ModeChoice {
  const removed = new Set(cuts.flatMap(({ region }) => region.instructions));
  const remaining = instructions.filter((instruction) => !removed.has(instruction));
  const choice = chooseModes([...removed], remaining, recipe.zluda.ignoreDenormal);
  if (!recipe.replacement) {
    const switches = !recipe.zluda.ignoreDenormal && remaining.some(switchesModeMidway);
    return switches
      ? { ...choice, mixed: [...new Set([...choice.mixed, 'f32'] as const)] }
      : choice;
  }
  if (!choice.mixed.includes('f32')) return choice;
  // A kernel of its own has one known mode, and can flush by hand where the original does.
  const mixed = choice.mixed.filter((floats) => floats !== 'f32');
  return { ...choice, modes: { ...choice.modes, f32: 'preserve' }, mixed };
}
