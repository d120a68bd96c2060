import path from 'node:path';
import {
  applyRecipe,
  targetsOf,
  type RecipeOutcome,
  type Step,
} from '../../oracle/apply-recipe.js';
import { SPLICED_FILE } from '../../oracle/check/sides.js';
import { writeOutputs } from '../../oracle/write-outputs.js';
import { BUNDLED_RECIPES, findRecipe } from '../../recipes/bundled.js';
import { nativeFile } from '../../splicer/native/native-input.js';
import type { SplicePlan } from '../../splicer/plan.js';
import type { LoadedRecipe } from '../../splicer/recipe/recipe.js';
import { unifiedDiff } from '../../splicer/unified-diff.js';
import { isZludaTurnedOff } from '../../splicer/zluda/find-compiler.js';
import { badInput, SpliceError } from '../../support/errors.js';
import { formatCostTables } from '../costs/text.js';
import type { SharedOptions } from '../options.js';
import { formatDiagnostic } from '../terminal/diagnostic.js';
import { SKIPPED_MODULE_LINE } from '../terminal/module-lines.js';
import { withProgress } from '../terminal/progress.js';
import { formatInputs, formatPlans, formatTarget } from '../terminal/verdict.js';
import type { RecipeResult } from './result.js';
import { dealer, expandRecipe, type Shard } from './select.js';

export interface StepOptions extends Omit<SharedOptions, 'recipe'> {
  readonly recipe?: readonly string[];
  readonly bundled?: boolean;
  readonly shard?: Shard;
  readonly blocks?: number;
  readonly out?: string;
  readonly diff?: boolean;
  readonly costs?: boolean;
  readonly dumps?: boolean;
  readonly buffersOnly?: boolean;
  readonly onFile?: (file: string) => void;
}

/** One recipe's error does not keep the others from their verdicts. */
export async function runRecipes(step: Step, options: StepOptions): Promise<RecipeResult[]> {
  const bundled = options.bundled ? BUNDLED_RECIPES.map(({ name }) => name) : [];
  const asked = options.recipe ?? [];
  const names = [...new Set([...bundled, ...asked.flatMap(expandRecipe)])];
  // The layout of --out follows the command line, not how many recipes a folder holds today.
  const isSingle = !options.bundled && asked.length === 1 && names[0] === asked[0];
  const deal = dealer(options.shard);
  const files = new Map<string, string>();

  const results: RecipeResult[] = [];
  for (const name of names) {
    options.onFile?.(name);
    try {
      const recipe = await findRecipe(name);
      claimName(recipe, files);
      const target = deal(targetsOf(recipe, options.target)).map((dealt) => dealt.name);
      if (target.length === 0) continue;
      if (results.length > 0 && !options.json) console.log();
      const out =
        isSingle || options.out === undefined ? options.out : path.join(options.out, recipe.name);
      results.push({
        name: recipe.name,
        outcome: await runRecipe(recipe, step, { ...options, target, out }),
      });
    } catch (error) {
      if (!(error instanceof SpliceError)) throw error;
      console.error(formatDiagnostic(error.diagnostic, 'error'));
      results.push({ name, error });
    }
  }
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
  step: Step,
  options: StepOptions,
): Promise<RecipeOutcome> {
  const { includes } = recipe.native;
  const inputs = [
    ...targetsOf(recipe, options.target).map((target) => nativeFile(recipe, target)),
    ...(recipe.module === undefined ? [] : [recipe.module]),
    ...includes.map((folder) => path.join(folder, '*')),
  ];
  for (const file of inputs) options.onFile?.(file);

  // After `cut`, the diff alone is printed, so that it can be piped to `patch`.
  const isQuiet = options.json || (options.diff && step === 'cut');
  const outcome = await withProgress((progress) => {
    const print = (lines: readonly string[]): void => {
      if (!isQuiet) progress.print(lines);
    };
    return applyRecipe(recipe, step, {
      ...options,
      targets: options.target,
      stages: options.phase,
      onProgress: progress.show,
      onPlans: (plans) => {
        if (options.diff) process.stdout.write(diffOf(plans[0]));
        print(formatPlans(plans));
      },
      onTarget: (report) =>
        print([...formatTarget(report), ...(options.costs ? formatCostTables(report) : [])]),
    });
  });
  if (options.out !== undefined) writeOutputs(options.out, outcome);
  if (!isQuiet) for (const line of closingLines(outcome, step, options)) console.log(line);
  return outcome;
}

function diffOf({ recipe, edits, source }: SplicePlan): string {
  if (recipe.replacement)
    throw badInput(
      'bad-option',
      '--diff has nothing to show: a whole kernel is replaced, and the PTX stays as it is',
    );
  return unifiedDiff(source.text, edits, { before: source.name, after: SPLICED_FILE });
}

function closingLines({ targets }: RecipeOutcome, step: Step, options: StepOptions): string[] {
  const reports = targets.map(({ report }) => report);
  const declarations = step === 'cut' ? reports[0].cuts.map((cut) => cut.declaration) : [];
  const wantsModule = step !== 'cut' && !isZludaTurnedOff(options.zluda);
  const skipped = wantsModule && !reports[0].build?.module ? [SKIPPED_MODULE_LINE] : [];
  const written = options.out === undefined ? [] : [`wrote   ${options.out}`];
  return [...declarations, ...formatInputs(reports), ...skipped, ...written];
}
