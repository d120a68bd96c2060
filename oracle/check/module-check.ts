/** What the module.hsaco around a port's cuts holds beyond them, and so needs checked beyond them. */
import { nativeDoubts } from '../../splicer/plan-data.js';
import type { Derived } from '../derive/derive.js';
import type { RunReport } from '../report.js';
import {
  applyAcceptances,
  gapsOfCoverage,
  gapsOfModel,
  unsharedVariableGaps,
  type SortedGaps,
} from './gaps.js';
import { referenceAlone, type KernelSides } from './sides.js';
import { NO_STAGES } from './stage-choice.js';

/**
 * If the code around the cuts was translated, all of the kernel is native code that nothing trusts.
 * These sides compare that module alone with the original, as if the whole kernel were replaced.
 */
export function translatedWhole(
  { plan, target, stages, sides, module }: KernelSides,
  numerics: string | undefined,
): KernelSides | undefined {
  const side = sides.find(({ name }) => name === 'module');
  if (module?.route !== 'translated' || !side || stages.stopsEarly) return undefined;
  const nativeRanges = [{ first: 0, last: plan.statementCount - 1 }];
  const doubts = nativeDoubts(plan.kernel(), nativeRanges, plan.recipe);
  const whole = referenceAlone({ ...plan, nativeRanges, doubts }, target, NO_STAGES, numerics);
  return { ...whole, sides: [...whole.sides, side] };
}

export interface WholeSearch {
  readonly kernel: KernelSides;
  readonly derived: Derived;
}

/** They leave the verdict on the cuts alone, but keep the module from being packaged. */
export function gapsOfModule(
  { plan, module }: KernelSides,
  whole: WholeSearch | undefined,
  runs: readonly RunReport[],
): SortedGaps {
  const ofCoverage = whole && gapsOfCoverage(whole.kernel, whole.derived);
  const { partial, gaps } = applyAcceptances(plan, [
    ...(module && module.route !== 'native' ? unsharedVariableGaps(module.unsharedVariables) : []),
    ...(whole ? gapsOfModel(whole.kernel, runs) : []),
    ...(ofCoverage?.gaps ?? []),
  ]);
  return { partial: [...(ofCoverage?.partial ?? []), ...partial], gaps };
}
