/** The inputs of the bundled recipes, for other ports of the same kernels. */
import type { SequenceBuilder } from '../splicer/recipe/recipe.js';
import { badInput } from '../support/errors.js';
import { BUNDLED_RECIPES } from './bundled.js';

export interface BundledLaunchOptions {
  /** Only the launches of these entries. */
  readonly kernels: readonly string[];
  /** Whether the module is the bundled recipe's stand-in, whose blocks may differ from the original's. */
  readonly isStandIn?: boolean;
}

/** A recipe's `launch`, made by the bundled recipe of this name. */
export function bundledLaunch(
  name: string,
  { kernels, isStandIn = false }: BundledLaunchOptions,
): SequenceBuilder {
  const launch = BUNDLED_RECIPES.find((recipe) => recipe.name === name)?.launch;
  if (typeof launch !== 'function')
    throw badInput('unknown-recipe', `'${name}' is not a bundled recipe`);
  return (request) =>
    [launch({ ...request, isStandIn })].flat().filter(({ kernel }) => kernels.includes(kernel));
}

/** The first bundled recipe that launches all of these entries. */
export function recipeLaunching(
  entries: readonly string[],
): (typeof BUNDLED_RECIPES)[number] | undefined {
  return BUNDLED_RECIPES.find((recipe) => {
    const own = 'kernels' in recipe ? recipe.kernels.map(({ entry }) => entry) : [recipe.entry];
    return entries.every((entry) => own.includes(entry));
  });
}
