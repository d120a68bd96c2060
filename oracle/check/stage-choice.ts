import { contains } from '../../splicer/cut/region.js';
import { nativeKindOf } from '../../splicer/native/native-input.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { defaultStageNames, selectStages } from '../../splicer/taps/select-stages.js';
import type { Stage, StageSource } from '../../splicer/taps/stages.js';
import { badInput } from '../../support/errors.js';
import { stageTitle } from '../compare/describe.js';
import type { NativeTaps } from '../port/port.js';
import type { StageSet } from '../run/with-room.js';
import { gap, type Gap } from './gaps.js';

export interface StageOptions {
  /** Names such as `13`, `13.A` or a recipe's own. The default is every phase that is cut. */
  readonly stages?: readonly string[];
  /** Compares no stage. */
  readonly buffersOnly?: boolean;
}

export interface StageChoice extends StageSet {
  readonly sources: readonly StageSource[];
  /** Whether some of the usual stages were chosen, and others left out. */
  readonly isNarrowed: boolean;
  /** Whether each block ends with the last of them. No buffer is then compared. */
  readonly stopsEarly: boolean;
  /** What the user's choice leaves out, and what is left out besides. */
  readonly omissions: readonly string[];
  readonly gaps: readonly Gap[];
}

export const NO_STAGES: StageChoice = {
  known: [],
  compared: [],
  sources: [],
  isNarrowed: false,
  stopsEarly: false,
  omissions: [],
  gaps: [],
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
    const usual = defaultStageNames(plan);
    selectStages(plan, options.stages ?? usual);
    const untapped = plan.translation && options.stages?.find((name) => !usual.includes(name));
    if (!untapped) continue;
    throw badInput('unknown-stage', `the translation has no tap for stage ${untapped}`, {
      location: { file: plan.recipe.file },
      hint: `Add stages: ['${untapped}'] to the recipe.`,
    });
  }
}

/** @param taps Those of the native code. A stage that it does not tap cannot be compared. */
export function chooseStages(
  plan: SplicePlan,
  options: StageOptions,
  taps?: NativeTaps,
): StageChoice {
  if (!wantsStages(plan, options)) {
    const isForeign = plan.recipe.buffersOnly === 'unless-stand-in';
    return buffersOnly(isForeign ? "the taps follow the stand-in's split of the work" : undefined);
  }
  const usual = defaultStageNames(plan);
  const chosen = selectStages(plan, options.stages ?? usual);
  const mayLackTaps = taps && !options.stages && !plan.translation;
  const untapped = mayLackTaps ? chosen.filter((each) => lacksTap(plan, each, taps)) : [];
  const sources = chosen.filter((source) => !untapped.includes(source));
  const gaps = [...untappedGaps(untapped), ...plan.splitPhases.map(splitPhaseGap)];
  // A translation of code without a matrix product has nothing but its buffers to be judged by.
  if (sources.length === 0 && plan.translation) return { ...NO_STAGES, gaps };
  if (sources.length === 0 && (untapped.length > 0 || taps?.hasTaps === false)) {
    // A prebuilt file is the user's choice, and cannot have taps.
    const isChosen = untapped.length === 0 || nativeKindOf(plan.recipe) !== 'source';
    return isChosen ? buffersOnly('the native code has no taps') : { ...NO_STAGES, gaps };
  }
  if (sources.length === 0) {
    const subject =
      plan.cuts.length > 0 ? 'the cut holds no whole' : `${plan.source.entryName} has no`;
    throw badInput('no-stage', `${subject} phase and the recipe names no stage`, {
      location: { file: plan.recipe.file },
      hint: 'Add `stages` to the recipe, or accept a partial verdict with --buffers-only.',
    });
  }

  const compared = sources.map(({ stage }) => stage);
  const covered = chosen.filter(({ stage }) => usual.includes(stage.name)).length;
  const total = new Set(usual).size;
  const isNarrowed = covered < total;
  const omissions = [];
  if (isNarrowed) omissions.push(`${covered} of ${total} stages`);
  const stopsEarly = untapped.length === 0 && leavesOutLaterPhases(plan, compared);
  if (stopsEarly) omissions.push('stopped after them, with no buffer compared');
  return {
    known: plan.knownStages().map(({ stage }) => stage),
    compared,
    sources,
    isNarrowed,
    stopsEarly,
    omissions,
    gaps,
  };
}

/** A phase's number may be computed as the code runs, but a named stage must be spelt out. */
function lacksTap(
  plan: SplicePlan,
  source: StageSource,
  { hasTaps, outline }: NativeTaps,
): boolean {
  const { name, phase } = source.stage;
  const isNamedNowhere = phase === undefined && !outline.stages.some(({ stage }) => stage === name);
  return isNative(plan, source) && (!hasTaps || isNamedNowhere);
}

function untappedGaps(untapped: readonly StageSource[]): Gap[] {
  if (untapped.length === 0) return [];
  const others = untapped.length > 1 ? ` and ${untapped.length - 1} more` : '';
  return [
    {
      code: 'stage-not-tapped',
      message: `the native code has no tap for ${stageTitle(untapped[0].stage.name)}${others}`,
      hint: 'Add the taps, or add buffersOnly: true to the recipe to compare buffers alone.',
    },
  ];
}

function splitPhaseGap(number: number): Gap {
  const message = `phase ${number} is cut in part, and not compared`;
  return gap('phase-cut-in-part', message, 'Cut all of it');
}

/** Only for phases: a warp is known to be past one, while some of its lanes may lag behind a register. */
function leavesOutLaterPhases({ phases }: SplicePlan, compared: readonly Stage[]): boolean {
  const last = phases.at(-1) ?? 0;
  return compared.every(({ phase }) => phase !== undefined && phase < last);
}

function buffersOnly(reason: string | undefined): StageChoice {
  return { ...NO_STAGES, omissions: [reason ? `buffers only: ${reason}` : 'buffers only'] };
}

function isNative({ nativeRanges }: SplicePlan, { start }: StageSource): boolean {
  return nativeRanges.some((range) => contains(range, start.index));
}
