import type { SplicePlan } from '../../splicer/plan.js';
import { defaultStageNames, knownStages, selectStages } from '../../splicer/taps/select-stages.js';
import type { StageSource } from '../../splicer/taps/stages.js';
import { badInput } from '../../support/errors.js';
import type { StageSet } from '../run/with-room.js';

export interface StageOptions {
  /** Names such as `13`, `13.A` or a recipe's own. The default is every phase that is cut. */
  readonly stages?: readonly string[];
  /** Compares no stage. */
  readonly buffersOnly?: boolean;
}

export interface StageChoice extends StageSet {
  readonly sources: readonly StageSource[];
  /** What the choice leaves out, for the verdict. */
  readonly omissions: readonly string[];
}

export function chooseStages(plan: SplicePlan, options: StageOptions): StageChoice {
  const known = knownStages(plan);
  const usual = defaultStageNames(plan);
  const buffersOnly = options.buffersOnly || (plan.recipe.buffersOnly && !options.stages);
  const sources = buffersOnly ? [] : selectStages(plan, known, options.stages ?? usual);
  if (sources.length === 0 && !buffersOnly) {
    throw badInput('no-stage', 'the cut holds no whole phase and the recipe names no stage', {
      location: { file: plan.recipe.file },
      hint: 'Add `stages` to the recipe, or accept a partial verdict with --buffers-only.',
    });
  }

  const compared = sources.map(({ stage }) => stage);
  const covered = compared.filter(({ name }) => usual.includes(name)).length;
  const total = new Set(usual).size;
  const omissions = [];
  if (buffersOnly) omissions.push('buffers only');
  else if (covered < total) omissions.push(`${covered} of ${total} stages`);
  return { known: known.map(({ stage }) => stage), compared, sources, omissions };
}
