import type { Command } from 'commander';
import { applyRecipe, type Step } from '../../oracle/apply-recipe.js';
import { SPLICED_FILE } from '../../oracle/check/sides.js';
import { writeOutputs } from '../../oracle/write-outputs.js';
import { findRecipe } from '../../recipes/bundled.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { unifiedDiff } from '../../splicer/unified-diff.js';
import { isZludaTurnedOff } from '../../splicer/zluda/find-compiler.js';
import { badInput, ExitStatus } from '../../support/errors.js';
import { addOptions, type SharedOptions } from '../options.js';
import { printJson } from '../terminal/json.js';
import { SKIPPED_MODULE_LINE } from '../terminal/module-lines.js';
import { withProgress } from '../terminal/progress.js';
import { formatInputs, formatPlan, formatTarget } from '../terminal/verdict.js';

interface StepOptions extends SharedOptions {
  readonly out?: string;
  readonly diff?: boolean;
  readonly dumps?: boolean;
  readonly buffersOnly?: boolean;
}

export function registerRecipeSteps(program: Command): void {
  const check = addStep(program, 'check', 'cut, build, and compare both sides bit for bit');
  addOptions(check, ['phase', 'launch', 'seed', 'data', 'numerics', 'backend', 'jobs'])
    .option('--dumps', "also write both sides' stages under --out")
    .option('--buffers-only', 'compare no stage; the verdict is partial');
  addOptions(check, ['maxInstructions', 'zluda']);
  const build = addStep(
    program,
    'build',
    'cut, and compile to bitcode and, with ZLUDA, module.hsaco',
  );
  addOptions(build, ['zluda']);
  addStep(program, 'cut', "replace the recipe's ranges by calls");
}

function addStep(program: Command, step: Step, description: string): Command {
  const command = program.command(step).description(description);
  return addOptions(command, ['recipe', 'target', 'corpus', 'lines', 'json'])
    .option('--out <dir>', 'write the results to <dir>/<target>/')
    .option('--diff', 'print the edit as a unified diff')
    .action((options: StepOptions) => runStep(step, options));
}

function checkUsage({ dumps, out, backend, diff, json, phase, buffersOnly }: StepOptions): void {
  const refuse = (message: string): never => {
    throw badInput('bad-option', message);
  };
  if (dumps && out === undefined) refuse('--dumps needs --out');
  if (diff && json) refuse('--diff and --json cannot share the output');
  if (phase && buffersOnly) refuse('--phase and --buffers-only contradict each other');
  if (backend === 'cuda') {
    refuse('--backend cuda cannot run Radeon code; it serves `run` and `dump --side reference`');
  }
}

function diffOf({ kernel, edits, source }: SplicePlan): string {
  return unifiedDiff(kernel.module.text, edits, { before: source.name, after: SPLICED_FILE });
}

async function runStep(step: Step, options: StepOptions): Promise<void> {
  checkUsage(options);
  const recipe = await findRecipe(options.recipe);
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
      onPlan: (plan) => {
        if (options.diff) process.stdout.write(diffOf(plan));
        print(formatPlan(plan));
      },
      onTarget: (report) => print(formatTarget(report)),
    });
  });
  if (options.out !== undefined) writeOutputs(options.out, outcome);

  const reports = outcome.targets.map(({ report }) => report);
  const failed = reports.some(({ check }) => check?.verdict === 'failed');
  const status = failed ? ExitStatus.failed : ExitStatus.done;
  process.exitCode = status;
  if (options.json) printJson({ status, reports });
  if (isQuiet) return;
  const declarations = step === 'cut' ? reports[0].cuts.map((cut) => cut.declaration) : [];
  const wantsModule = step !== 'cut' && !isZludaTurnedOff(options.zluda);
  const skipped = wantsModule && !reports[0].build?.module ? [SKIPPED_MODULE_LINE] : [];
  const written = options.out === undefined ? [] : [`wrote   ${options.out}`];
  for (const line of [...declarations, ...formatInputs(reports), ...skipped, ...written])
    console.log(line);
}
