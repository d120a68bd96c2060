import fs from 'node:fs';
import path from 'node:path';
import { badInput, messageOf, SpliceError, type SourceLocation } from '../../support/errors.js';
import { readInput } from '../../support/files.js';
import { packagePath } from '../../support/package-root.js';
import { superviseLoading } from './loading.js';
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
  const source = readInput(file, MAX_RECIPE_BYTES).toString();
  const { createJiti } = await import('jiti');
  const jiti = createJiti(import.meta.url, {
    // A recipe works outside any project, and always against the splice that runs it.
    alias: { 'ptx-splice': packagePath('dist', 'index.js') },
    // Code from a folder that others can write to must never run.
    fsCache: false,
    // `--watch` must see the file as it is now.
    moduleCache: false,
  });
  const load = async (): Promise<unknown> => {
    // Node would load a JavaScript file itself, and keep its first version for good.
    const options = { filename: fs.realpathSync(file), async: true, forceTranspile: true };
    const exported = (await jiti.evalModule(source, options)) as { default?: unknown } | undefined;
    return exported?.default ?? exported;
  };
  try {
    return resolveRecipe(await superviseLoading(load), file);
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
