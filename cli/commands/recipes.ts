import type { Command } from 'commander';
import { BUNDLED_RECIPES } from '../../recipes/bundled.js';
import { addOptions, type SharedOptions } from '../options.js';
import { printJson } from '../terminal/json.js';

export function registerRecipes(program: Command): void {
  const command = program.command('recipes').description('list the bundled recipes');
  addOptions(command, ['json']).action(({ json }: Pick<SharedOptions, 'json'>) => {
    const recipes = BUNDLED_RECIPES.map(({ name, entry, description }) => {
      return { name, entry, description };
    });
    if (json) return printJson({ recipes });
    for (const { name, description } of recipes) console.log(`${name}  ${description}`);
  });
}
