import { chosenPlans, planKernels, type PlanOptions, type SplicePlan } from '../splicer/plan.js';
import { kernelRecipes, type VariantOptions } from '../splicer/recipe/kernel-recipes.js';
import type { LoadedRecipe } from '../splicer/recipe/recipe.js';
import { findZludaCompiler, type ZludaCompiler } from '../splicer/zluda/find-compiler.js';
import { badInput } from '../support/errors.js';
import { inBackground } from '../support/promises.js';
import { DEFAULT_TARGETS, parseTarget, type Target } from '../support/target.js';
import type { Backend } from './backends/backend.js';
import { checkOnRadeon, checkRadeonRequest } from './backends/zluda-check.js';
import { TargetBuilder, type Built, type CheckOptions } from './build-target.js';
import { checkTarget } from './check/check.js';
import { neededKernels, sequencesOf, type InputOptions } from './check/inputs.js';
import { KernelCheck, type SideDumps } from './check/kernel-check.js';
import { wasModuleChecked } from './check/module-side.js';
import type { StageSample } from './check/samples.js';
import { profileFor } from './check/sides.js';
import { checkStageOptions } from './check/stage-choice.js';
import { reportCosts } from './costs/report-costs.js';
import { describePlan } from './describe-plan.js';
import type { TargetReport } from './report.js';
import { withRunner, type Runner } from './run/runner.js';

/** Each step includes those before it. */
export type Step = 'cut' | 'build' | 'check';

export interface RecipeOptions extends PlanOptions, InputOptions, CheckOptions, VariantOptions {
  readonly targets?: readonly string[];
  readonly jobs?: number;
  /** `zluda` runs a check on a Radeon instead of the emulator. */
  readonly backend?: Backend;
  /** A ZLUDA compiler, its folder, or `none`. The default is SPLICE_ZLUDA, then PATH. */
  readonly zluda?: string;
  readonly onPlans?: (plans: readonly SplicePlan[]) => void;
  readonly onTarget?: (report: TargetReport) => void;
}

/** Of one kernel on one target. */
export interface TargetOutcome extends Built {
  readonly dumps?: SideDumps;
  /** Of the first stages that differ. */
  readonly samples?: readonly StageSample[];
}

export interface RecipeOutcome {
  /** One for each kernel. */
  readonly plans: readonly SplicePlan[];
  /** By target, then by kernel. */
  readonly targets: readonly TargetOutcome[];
}

interface Planned {
  readonly targets: readonly Target[];
  /** With the kernels that only run ahead of the chosen ones in a sequence. */
  readonly allPlans: readonly SplicePlan[];
  readonly plans: readonly SplicePlan[];
}

export function targetsOf(recipe: LoadedRecipe, names: readonly string[] | undefined): Target[] {
  if (names?.length === 0) throw badInput('bad-option', 'the list of targets is empty');
  return [...new Set(names ?? recipe.targets ?? DEFAULT_TARGETS)].map(parseTarget);
}

/** Cuts, builds and checks, up to `step`. It writes no file, so an error cannot spoil earlier ones. */
export async function applyRecipe(
  recipe: LoadedRecipe,
  step: Step,
  options: RecipeOptions = {},
): Promise<RecipeOutcome> {
  if (step === 'check') {
    // The threads load while this one plans and builds.
    return withRunner(options.jobs, (runner) => checkRecipe(recipe, runner, options));
  }
  const { targets, plans } = await planRecipe(recipe, step, options);
  if (step === 'cut') {
    const planned = targets.flatMap((target) =>
      plans.map((plan) => ({ plan, report: describePlan(plan, target) })),
    );
    return { plans, targets: planned };
  }
  const compiler = compilerFor(recipe, options);
  options.onProgress?.('building');
  const outcomes: TargetOutcome[] = [];
  for (const building of buildAll(plans, targets, compiler, (builder, plan) =>
    builder.build(plan),
  )) {
    for (const built of await building) {
      outcomes.push(built);
      options.onTarget?.(built.report);
    }
  }
  return { plans, targets: outcomes };
}

async function planRecipe(
  recipe: LoadedRecipe,
  step: Step,
  options: RecipeOptions,
): Promise<Planned> {
  const targets = targetsOf(recipe, options.targets);
  const kernels = neededKernels(kernelRecipes(recipe, options), options, step === 'check');
  const allPlans = await planKernels(kernels, options);
  const plans = chosenPlans(allPlans, options.entry);
  options.onPlans?.(plans);
  return { targets, allPlans, plans };
}

function compilerFor(recipe: LoadedRecipe, options: RecipeOptions): ZludaCompiler | undefined {
  return 'kernels' in recipe ? undefined : findZludaCompiler(options.zluda);
}

async function checkRecipe(
  recipe: LoadedRecipe,
  runner: Runner,
  options: RecipeOptions,
): Promise<RecipeOutcome> {
  const { targets, allPlans, plans } = await planRecipe(recipe, 'check', options);
  const compiler = compilerFor(recipe, options);
  // All that can be wrong with the request shows before the first compile.
  for (const target of targets) profileFor(plans[0], target, options.numerics);
  const onRadeon = options.backend === 'zluda';
  if (onRadeon) checkRadeonRequest(targets.length, options.numerics);
  checkStageOptions(plans, options);
  const sequences = sequencesOf(allPlans, plans, options);

  const builds = buildAll(plans, targets, compiler, (builder, plan) =>
    builder.buildForCheck(plan, options),
  );
  const outcomes: TargetOutcome[] = [];
  for (const [index, building] of builds.entries()) {
    options.onProgress?.(`${targets[index].name}: building`);
    const kernels = await building;
    const setting = { target: targets[index], runner, options };
    const checks = onRadeon
      ? await checkOnRadeon(kernels, sequences, setting)
      : await checkTarget(
          kernels.map(({ sides }) => new KernelCheck(sides, runner, options)),
          sequences,
          setting,
        );
    for (const [kernel, { built }] of kernels.entries()) {
      const { report: check, dumps, samples, counted } = checks[kernel];
      const moduleChecked = built.module && wasModuleChecked(built.plan, check);
      const costs =
        built.kernels && reportCosts(built.plan.recipe, targets[index], built.kernels, counted);
      const report = { ...built.report, costs, check: { ...check, moduleChecked } };
      outcomes.push({ ...built, report, dumps, samples });
      options.onTarget?.(report);
    }
  }
  return { plans, targets: outcomes };
}

/** The targets are built side by side, and each one's kernels in turn. */
function buildAll<T>(
  plans: readonly SplicePlan[],
  targets: readonly Target[],
  compiler: ZludaCompiler | undefined,
  build: (builder: TargetBuilder, plan: SplicePlan) => Promise<T>,
): readonly Promise<T[]>[] {
  const buildTarget = async (target: Target): Promise<T[]> => {
    const builder = new TargetBuilder(target, compiler);
    const results: T[] = [];
    for (const plan of plans) results.push(await build(builder, plan));
    return results;
  };
  return inBackground(targets.map(buildTarget));
}
