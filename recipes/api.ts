import path from 'node:path';
import { applyRecipe, type RecipeOptions, type Step } from '../oracle/apply-recipe.js';
import type { TargetReport } from '../oracle/report.js';
import { writeOutputs } from '../oracle/write-outputs.js';
import { resolveRecipe } from '../splicer/recipe/load.js';
import type { RecipeDefinition } from '../splicer/recipe/recipe.js';
import { findRecipe } from './bundled.js';

/** A bundled name, the path of a recipe file, or a definition. */
export type RecipeLike = string | RecipeDefinition;

type PublicOption =
  | 'targets'
  | 'corpus'
  | 'launch'
  | 'seed'
  | 'data'
  | 'stages'
  | 'buffersOnly'
  | 'blocks'
  | 'numerics'
  | 'maxInstructions'
  | 'jobs'
  | 'zluda';

export interface SpliceOptions extends Pick<RecipeOptions, PublicOption> {
  /** Also writes the files of `--out`. */
  readonly out?: string;
  /** The folder that a definition's paths are relative to. The default is the working folder. */
  readonly folder?: string;
}

export interface SpliceResult {
  readonly splicedPtx: string;
  /** One for each target. */
  readonly reports: readonly TargetReport[];
}

export interface CheckResult extends SpliceResult {
  /** On every target. A report's `check.partial` says what the options left out. */
  readonly bitExact: boolean;
}

async function run(step: Step, like: RecipeLike, options: SpliceOptions): Promise<SpliceResult> {
  const recipe =
    typeof like === 'string'
      ? await findRecipe(like)
      : resolveRecipe(like, path.resolve(options.folder ?? '.', '(recipe)'));
  const outcome = await applyRecipe(recipe, step, options);
  if (options.out !== undefined) writeOutputs(options.out, outcome);
  const reports = outcome.targets.map(({ report }) => report);
  return { splicedPtx: outcome.plan.splicedPtx, reports };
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
  const bitExact = result.reports.every((report) => report.check?.verdict === 'bit-exact');
  return { ...result, bitExact };
}
