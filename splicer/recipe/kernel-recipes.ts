import { badInput } from '../../support/errors.js';
import { suggestion } from '../../support/suggest.js';
import type { OverridesRecipe, LoadedRecipe, Recipe } from './recipe.js';
import { toleranceSchema, type ChosenVariant, type Tolerance } from './variants.js';

export interface VariantOptions {
  /** One of the recipe's `variants`, which is then measured instead of held to every bit. */
  readonly variant?: string;
  /** Gates the variant. The default is its own `tolerance`. */
  readonly tolerance?: Tolerance;
}

/** One recipe for each kernel that a recipe works on. */
export function kernelRecipes(loaded: LoadedRecipe, options: VariantOptions = {}): Recipe[] {
  const recipes = 'kernels' in loaded ? splitByKernel(loaded) : [loaded];
  const variant = chooseVariant(loaded, options);
  if (!variant) return recipes;
  return recipes.map((recipe) => {
    const defines = { ...recipe.native.defines, ...variant.defines };
    const chosen = { ...variant, exactDefines: recipe.native.defines };
    return { ...recipe, variant: chosen, native: { ...recipe.native, defines } };
  });
}

/** For commands that work on ranges. */
export function requireCuts(loaded: LoadedRecipe, command: string): Recipe {
  if (!('kernels' in loaded)) return loaded;
  const message = `${command} needs a recipe with \`cuts\`, and this one replaces whole kernels`;
  throw badInput('bad-recipe', message, { location: { file: loaded.file } });
}

function splitByKernel({ kernels, ...common }: OverridesRecipe): Recipe[] {
  const names = kernels.flatMap(({ stages }) =>
    stages.flatMap((stage) => (typeof stage === 'string' ? [] : stage.name)),
  );
  const stageNames = [...new Set(names)];
  return kernels.map(({ defines, waveSize, workgroupMode, blockOrder, ...own }) => ({
    ...common,
    ...own,
    cuts: [],
    budgets: { ...common.budgets, ...own.budgets },
    native: { ...common.native, defines: { ...common.native.defines, ...defines } },
    override: { waveSize, workgroupMode, blockOrder, stageNames, kernelCount: kernels.length },
  }));
}

function chooseVariant(
  { variants, file }: LoadedRecipe,
  { variant: name, tolerance }: VariantOptions,
): ChosenVariant | undefined {
  if (name === undefined) {
    if (tolerance) throw badInput('bad-option', 'a tolerance needs a --variant to hold to it');
    return undefined;
  }
  const names = Object.keys(variants);
  if (!names.includes(name)) {
    const known = names.length > 0 ? `The variants are: ${names.join(', ')}.` : 'It has none.';
    throw badInput('unknown-variant', `the recipe has no variant '${name}'`, {
      location: { file },
      hint: `${suggestion(name, names)}${known}`,
    });
  }
  const problem = tolerance && toleranceSchema.safeParse(tolerance).error?.issues[0];
  if (problem) throw badInput('bad-option', `not a valid tolerance: ${problem.message}`);
  return { ...variants[name], name, tolerance: tolerance ?? variants[name].tolerance };
}
