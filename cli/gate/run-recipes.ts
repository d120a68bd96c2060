import path from 'node:path';
import {
  applyRecipe,
  targetsOf,
  type RecipeOutcome,
  type Goal,
} from '../../oracle/apply-recipe.js';
import { hasSeveralKernels, homeOf } from '../../oracle/report.js';
import type { Shard } from '../../oracle/shards/shard-report.js';
import { markShardFinished, markShardUnfinished, markUnfinished } from '../../oracle/unfinished.js';
import { FAILED_LAUNCH_FOLDER, writeOutputs } from '../../oracle/write-outputs.js';
import { BUNDLED_RECIPES, findRecipe } from '../../recipes/bundled.js';
import { nativeFile } from '../../splicer/native/native-input.js';
import { SPLICED_FILE, type SplicePlan } from '../../splicer/plan.js';
import type { LoadedRecipe } from '../../splicer/recipe/recipe.js';
import { unifiedDiff } from '../../splicer/unified-diff.js';
import { asSpliceError, badInput } from '../../support/errors.js';
import { formatCommand } from '../../support/install.js';
import { formatCostTables } from '../costs/text.js';
import type { SharedOptions } from '../options.js';
import { formatCoverageTables } from '../terminal/coverage.js';
import { formatDiagnostic, indent } from '../terminal/diagnostic.js';
import { formatSkippedModules } from '../terminal/module-lines.js';
import { withProgress } from '../terminal/progress.js';
import { formatInputs, formatPlans, formatTarget } from '../terminal/verdict.js';
import type { RecipeResult } from './result.js';
import { dealer, expandRecipe } from './select.js';

export interface GoalOptions extends Omit<SharedOptions, 'recipe'> {
  readonly recipe?: readonly string[];
  readonly bundled?: boolean;
  readonly shard?: Shard;
  readonly shardBy?: 'targets' | 'blocks';
  readonly blocks?: number;
  readonly out?: string;
  readonly diff?: boolean;
  readonly costs?: boolean;
  readonly againstTranslation?: boolean;
  readonly coverage?: boolean;
  readonly derive?: boolean;
  readonly dumps?: boolean;
  readonly buffersOnly?: boolean;
  readonly onFile?: (file: string) => void;
}

/** One recipe's error does not keep the others from their verdicts. */
export async function runRecipes(goal: Goal, options: GoalOptions): Promise<RecipeResult[]> {
  const bundled = options.bundled ? BUNDLED_RECIPES.map(({ name }) => name) : [];
  const asked = options.recipe ?? [];
  const names = [...new Set([...bundled, ...asked.flatMap(expandRecipe)])];
  // The layout of --out follows the command line, not how many recipes a folder holds today.
  const isSingle = !options.bundled && asked.length === 1 && names[0] === asked[0];
  const deal = dealer(options.shardBy === 'blocks' ? undefined : options.shard);
  const files = new Map<string, string>();

  const shardOut = options.shardBy === 'blocks' ? options.out : undefined;
  if (shardOut !== undefined) markShardUnfinished(shardOut);

  const results: RecipeResult[] = [];
  for (const name of names) {
    options.onFile?.(name);
    try {
      const recipe = await findRecipe(name).catch((error: unknown) => {
        // Without its name, any build of a recipe that has not run may be this one's.
        const scope = { targets: options.target, except: [...files.keys()] };
        if (options.out !== undefined) markUnfinished(options.out, scope);
        throw error;
      });
      claimName(recipe, files);
      const target = deal(targetsOf(recipe, options.target)).map((dealt) => dealt.name);
      if (target.length === 0) continue;
      if (results.length > 0 && !options.json) console.log();
      const out =
        isSingle || options.out === undefined ? options.out : path.join(options.out, recipe.name);
      if (out !== undefined) markUnfinished(out, { targets: target, entry: options.entry });
      results.push({
        name: recipe.name,
        outcome: await runRecipe(recipe, goal, { ...options, target, out }),
      });
    } catch (thrown) {
      const error = asSpliceError(thrown);
      console.error(formatDiagnostic(error.diagnostic, 'error'));
      results.push({ name, error });
    }
  }
  if (shardOut !== undefined && results.every(({ error }) => !error)) markShardFinished(shardOut);
  return results;
}

/** Reports and output folders go by name. */
function claimName({ name, file }: LoadedRecipe, files: Map<string, string>): void {
  const other = files.get(name);
  if (other !== undefined) {
    throw badInput('bad-recipe', `${other} has the name ${name} too`, { location: { file } });
  }
  files.set(name, file);
}

async function runRecipe(
  recipe: LoadedRecipe,
  goal: Goal,
  options: GoalOptions,
): Promise<RecipeOutcome> {
  const { includes } = recipe.native;
  const inputs = [
    ...targetsOf(recipe, options.target).map((target) => nativeFile(recipe, target)),
    ...(recipe.module === undefined ? [] : [recipe.module]),
    ...includes.map((folder) => path.join(folder, '*')),
  ];
  for (const file of inputs) options.onFile?.(file);

  // After `cut`, the diff alone is printed, so that it can be piped to `patch`.
  const isQuiet = options.json || (options.diff && goal === 'cut');
  const outcome = await withProgress((progress) => {
    const print = (lines: readonly string[]): void => {
      if (!isQuiet) progress.print(lines);
    };
    return applyRecipe(recipe, goal, {
      ...options,
      targets: options.target,
      stages: options.phase,
      blockShard: options.shardBy === 'blocks' ? options.shard : undefined,
      onProgress: progress.show,
      onPlans: (plans) => {
        if (options.diff) process.stdout.write(diffOf(plans[0]));
        print(formatPlans(plans));
      },
      onTarget: (report) =>
        print([
          ...formatTarget(report),
          ...(options.coverage && report.check
            ? formatCoverageTables(report.check).map(indent)
            : []),
          ...(options.costs ? formatCostTables(report) : []),
        ]),
    });
  });
  if (options.out !== undefined) writeOutputs(options.out, outcome);
  if (!isQuiet) for (const line of closingLines(outcome, goal, options)) console.log(line);
  return outcome;
}

function diffOf({ edits, source }: SplicePlan): string {
  if (edits.length === 0)
    throw badInput(
      'bad-option',
      '--diff has nothing to show: a whole kernel is replaced, and the PTX stays as it is',
    );
  return unifiedDiff(source.text, edits, { before: source.name, after: SPLICED_FILE });
}

function closingLines({ targets }: RecipeOutcome, goal: Goal, options: GoalOptions): string[] {
  const reports = targets.map(({ report }) => report);
  const declarations = goal === 'cut' ? reports[0].cuts.map((cut) => cut.declaration) : [];
  const written = options.out === undefined ? [] : [`wrote   ${options.out}`];
  return [
    ...declarations,
    ...formatInputs(reports),
    ...formatSkippedModules(reports),
    ...written,
    ...replayLines(targets, options.out),
  ];
}

function replayLines(targets: RecipeOutcome['targets'], out: string | undefined): string[] {
  const failed = targets.filter(({ failedDerived }) => failedDerived);
  if (failed.length === 0) return [];
  if (out === undefined)
    return ['With --out, the derived launch that failed is written as a launch folder.'];
  return failed.map(({ report }) => {
    const folder = path.join(homeOf(out, report), FAILED_LAUNCH_FOLDER);
    const entry = hasSeveralKernels(report) ? ` --entry ${report.entry}` : '';
    return `replay  with --target ${report.target}${entry} --launch ${formatCommand([folder])}`;
  });
}
