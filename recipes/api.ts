import path from 'node:path';
import { applyRecipe, type RecipeOptions, type Goal } from '../oracle/apply-recipe.js';
import type { TargetReport } from '../oracle/report.js';
import { markUnfinished } from '../oracle/unfinished.js';
import { verdictOf, worstStatus } from '../oracle/verdict.js';
import { writeOutputs } from '../oracle/write-outputs.js';
import { resolveRecipe } from '../splicer/recipe/load.js';
import type { AnyRecipeDefinition } from '../splicer/recipe/recipe.js';
import type { ExitStatus } from '../support/errors.js';
import { findRecipe, RECIPE_GROUPS } from './bundled.js';

/** A bundled name, the path of a recipe file, or a definition. */
export type RecipeLike = string | AnyRecipeDefinition;

type PublicOption =
  | 'targets'
  | 'corpus'
  | 'entry'
  | 'variant'
  | 'tolerance'
  | 'launch'
  | 'seed'
  | 'data'
  | 'stages'
  | 'buffersOnly'
  | 'blocks'
  | 'derive'
  | 'againstTranslation'
  | 'numerics'
  | 'maxInstructions'
  | 'jobs'
  | 'zluda'
  | 'zludaSeconds';

export interface SpliceOptions extends Pick<RecipeOptions, PublicOption> {
  /** Also writes the files of `--out`. */
  readonly out?: string;
  /** The folder that a definition's paths are relative to. The default is the working folder. */
  readonly folder?: string;
}

export interface SpliceResult {
  /** Where kernels are overridden, this is the module as it was. */
  readonly splicedPtx: string;
  /** One for each target and kernel. */
  readonly reports: readonly TargetReport[];
}

export interface CheckResult extends SpliceResult {
  /** The exit status that the command would give: 0, 1, or 4 for inconclusive. */
  readonly status: ExitStatus;
  /** On every target, and not inconclusive. `check.partial` says what the user chose to leave out. */
  readonly bitExact: boolean;
  /** No budget of the recipe fails the gate. A report's `costs` has each of them. */
  readonly withinBudgets: boolean;
}

async function run(goal: Goal, like: RecipeLike, options: SpliceOptions): Promise<SpliceResult> {
  const group = typeof like === 'string' ? RECIPE_GROUPS.get(like) : undefined;
  if (!group) return runOne(goal, like, options);
  const results: SpliceResult[] = [];
  for (const name of group) {
    const out = options.out && path.join(options.out, name);
    results.push(await runOne(goal, name, { ...options, out }));
  }
  return { ...results[0], reports: results.flatMap(({ reports }) => reports) };
}

async function runOne(goal: Goal, like: RecipeLike, options: SpliceOptions): Promise<SpliceResult> {
  if (options.out !== undefined) markUnfinished(options.out, options);
  const recipe =
    typeof like === 'string'
      ? await findRecipe(like)
      : resolveRecipe(like, path.resolve(options.folder ?? '.', '(recipe)'));
  const outcome = await applyRecipe(recipe, goal, options);
  if (options.out !== undefined) writeOutputs(options.out, outcome);
  const reports = outcome.targets.map(({ report }) => report);
  return { splicedPtx: outcome.plans[0].splicedPtx, reports };
}

export function cut(recipe: RecipeLike, options: SpliceOptions = {}): Promise<SpliceResult> {
  return run('cut', recipe, options);
}

export function build(recipe: RecipeLike, options: SpliceOptions = {}): Promise<SpliceResult> {
  return run('build', recipe, options);
}

/** A mismatch is a result. If there can be no verdict, this throws a `SpliceError`. */
export async function check(recipe: RecipeLike, options: SpliceOptions = {}): Promise<CheckResult> {
  const result = await run('check', recipe, options);
  const verdicts = result.reports.map((report) => verdictOf(report));
  const bitExact = verdicts.every(({ word }) => word === 'bit-exact');
  const withinBudgets = verdicts.every((verdict) => verdict.withinBudgets);
  const status = worstStatus(verdicts.map((verdict) => verdict.status));
  return { ...result, status, bitExact, withinBudgets };
}
