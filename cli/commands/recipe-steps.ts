import { InvalidArgumentError, Option, type Command } from 'commander';
import type { Goal } from '../../oracle/apply-recipe.js';
import type { Shard } from '../../oracle/shards/shard-report.js';
import { badInput } from '../../support/errors.js';
import { writeOutput } from '../../support/files.js';
import { githubAnnotations } from '../gate/annotations.js';
import { reportsOf, statusOf, type RecipeResult } from '../gate/result.js';
import { runRecipes, type GoalOptions } from '../gate/run-recipes.js';
import { runOnEverySave } from '../gate/watch.js';
import { reportPage } from '../html/page.js';
import { addOptions, COSTS_OPTION, integerParser } from '../options.js';
import { printJson } from '../terminal/json.js';

export interface GateOptions extends GoalOptions {
  readonly junit?: string;
  readonly report?: string;
  readonly watch?: boolean;
}

const CHECK_EXAMPLES = `
Examples:
  splice check --recipe my-port/recipe.ts --watch --target gfx1100
  splice check --recipe my-port/recipe.ts --report report.html
  splice check --recipe pwin-dec0 --variant f32-accumulators --tolerance psnr=50
  splice check --recipe ports --seed 1-4 --shard 1/3 --junit results.xml`;

export function registerRecipeSteps(program: Command): void {
  const check = addGoal(program, 'check', 'cut, build, and compare both sides bit for bit');
  const shardBy = new Option(
    '--shard-by <what>',
    "share out recipes and targets (default), or each launch's blocks for `splice join`",
  ).choices(['targets', 'blocks']);
  addCheckOptions(addOptions(check, ['phase', 'launch', 'backend', 'tolerance']))
    .option('--shard <i/n>', 'only part i of n of the work', parseShard)
    .addOption(shardBy)
    .option('--against-translation', "also show the translated port's counts")
    .option('--watch', 'check again after every save')
    .addHelpText('after', CHECK_EXAMPLES);
  const description = 'cut, and compile to bitcode and, with ZLUDA, module.hsaco';
  addOptions(addGoal(program, 'build', description), ['zluda']).option(...COSTS_OPTION);
  addGoal(program, 'cut', "replace the recipe's ranges by calls");
}

/** Those that `check` and `port` both take. */
export function addCheckOptions(command: Command): Command {
  const blocks = new Option(
    '--blocks <n>',
    'run only a sample of n blocks; the verdict is partial',
  );
  return addOptions(command, [
    'seed',
    'data',
    'numerics',
    'jobs',
    'maxInstructions',
    'zluda',
    'zludaSeconds',
  ])
    .addOption(blocks.argParser(integerParser(1, 2 ** 31)).conflicts('dumps'))
    .option('--dumps', "also write both sides' stages under --out")
    .option('--buffers-only', 'compare no stage; the verdict is partial')
    .option('--no-derive', 'run only the given launches; the verdict is partial')
    .option('--coverage', 'list the derived launches, and the edge cases that none of them met')
    .option(...COSTS_OPTION)
    .option('--report <file>', 'write an HTML page that shows each mismatch')
    .option('--junit <file>', 'write the verdicts as JUnit XML');
}

function addGoal(program: Command, goal: Goal, description: string): Command {
  const command = program
    .command(goal)
    .description(description)
    .option('--recipe <names...>', 'bundled recipes, .ts files, or folders that hold them')
    .option('--bundled', 'every bundled recipe');
  return addOptions(command, ['target', 'corpus', 'lines', 'entry', 'variant', 'json'])
    .option('--out <dir>', 'write the results to <dir>/<target>/')
    .option('--diff', 'print the edit as a unified diff')
    .action(async (options: GateOptions) => {
      checkUsage(options);
      if (options.watch) await runOnEverySave((onFile) => runGoal(goal, { ...options, onFile }));
      else await runGoal(goal, options);
    });
}

function parseShard(text: string): Shard {
  const [index, count] = /^(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError('Give a part from 1 and the number of parts, such as 2/4.');
}

export function checkUsage(options: GateOptions): void {
  const { recipe, bundled, dumps, out, backend, diff, json, phase, buffersOnly } = options;
  const refuse = (message: string): never => {
    throw badInput('bad-option', message);
  };
  if (!recipe && !bundled)
    refuse('name a recipe with --recipe; `splice recipes` lists the bundled');
  if (dumps && out === undefined) refuse('--dumps needs --out');
  if (options.shardBy && !options.shard) refuse('--shard-by needs --shard');
  if (options.shardBy === 'blocks' && out === undefined)
    refuse('--shard-by blocks needs --out, whose folders `splice join` reads');
  if (diff && json) refuse('--diff and --json cannot share the output');
  if (phase && buffersOnly) refuse('--phase and --buffers-only contradict each other');
  if (backend === 'cuda') {
    refuse('--backend cuda cannot run Radeon code; it serves `run` and `dump --side reference`');
  }
}

async function runGoal(goal: Goal, options: GateOptions): Promise<void> {
  await finishGate(await runRecipes(goal, options), options);
}

/** Writes the reports, and sets the exit status. */
export async function finishGate(
  results: readonly RecipeResult[],
  options: GateOptions,
): Promise<void> {
  const status = statusOf(results);
  await writeReports(results, options);
  // After the last wait, when no timer of a recipe's can change it any more.
  process.exitCode = status;

  const errors = results.flatMap(({ name, error }) =>
    error ? { recipe: name, ...error.diagnostic } : [],
  );
  if (options.json) printJson({ status, reports: reportsOf(results), errors });
  else if (results.length === 0) console.log('this shard has nothing to check');
}

async function writeReports(results: readonly RecipeResult[], options: GateOptions): Promise<void> {
  if (process.env.GITHUB_ACTIONS === 'true') {
    for (const annotation of githubAnnotations(results)) console.error(annotation);
  }
  if (options.report !== undefined) writeOutput(options.report, reportPage(results));
  if (options.junit !== undefined) {
    const { junitXml } = await import('../gate/junit.js');
    writeOutput(options.junit, junitXml(results));
  }
}
