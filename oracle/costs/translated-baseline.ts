/** The translated port of what a recipe replaces, as a baseline for the user's own. */
import { TRANSLATED_FILE } from '../../splicer/recipe/native.js';
import type { DataSet, LoadedRecipe } from '../../splicer/recipe/recipe.js';
import type { Sequence } from '../check/inputs.js';
import type { TargetReport } from '../report.js';
import { verdictOf } from '../verdict.js';
import { baselineFrom } from './baselines.js';
import type { Baseline } from './cost-report.js';

/** The same ranges or kernels, without all that the recipe says of its own source. */
export function translatedRecipe(
  recipe: LoadedRecipe,
  sequences: readonly Sequence[],
): LoadedRecipe {
  const [width, ...otherWidths] = new Set(sequences.flat().map(({ launch }) => launch.block[0]));
  const blockWidth = otherWidths.length === 0 ? width : undefined;
  const native = {
    source: TRANSLATED_FILE,
    translate: true,
    blockWidth,
    includes: [],
    defines: {},
  };
  // Without derived launches the fallback sets would run too, though the port's check may not run them.
  const hasRun = (set: DataSet): boolean => sequences.some(([{ data }]) => data === set);
  const common = { native, budgets: {}, fallbackDataSets: recipe.fallbackDataSets.filter(hasRun) };
  if (!('kernels' in recipe)) return { ...recipe, ...common };
  const usual = {
    defines: {},
    budgets: {},
    waveSize: 32,
    workgroupMode: 'cu',
    blockOrder: 'same',
  } as const;
  return {
    ...recipe,
    ...common,
    kernels: recipe.kernels.map((kernel) => ({ ...kernel, ...usual })),
  };
}

/** @param translated The reports of its check, or why there are none, if it was asked for. */
export function translatedBaseline(
  report: TargetReport,
  translated: readonly TargetReport[] | string | undefined,
): Baseline | undefined {
  const of = 'translation';
  if (translated === undefined) return undefined;
  if (typeof translated === 'string') return { of, unavailable: translated };
  const other = translated.find(
    ({ target, entry }) => target === report.target && entry === report.entry,
  );
  if (!other) throw new Error('the translated recipe lacks a kernel or target');
  const { word, problems } = verdictOf(other);
  if (word !== 'failed') return baselineFrom(of, report, other);
  return { of, unavailable: `it fails its check: ${problems[0].message.split('\n')[0]}` };
}
