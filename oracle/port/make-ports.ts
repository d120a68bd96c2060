import { OverrideBuilder } from '../../splicer/override/build.js';
import type { SplicePlan } from '../../splicer/plan.js';
import type { Target } from '../../support/target.js';
import { moduleMaker } from './cut-module.js';
import { CutPort } from './cut-port.js';
import { OverridePort } from './override-port.js';
import type { Port } from './port.js';

/**
 * The only place in the oracle that asks whether a kernel is cut or overridden.
 *
 * @param zluda A ZLUDA compiler, its folder, or `none`. The default is SPLICE_ZLUDA, then PATH.
 */
export function makePorts(
  plans: readonly SplicePlan[],
  target: Target,
  zluda?: string,
  keepsModule = true,
): Port[] {
  const overrides = new OverrideBuilder(target);
  return plans.map((plan) => {
    const settings = plan.recipe.override;
    return settings
      ? new OverridePort(plan, target, settings, overrides)
      : new CutPort(plan, target, moduleMaker(zluda, keepsModule));
  });
}
