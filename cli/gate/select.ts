import fs from 'node:fs';
import path from 'node:path';
import type { Shard } from '../../oracle/shards/shard-report.js';
import { BUNDLED_RECIPES, RECIPE_GROUPS } from '../../recipes/bundled.js';
import { badInput } from '../../support/errors.js';
import { reading } from '../../support/files.js';

const RECIPE_FILE = /(^|\.)recipe\.[cm]?[jt]s$/;
const MAX_FOLDER_DEPTH = 8;

/**
 * The recipes that a name on the command line stands for. A user's folder of recipes wins over a
 * bundled name, or a gate would pass on our port while theirs went unchecked.
 */
export function expandRecipe(name: string): readonly string[] {
  const isFolder = fs.statSync(name, { throwIfNoEntry: false })?.isDirectory();
  const files = isFolder ? recipeFilesIn(name, MAX_FOLDER_DEPTH, new Set()) : [];
  if (files.length > 0) return files;
  const group = RECIPE_GROUPS.get(name);
  if (group) return group;
  if (!isFolder || BUNDLED_RECIPES.some((recipe) => recipe.name === name)) return [name];
  throw badInput('unknown-recipe', 'the folder holds no recipe.ts or *.recipe.ts', {
    location: { file: name },
  });
}

/**
 * Sorted by code point, so that every machine of a CI matrix deals the shards alike. Links are
 * followed, and `seen` keeps a folder that several paths lead to from being read again.
 */
function recipeFilesIn(folder: string, depth: number, seen: Set<string>): string[] {
  const realFolder = reading(folder, () => fs.realpathSync(folder));
  if (seen.has(realFolder)) return [];
  seen.add(realFolder);
  const names = reading(folder, () => fs.readdirSync(folder)).sort();
  return names.flatMap((name) => {
    if (name === 'node_modules') return [];
    const file = path.join(folder, name);
    const isHidden = name.startsWith('.');
    if (isHidden && !fs.existsSync(file)) return [];
    // A link that leads nowhere is an error: it may have stood for a folder of recipes.
    const isFolder = reading(file, () => fs.statSync(file)).isDirectory();
    if (!isFolder) return RECIPE_FILE.test(name) ? file : [];
    if (isHidden) return [];
    if (depth > 0) return recipeFilesIn(file, depth - 1, seen);
    // Passing over it in silence could leave a recipe ungated.
    throw badInput('unknown-recipe', `folders are nested more than ${MAX_FOLDER_DEPTH} deep`, {
      location: { file },
    });
  });
}

/** Deals items to the shards in turn, across calls, and keeps those of one shard. */
export function dealer(shard: Shard = { index: 1, count: 1 }): <T>(items: readonly T[]) => T[] {
  let dealt = 0;
  return (items) => items.filter(() => dealt++ % shard.count === shard.index - 1);
}
