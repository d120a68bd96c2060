/** What the module.hsaco around a port's cuts holds beyond them, and so needs checked beyond them. */
import type { Derived } from '../derive/derive.js';
import { applyAcceptances, gapsOfCoverage, unsharedVariableGaps, type SortedGaps } from './gaps.js';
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
  const whole = referenceAlone({ ...plan, nativeRanges }, target, NO_STAGES, numerics);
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
): SortedGaps {
  const ofCoverage = whole && gapsOfCoverage(whole.kernel, whole.derived);
  const { partial, gaps } = applyAcceptances(plan, [
    ...(module && module.route !== 'native' ? unsharedVariableGaps(module.unsharedVariables) : []),
    ...(ofCoverage?.gaps ?? []),
  ]);
  return { partial: [...(ofCoverage?.partial ?? []), ...partial], gaps };
}
