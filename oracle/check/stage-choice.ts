import type { Mma } from '../../corpus/analysis/mma.js';
import type { Phase } from '../../corpus/analysis/phases.js';
import { contains } from '../../splicer/cut/region.js';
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
  /** Whether some of the usual stages were chosen, and others left out. */
  readonly isNarrowed: boolean;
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
  const isNarrowed = !buffersOnly && covered < total;
  const omissions = [];
  if (buffersOnly) omissions.push('buffers only');
  if (isNarrowed) omissions.push(`${covered} of ${total} stages`);
  const split = buffersOnly ? [] : splitPhases(plan);
  omissions.push(...split.map(({ number }) => `phase ${number} is cut in part, and not compared`));
  return { known: known.map(({ stage }) => stage), compared, sources, isNarrowed, omissions };
}

function splitPhases({ kernel, cuts, phases }: SplicePlan): Phase[] {
  const isRemoved = ({ statement }: Mma): boolean =>
    cuts.some(({ region }) => contains(region, statement.index));
  return kernel.phases.filter((phase) => !phases.includes(phase) && phase.mmas.some(isRemoved));
}
