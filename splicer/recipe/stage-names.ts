import type { Recipe, RegisterStageRequest } from './recipe.js';

export function registerStagesOf({ stages }: Recipe): RegisterStageRequest[] {
  return stages.filter((stage) => typeof stage !== 'string');
}

/** In the order of their numbers in `splice_cut.h`. */
export function stageNamesOf(recipe: Recipe): readonly string[] {
  return recipe.override?.stageNames ?? registerStagesOf(recipe).map(({ name }) => name);
}
