import fs from 'node:fs';
import { types } from 'node:util';
import { findEntrySource, parseEntry, type EntrySource } from '../corpus/lookup.js';
import type { LineRange } from '../ptx/syntax/ast.js';
import { decodePtx } from '../ptx/syntax/read.js';
import { scanEntryNames } from '../ptx/syntax/scan-entries.js';
import { cachedData, cachedDataAsync } from '../support/cache.js';
import { badInput } from '../support/errors.js';
import { readInput } from '../support/files.js';
import { lazy } from '../support/lazy.js';
import { suggestion } from '../support/suggest.js';
import { applyEdits } from './edits.js';
import { analyseKernel, type PtxKernel } from './kernel.js';
import type { Override } from './override/build.js';
import { computePlan, recipeCuts, type PlanData } from './plan-data.js';
import type { Recipe } from './recipe/recipe.js';
import { defaultStageNames, findStages } from './taps/select-stages.js';
import type { StageSource } from './taps/stages.js';

export const SPLICED_FILE = 'spliced.ptx';

export interface PlanOptions {
  /** A PTX file, folder or library, in place of the recipe's own module. */
  readonly corpus?: string;
  /** In place of the range of a recipe that has one cut. Its guards still apply. */
  readonly lines?: LineRange;
  /** Of a recipe's several kernels, the only one to work on. */
  readonly entry?: string;
}

export interface RecipeModule extends EntrySource {
  readonly isStandIn: boolean;
  /** Of an original without PTX, by the target's name. `text` then only has its signature and modes. */
  readonly builds?: ReadonlyMap<string, Override>;
}

/** A recipe applied to a module. Nothing in it depends on the target. */
export interface SplicePlan extends PlanData {
  readonly recipe: Recipe;
  readonly source: RecipeModule;
  readonly splicedPtx: string;
  /** Every stage that the native source may tap, in the order of the PTX. */
  readonly knownStages: () => readonly StageSource[];
  /** Parses and analyses the module, which a check with a cached plan can do without. */
  readonly kernel: () => PtxKernel;
  /** The native source, if the recipe asks for a translation. */
  readonly translation?: () => Promise<string>;
}

/** The kernels of one module share one parse of it. */
export async function planKernels(
  recipes: readonly Recipe[],
  options: PlanOptions = {},
): Promise<SplicePlan[]> {
  const plans: SplicePlan[] = [];
  for (const recipe of recipes) {
    const last = plans.at(-1)?.source;
    const source =
      last && scanEntryNames(last.text).includes(recipe.entry)
        ? { ...last, entryName: recipe.entry }
        : await findRecipeModule(recipe, options.corpus);
    plans.push(planOn(source, recipe, options));
  }
  return plans;
}

export function chosenPlans(plans: readonly SplicePlan[], entry?: string): readonly SplicePlan[] {
  if (entry === undefined) return plans;
  const plan = plans.find(({ recipe, source }) => [recipe.entry, source.entryName].includes(entry));
  if (plan) return [plan];
  const names = plans.map(({ recipe }) => recipe.entry);
  throw badInput('unknown-entry', `the recipe has no kernel ${entry}`, {
    location: { file: plans[0].recipe.file },
    hint: `${suggestion(entry, names)}Its kernels are: ${names.join(', ')}.`,
  });
}

export async function planSplice(recipe: Recipe, options: PlanOptions = {}): Promise<SplicePlan> {
  return planOn(await findRecipeModule(recipe, options.corpus), recipe, options);
}

export function planOn(
  source: RecipeModule,
  requested: Recipe,
  { lines }: PlanOptions = {},
): SplicePlan {
  const recipe = fitToModule(requested, source);
  const kernel = lazy(() => {
    const { module, entry } = parseEntry(source);
    return analyseKernel(module, entry, recipe);
  });
  const { file, entryName, isStandIn, hashes } = source;
  const inputs = [keyOf({ file, entryName, isStandIn, hashes, recipe, lines })];
  const cuts = lazy(() => recipeCuts(kernel(), recipe, isStandIn, lines));
  const data = cachedData('plan', inputs, () => computePlan(kernel(), recipe, cuts()));
  const knownStages = lazy(() =>
    cachedData('plan', ['stages', ...inputs], () => findStages(kernel(), recipe, data)),
  );
  const splicedPtx = applyEdits(source.text, data.edits);
  const plan = { ...data, recipe, source, splicedPtx, knownStages, kernel };
  if (!recipe.native.translate) return plan;

  const translateAnew = async (): Promise<string> => {
    const { translate, translationJob } = await import('./translation.js');
    const compared = new Set(defaultStageNames(plan));
    const stages = knownStages().filter(({ stage }) => compared.has(stage.name));
    return translate(translationJob(kernel(), recipe, data.host, stages), cuts());
  };
  const translation = lazy(() =>
    cachedDataAsync('plan', ['translation', ...inputs], translateAnew),
  );
  return { ...plan, translation };
}

/** JSON leaves out the recipe's launch function, which no plan calls, and would empty a guard. */
function keyOf(inputs: object): string {
  return JSON.stringify(inputs, (_, value: unknown) =>
    types.isRegExp(value) ? { pattern: value.source, flags: value.flags } : value,
  );
}

/** What a recipe says of its stand-in's stages does not hold for another module. */
function fitToModule(recipe: Recipe, { isStandIn, builds }: RecipeModule): Recipe {
  const withoutStages = { ...recipe, phases: undefined, tiles: undefined, stages: [] };
  if (builds) return { ...withoutStages, buffersOnly: true };
  if (recipe.buffersOnly !== 'unless-stand-in') return recipe;
  return isStandIn ? { ...recipe, buffersOnly: false } : withoutStages;
}

export async function findRecipeModule(recipe: Recipe, corpus?: string): Promise<RecipeModule> {
  const { module, standIn, entry, file } = recipe;
  const path = corpus ?? module ?? standIn;
  if (path === undefined) {
    throw badInput('no-module', 'the recipe names no module', {
      location: { file },
      hint: `Pass --corpus with the PTX file, folder or library that defines ${entry}.`,
    });
  }
  const found = await findEntrySource(path, entry);
  const isStandIn = path === standIn || (standIn !== undefined && isCopyOf(standIn, found));
  return { ...found, isStandIn };
}

/** A copy of the stand-in has its lines, whatever its path, encoding or line breaks. */
export function isCopyOf(standIn: string, source: EntrySource): boolean {
  if (!fs.existsSync(standIn)) return false;
  const normalised = (text: string): string => text.replace(/\r\n?/g, '\n').trimEnd();
  return normalised(decodePtx(readInput(standIn))) === normalised(source.text);
}
