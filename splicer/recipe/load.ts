import path from 'node:path';
import { cachedData } from '../../support/cache.js';
import { badInput, messageOf, SpliceError, type SourceLocation } from '../../support/errors.js';
import { readInput } from '../../support/files.js';
import { packagePath } from '../../support/package-root.js';
import { validateRecipe, type LoadedRecipe } from './recipe.js';

const MAX_RECIPE_BYTES = 2 ** 24;

/** Checks a definition and resolves its paths against the folder of `file`. */
export function resolveRecipe(definition: unknown, file: string): LoadedRecipe {
  const recipe = validateRecipe(definition, file);
  const resolve = (relative: string): string => path.resolve(path.dirname(file), relative);
  const { module, standIn, native, launch } = recipe;
  return {
    ...recipe,
    module: module && resolve(module),
    standIn: standIn && resolve(standIn),
    native: {
      ...native,
      source: resolve(native.source),
      includes: native.includes.map(resolve),
      rocm: typeof native.rocm === 'string' ? resolve(native.rocm) : native.rocm,
    },
    launch: typeof launch === 'string' ? resolve(launch) : launch,
  };
}

/** Runs a TypeScript or JavaScript file whose default export is a recipe. */
export async function loadRecipeFile(file: string): Promise<LoadedRecipe> {
  readInput(file, MAX_RECIPE_BYTES);
  const { createJiti } = await import('jiti');
  const translator = createJiti(import.meta.url, { fsCache: false });
  const jiti = createJiti(import.meta.url, {
    // A recipe works outside any project, and always against the splice that runs it.
    alias: { 'ptx-splice': packagePath('dist', 'index.js') },
    fsCache: false,
    // `--watch` must see the file as it is now.
    moduleCache: false,
    // Loading Babel takes longer than all else before the first block.
    transform: (request) => ({
      code: cachedData('recipe', [JSON.stringify(request)], () => translator.transform(request)),
    }),
  });
  try {
    return resolveRecipe(await jiti.import(path.resolve(file), { default: true }), file);
  } catch (error) {
    if (error instanceof SpliceError) throw error;
    throw recipeCodeError('the recipe could not be loaded', error, file);
  }
}

/** For an exception from a recipe's own code. */
export function recipeCodeError(what: string, error: unknown, file: string): SpliceError {
  const [cause] = messageOf(error).split('\n');
  return badInput('bad-recipe', `${what}: ${cause.trim()}`, { location: placeIn(file, error) });
}

/** Both a parse error's message and a stack trace hold `path:line:column`. */
function placeIn(file: string, error: unknown): SourceLocation {
  const trace = error instanceof Error ? (error.stack ?? '') : '';
  const [, afterPath = ''] = trace.split(`${path.resolve(file)}:`);
  const line = Number.parseInt(afterPath);
  return Number.isNaN(line) ? { file } : { file, line };
}
