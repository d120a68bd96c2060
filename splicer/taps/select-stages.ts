import { listSome } from '../../ptx/syntax/functions.js';
import { locationOf } from '../../ptx/syntax/location.js';
import { badInput, cannotRun, type SpliceError } from '../../support/errors.js';
import { suggestion } from '../../support/suggest.js';
import { phaseNumbered, type PtxKernel } from '../kernel.js';
import type { SplicePlan } from '../plan.js';
import type { PlanData } from '../plan-data.js';
import type { Recipe } from '../recipe/recipe.js';
import { registerStagesOf, stageNamesOf } from '../recipe/stage-names.js';
import { phaseStage, registerStage, type PhasePart, type StageSource } from './stages.js';
import { calleesOutOfStep, type Call } from './visits.js';

/** In the order in which a phase's stages are computed. */
const PARTS: readonly PhasePart[] = ['A', 'B', 'C', 'D'];

/** Those of the numbered phases and the recipe's own, in the order of the PTX. */
export function findStages(
  kernel: PtxKernel,
  recipe: Recipe,
  { phases, cuts }: Pick<PlanData, 'phases' | 'cuts'>,
): StageSource[] {
  const ofPhases = phases.flatMap((number) =>
    PARTS.flatMap((part) => phaseStage(kernel, phaseNumbered(kernel, number), part) ?? []),
  );
  const ofRegisters = registerStagesOf(recipe).map((request) =>
    registerStage(kernel, request, stageNamesOf(recipe).indexOf(request.name)),
  );
  const calls = recipe.cuts.map(({ callee, arguments: roles = {} }, index): Call => {
    const hasInstance =
      recipe.native.translate || Object.values(roles).some(({ role }) => role === 'instance');
    return { ...cuts[index].region, callee, hasInstance };
  });
  const withCount = (source: StageSource): StageSource => {
    const countedIn = calleesOutOfStep(kernel.entry, calls, source);
    return countedIn.length > 0 ? { ...source, stage: { ...source.stage, countedIn } } : source;
  };
  return [...ofPhases, ...ofRegisters]
    .map(withCount)
    .sort((first, second) => first.stage.lines.lastLine - second.stage.lines.lastLine);
}

/** Each phase that is cut, and what else the recipe asks for. */
export function defaultStageNames({ phases, recipe }: SplicePlan): string[] {
  const requested = recipe.stages.map((stage) => (typeof stage === 'string' ? stage : stage.name));
  return [...phases.map(String), ...requested];
}

export function selectStages(plan: SplicePlan, names: readonly string[]): StageSource[] {
  const known = plan.knownStages();
  const knownNames = new Set(known.map(({ stage }) => stage.name));
  const missing = names.find((name) => !knownNames.has(name));
  if (missing !== undefined) throw missingStage(plan, missing);
  return known.filter(({ stage }) => names.includes(stage.name));
}

function missingStage(plan: SplicePlan, name: string): SpliceError {
  const { phases, recipe } = plan;
  const number = /^(\d+)(\.[ABC])?$/.exec(name)?.[1];
  if (number === undefined) {
    const names = defaultStageNames(plan);
    return badInput('unknown-stage', `there is no stage ${name}`, {
      location: { file: recipe.file },
      hint: `${suggestion(name, names)}The stages are ${listSome(names)}.`,
    });
  }
  const kernel = plan.kernel();
  const phase = phaseNumbered(kernel, Number(number));
  const location = locationOf(kernel.module, phase.mmas[0].statement);
  if (!phases.includes(phase.number)) {
    return badInput('unknown-stage', `phase ${number} is not inside a cut`, { location });
  }
  const message = `stage ${name} cannot be tapped: the fragments of its instructions are not modelled`;
  return cannotRun('not-modelled', message, { location });
}
