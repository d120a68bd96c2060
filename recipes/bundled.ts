import fs from 'node:fs';
import { loadRecipeFile, resolveRecipe } from '../splicer/recipe/load.js';
import type { AnyRecipeDefinition, LoadedRecipe } from '../splicer/recipe/recipe.js';
import { badInput } from '../support/errors.js';
import { suggestion } from '../support/suggest.js';
import { ds4Hc } from './ds4-hc/recipe.js';
import { gemmaDecode } from './gemma-decode/recipe.js';
import { pwinLayers, pwinUnet } from './pwin/recipes.js';
import { swinEnc5 } from './swin-enc5/recipe.js';
import { wmmaGemm } from './wmma-gemm.js';

export const BUNDLED_RECIPES: readonly AnyRecipeDefinition[] = [
  swinEnc5,
  ...pwinLayers,
  pwinUnet,
  wmmaGemm,
  ds4Hc,
  gemmaDecode,
];

/** Names that stand for several bundled recipes. */
export const RECIPE_GROUPS: ReadonlyMap<string, readonly string[]> = new Map([
  ['pwin', pwinLayers.map(({ name }) => name)],
]);

/** Takes the name of a bundled recipe, or the path of a recipe file. */
export async function findRecipe(nameOrPath: string): Promise<LoadedRecipe> {
  const bundled = BUNDLED_RECIPES.find(({ name }) => name === nameOrPath);
  if (bundled) return resolveRecipe(bundled, bundled.name);
  if (/\.[cm]?[jt]s$/.test(nameOrPath)) return loadRecipeFile(nameOrPath);

  const members = RECIPE_GROUPS.get(nameOrPath);
  if (members) {
    throw badInput('unknown-recipe', `'${nameOrPath}' stands for several recipes`, {
      hint: `Name one of them: ${members.join(', ')}.`,
    });
  }
  const names = [...BUNDLED_RECIPES.map(({ name }) => name), ...RECIPE_GROUPS.keys()];
  const what = fs.existsSync(nameOrPath) ? 'is not a .ts or .js file' : 'is not a bundled recipe';
  throw badInput('unknown-recipe', `'${nameOrPath}' ${what}`, {
    hint: `${suggestion(nameOrPath, names)}Pass the path of a .ts recipe, or one of: ${names.join(', ')}.`,
  });
}
