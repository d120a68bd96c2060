import fs from 'node:fs';
import { loadRecipeFile, resolveRecipe } from '../splicer/recipe/load.js';
import type { Recipe, RecipeDefinition } from '../splicer/recipe/recipe.js';
import { badInput } from '../support/errors.js';
import { suggestion } from '../support/suggest.js';
import { swinEnc5 } from './swin-enc5/recipe.js';

export const BUNDLED_RECIPES: readonly RecipeDefinition[] = [swinEnc5];

/** Takes the name of a bundled recipe, or the path of a recipe file. */
export async function findRecipe(nameOrPath: string): Promise<Recipe> {
  const bundled = BUNDLED_RECIPES.find(({ name }) => name === nameOrPath);
  if (bundled) return resolveRecipe(bundled, bundled.name);
  if (/\.[cm]?[jt]s$/.test(nameOrPath)) return loadRecipeFile(nameOrPath);

  const names = BUNDLED_RECIPES.map(({ name }) => name);
  const what = fs.existsSync(nameOrPath) ? 'is not a .ts or .js file' : 'is not a bundled recipe';
  throw badInput('unknown-recipe', `'${nameOrPath}' ${what}`, {
    hint: `${suggestion(nameOrPath, names)}Pass the path of a .ts recipe, or one of: ${names.join(', ')}.`,
  });
}
