import {
  compileNative,
  releaseFiles,
  type NativeModule,
  type ReleaseFiles,
} from '../splicer/native/build.js';
import { planSplice, type PlanOptions, type SplicePlan } from '../splicer/plan.js';
import type { Recipe } from '../splicer/recipe/recipe.js';
import { buildModule, type BuiltModule } from '../splicer/zluda/build-module.js';
import { findZludaCompiler, type ZludaCompiler } from '../splicer/zluda/find-compiler.js';
import { badInput } from '../support/errors.js';
import { requireLlvm } from '../support/llvm.js';
import { DEFAULT_TARGETS, parseTarget, type Target } from '../support/target.js';
import type { Backend } from './backends/backend.js';
import { checkOnRadeon, checkRadeonRequest } from './backends/zluda-check.js';
import {
  buildSides,
  checkTarget,
  profileFor,
  type CheckSetting,
  type RunOptions,
  type SideDumps,
} from './check/check.js';
import { inputsOf, type InputOptions } from './check/inputs.js';
import { withModuleSide, wasModuleChecked } from './check/module-side.js';
import type { StageSample } from './check/samples.js';
import { chooseStages, type StageOptions } from './check/stage-choice.js';
import { describePlan } from './describe-plan.js';
import type { TargetReport } from './report.js';
import { withRunner } from './run/runner.js';

/** Each step includes those before it. */
export type Step = 'cut' | 'build' | 'check';

export interface RecipeOptions extends PlanOptions, InputOptions, StageOptions, RunOptions {
  readonly targets?: readonly string[];
  readonly jobs?: number;
  /** `zluda` runs a check on a Radeon instead of the emulator. */
  readonly backend?: Backend;
  /** A ZLUDA compiler, its folder, or `none`. The default is SPLICE_ZLUDA, then PATH. */
  readonly zluda?: string;
  /** Keeps both sides' stages. */
  readonly dumps?: boolean;
  readonly onPlan?: (plan: SplicePlan) => void;
  readonly onTarget?: (report: TargetReport) => void;
}

export interface TargetOutcome {
  readonly report: TargetReport;
  readonly release?: ReleaseFiles;
  readonly module?: BuiltModule;
  readonly dumps?: SideDumps;
  /** Of the first stages that differ. */
  readonly samples?: readonly StageSample[];
}

export interface RecipeOutcome {
  readonly plan: SplicePlan;
  readonly targets: readonly TargetOutcome[];
}

export function targetsOf(recipe: Recipe, names: readonly string[] | undefined): Target[] {
  if (names?.length === 0) throw badInput('bad-option', 'the list of targets is empty');
  return [...new Set(names ?? recipe.targets ?? DEFAULT_TARGETS)].map(parseTarget);
}

/** Cuts, builds and checks, up to `step`. It writes no file, so an error cannot spoil earlier ones. */
export async function applyRecipe(
  recipe: Recipe,
  step: Step,
  options: RecipeOptions = {},
): Promise<RecipeOutcome> {
  const targets = targetsOf(recipe, options.targets);
  const plan = await planSplice(recipe, options);
  options.onPlan?.(plan);
  if (step === 'cut') {
    return { plan, targets: targets.map((target) => ({ report: describePlan(plan, target) })) };
  }
  const compiler = findZludaCompiler(options.zluda);
  if (step === 'check') return { plan, targets: await checkAll(plan, targets, compiler, options) };

  options.onProgress?.('building');
  const builds = startAll(targets, async (target) =>
    buildOutcome(plan, await compileNative(plan, target, 'release'), compiler),
  );
  const outcomes: TargetOutcome[] = [];
  for (const build of builds) {
    outcomes.push(await build);
    options.onTarget?.(outcomes[outcomes.length - 1].report);
  }
  return { plan, targets: outcomes };
}

function checkAll(
  plan: SplicePlan,
  targets: readonly Target[],
  compiler: ZludaCompiler | undefined,
  options: RecipeOptions,
): Promise<TargetOutcome[]> {
  // All that can be wrong with the request shows before the first compile.
  for (const target of targets) profileFor(plan, target, options.numerics);
  const onRadeon = options.backend === 'zluda';
  if (onRadeon) checkRadeonRequest(targets.length, options.numerics);
  const stages = chooseStages(plan, options);
  const inputs = inputsOf(plan, options);

  return withRunner(options.jobs, async (runner) => {
    const setting: CheckSetting = { plan, stages, runner, options };
    const builds = startAll(targets, async (target) => {
      const native = await compileNative(plan, target, 'release');
      const sides = await buildSides(setting, native);
      const outcome = await buildOutcome(plan, native, compiler);
      return { sides: await withModuleSide(plan, sides, outcome.module), outcome };
    });

    const outcomes: TargetOutcome[] = [];
    for (const [index, build] of builds.entries()) {
      options.onProgress?.(`${targets[index].name}: building`);
      const { sides, outcome } = await build;
      const keepStages = options.dumps ?? false;
      const checked = onRadeon
        ? await checkOnRadeon(setting, sides, inputs, keepStages, outcome.module?.bytes)
        : await checkTarget(setting, sides, inputs, keepStages);
      const moduleChecked = outcome.module && wasModuleChecked(checked.report);
      const report = { ...outcome.report, check: { ...checked.report, moduleChecked } };
      outcomes.push({ ...outcome, report, dumps: checked.dumps, samples: checked.samples });
      options.onTarget?.(report);
    }
    return outcomes;
  });
}

/** The compiles run side by side, and are awaited in order so that the first error is the same. */
function startAll<T>(
  targets: readonly Target[],
  work: (target: Target) => Promise<T>,
): Promise<T>[] {
  const started = targets.map(work);
  for (const promise of started) promise.catch(() => undefined);
  return started;
}

async function buildOutcome(
  plan: SplicePlan,
  native: NativeModule,
  compiler: ZludaCompiler | undefined,
): Promise<TargetOutcome> {
  const { target } = native;
  const release = await releaseFiles(plan, native);
  const module =
    compiler && (await buildModule({ plan, target, compiler, bitcode: release.bitcode }));
  const { version } = await requireLlvm();
  const build = {
    bitcode: release.bitcodeName,
    llvm: version,
    inlined: release.resources,
    module: module?.report,
  };
  return { report: { ...describePlan(plan, target), build }, release, module };
}
