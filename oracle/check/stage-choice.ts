import { contains } from '../../splicer/cut/region.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { defaultStageNames, selectStages } from '../../splicer/taps/select-stages.js';
import type { Stage, StageSource } from '../../splicer/taps/stages.js';
import { badInput } from '../../support/errors.js';
import type { StageSet } from '../run/with-room.js';

export interface StageOptions {
  /** Names such as `13`, `13.A` or a recipe's own. The default is every phase that is cut. */
  readonly stages?: readonly string[];
  /** Compares no stage. */
  readonly buffersOnly?: boolean;
  /** Runs on after the chosen phases, and compares the buffers too. */
  readonly toTheEnd?: boolean;
}

export interface StageChoice extends StageSet {
  readonly sources: readonly StageSource[];
  /** Whether some of the usual stages were chosen, and others left out. */
  readonly isNarrowed: boolean;
  /** Whether each block ends with the last of them. No buffer is then compared. */
  readonly stopsEarly: boolean;
  /** What the choice leaves out, for the verdict. */
  readonly omissions: readonly string[];
}

export const NO_STAGES: StageChoice = {
  known: [],
  compared: [],
  sources: [],
  isNarrowed: false,
  stopsEarly: false,
  omissions: [],
};

/** Whether a check needs the tapped build. */
export function wantsStages({ recipe }: SplicePlan, options: StageOptions): boolean {
  return !options.buffersOnly && (!recipe.buffersOnly || options.stages !== undefined);
}

/** Shows a mistyped stage before anything is compiled. */
export function checkStageOptions(plans: readonly SplicePlan[], options: StageOptions): void {
  if (options.stages && plans.length > 1) {
    throw badInput('bad-option', '--phase names the stages of one kernel: choose it with --entry');
  }
  for (const plan of plans.filter((each) => wantsStages(each, options))) {
    selectStages(plan, options.stages ?? defaultStageNames(plan));
  }
}

/** @param hasTaps Whether the native code has any. If not, only buffers are compared. */
export function chooseStages(plan: SplicePlan, options: StageOptions, hasTaps = true): StageChoice {
  if (!wantsStages(plan, options)) {
    const isForeign = plan.recipe.buffersOnly === 'unless-stand-in';
    return buffersOnly(isForeign ? "the taps follow the stand-in's split of the work" : undefined);
  }
  const usual = defaultStageNames(plan);
  const sources = selectStages(plan, options.stages ?? usual);
  const staysPtx = sources.length > 0 && !sources.some((source) => isNative(plan, source));
  if (!hasTaps && !options.stages && !staysPtx) return buffersOnly('the native code has no taps');
  if (sources.length === 0) {
    const subject = plan.recipe.replacement
      ? `${plan.source.entryName} has no`
      : 'the cut holds no whole';
    throw badInput('no-stage', `${subject} phase and the recipe names no stage`, {
      location: { file: plan.recipe.file },
      hint: 'Add `stages` to the recipe, or accept a partial verdict with --buffers-only.',
    });
  }

  const compared = sources.map(({ stage }) => stage);
  const covered = compared.filter(({ name }) => usual.includes(name)).length;
  const total = new Set(usual).size;
  const isNarrowed = covered < total;
  const omissions = [];
  if (isNarrowed) omissions.push(`${covered} of ${total} stages`);
  const stopsEarly = !options.toTheEnd && leavesOutLaterPhases(plan, compared);
  if (stopsEarly) omissions.push('stopped after them, with no buffer compared');
  omissions.push(
    ...plan.splitPhases.map((number) => `phase ${number} is cut in part, and not compared`),
  );
  return {
    known: plan.knownStages().map(({ stage }) => stage),
    compared,
    sources,
    isNarrowed,
    stopsEarly,
    omissions,
  };
}

/** Only for phases: a warp is known to be past one, while some of its lanes may lag behind a register. */
function leavesOutLaterPhases({ phases }: SplicePlan, compared: readonly Stage[]): boolean {
  const last = phases.at(-1) ?? 0;
  return compared.every(({ phase }) => phase !== undefined && phase < last);
}

function buffersOnly(reason: string | undefined): StageChoice {
  return { ...NO_STAGES, omissions: [reason ? `buffers only: ${reason}` : 'buffers only'] };
}

function isNative({ recipe, cuts }: SplicePlan, { start }: StageSource): boolean {
  return Boolean(recipe.replacement) || cuts.some(({ region }) => contains(region, start.index));
}
