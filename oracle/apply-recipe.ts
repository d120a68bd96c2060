import { isNativeOriginal, planOnNative } from '../splicer/native-original.js';
import { chosenPlans, planKernels, type PlanOptions, type SplicePlan } from '../splicer/plan.js';
import { kernelRecipes, type VariantOptions } from '../splicer/recipe/kernel-recipes.js';
import type { LoadedRecipe } from '../splicer/recipe/recipe.js';
import { badInput, headline, SpliceError } from '../support/errors.js';
import { inBackground } from '../support/promises.js';
import { DEFAULT_TARGETS, parseTarget, type Target } from '../support/target.js';
import type { Backend } from './backends/backend.js';
import { checkRadeonRequest, RadeonVenue } from './backends/radeon-venue.js';
import { checkSequence } from './check/check-sequence.js';
import { USUAL_DERIVED_BLOCKS } from './check/derived-inputs.js';
import { neededKernels, sequencesOf, type InputOptions } from './check/inputs.js';
import { KernelCheck, type Observations } from './check/kernel-check.js';
import type { RunOptions } from './check/kernel-runs.js';
import { buildSides, profileFor, type SideOptions } from './check/sides.js';
import { checkStageOptions } from './check/stage-choice.js';
import { emulators } from './check/venue.js';
import type { ZludaSideOptions } from './check/zluda-side.js';
import { withBaseline } from './costs/baselines.js';
import { withLastRun } from './costs/last-run.js';
import { reportCosts } from './costs/report-costs.js';
import { translatedBaseline, translatedRecipe } from './costs/translated-baseline.js';
import { describePlan } from './describe-plan.js';
import { makePorts } from './port/make-ports.js';
import type { Port, Shipment } from './port/port.js';
import type { TargetReport } from './report.js';
import { withRunner, type Runner } from './run/runner.js';
import { checkShardRequest } from './shards/block-shard.js';
import { verdictOf } from './verdict.js';

/** How far to take a recipe. Each includes those before it. */
export type Goal = 'cut' | 'build' | 'check';

export interface RecipeOptions
  extends PlanOptions, InputOptions, SideOptions, RunOptions, VariantOptions, ZludaSideOptions {
  readonly targets?: readonly string[];
  readonly jobs?: number;
  /** `zluda` runs a check on a Radeon instead of the emulator. */
  readonly backend?: Backend;
  /** Also checks and counts the translated port, as a baseline. */
  readonly againstTranslation?: boolean;
  /**
   * The folder that the caller will write to. The last run's counts are read from it. Without it, a
   * check translates no module around cuts.
   */
  readonly out?: string;
  readonly onPlans?: (plans: readonly SplicePlan[]) => void;
  readonly onTarget?: (report: TargetReport) => void;
}

/** Of one kernel on one target. */
export interface TargetOutcome
  extends
    Pick<Shipment, 'release' | 'module'>,
    Partial<Pick<Observations, 'dumps' | 'samples' | 'failedDerived'>> {
  readonly plan: SplicePlan;
  readonly report: TargetReport;
}

export interface RecipeOutcome {
  /** One for each kernel. */
  readonly plans: readonly SplicePlan[];
  /** By target, then by kernel. */
  readonly targets: readonly TargetOutcome[];
}

interface Planned {
  readonly recipe: LoadedRecipe;
  readonly targets: readonly Target[];
  /** With the kernels that only run ahead of the chosen ones in a sequence. */
  readonly allPlans: readonly SplicePlan[];
  readonly plans: readonly SplicePlan[];
}

export function targetsOf(recipe: LoadedRecipe, names: readonly string[] | undefined): Target[] {
  if (names?.length === 0) throw badInput('bad-option', 'the list of targets is empty');
  return [...new Set(names ?? recipe.targets ?? DEFAULT_TARGETS)].map(parseTarget);
}

/** Cuts, builds and checks, up to `goal`. It writes no file, so an error cannot spoil earlier ones. */
export async function applyRecipe(
  recipe: LoadedRecipe,
  goal: Goal,
  options: RecipeOptions = {},
): Promise<RecipeOutcome> {
  // The threads of a check load while this one plans and builds.
  return withRunner(goal === 'check' ? options.jobs : 1, async (runner) => {
    const planned = await planRecipe(recipe, goal, options);
    const { plans } = planned;
    if (goal === 'check') return { plans, targets: await checkAll(planned, runner, options) };
    if (goal === 'build') return { plans, targets: await buildAll(planned, options) };
    const targets = planned.targets.flatMap((target) =>
      plans.map((plan) => ({ plan, report: describePlan(plan, target) })),
    );
    return { plans, targets };
  });
}

async function planRecipe(
  recipe: LoadedRecipe,
  goal: Goal,
  options: RecipeOptions,
): Promise<Planned> {
  const targets = targetsOf(recipe, options.targets);
  const kernels = neededKernels(kernelRecipes(recipe, options), options, goal === 'check');
  const original = options.corpus ?? recipe.module;
  const allPlans =
    original !== undefined && isNativeOriginal(original)
      ? await planOnNative(original, kernels, targets)
      : await planKernels(kernels, options);
  const plans = chosenPlans(allPlans, options.entry);
  options.onPlans?.(plans);
  return { recipe, targets, allPlans, plans };
}

async function buildAll(planned: Planned, options: RecipeOptions): Promise<TargetOutcome[]> {
  options.onProgress?.('building');
  const outcomes: TargetOutcome[] = [];
  for (const { target, building } of startBuilds(planned, options, true, (port) => port.ship())) {
    for (const { port, built } of await building) {
      const outcome = outcomeOf(port.plan, target, built);
      options.onTarget?.(outcome.report);
      outcomes.push(outcome);
    }
  }
  return outcomes;
}

/** The steps of a check. */
async function checkAll(
  planned: Planned,
  runner: Runner,
  options: RecipeOptions,
): Promise<TargetOutcome[]> {
  const { allPlans, plans } = planned;
  // 1. All that can be wrong with the request shows before the first compile.
  checkRequest(planned, options);
  // A card cannot run a few blocks of a launch, and a variant's tolerance is for the user's data.
  const derives = options.derive !== false && options.backend !== 'zluda' && !options.variant;
  const holdsParts = options.backend !== 'zluda';
  const sequences = sequencesOf(allPlans, plans, options, { derives, holdsParts });
  if (derives) runner.laterBlocks = USUAL_DERIVED_BLOCKS;
  const translated = options.againstTranslation
    ? await checkTranslation(translatedRecipe(planned.recipe, sequences), runner, options)
    : undefined;

  // 2. The runner gets ready during the first target's build. Later ones are built while it runs.
  const builds = startBuilds(planned, options, options.out !== undefined, (port, target) =>
    buildSides(port, target, options),
  );
  await runner.expect(
    sequences.flat().map((input) => ({ ...input, statementCount: input.plan.statementCount })),
  );
  const outcomes: TargetOutcome[] = [];
  for (const { target, building } of builds) {
    options.onProgress?.(`${target.name}: building`);
    const shipments: Shipment[] = [];
    const checks: KernelCheck[] = [];
    for (const { port, built: kernel } of await building) {
      const shipment = await port.ship();
      const venue =
        options.backend === 'zluda'
          ? await RadeonVenue.open(kernel, sequences, shipment.module?.bytes)
          : emulators(kernel, runner);
      shipments.push(shipment);
      checks.push(new KernelCheck(kernel, venue, options));
    }

    // 3. Every side runs the recipe's launches, and is compared with the reference.
    for (const sequence of sequences) {
      const derivesNext = derives && sequence === sequences.at(-1);
      await checkSequence(checks, sequence, { target, runner, options }, derivesNext);
    }

    // 4. So do launches that are derived from those, to exercise what they leave out.
    if (derives) for (const check of checks) await check.checkDerived();

    // 5. What was seen becomes a verdict for each kernel.
    for (const [index, check] of checks.entries()) {
      const seen = check.observations(sequences, shipments[index].module !== undefined);
      const outcome = outcomeOf(plans[index], target, shipments[index], seen);
      const baseline = translatedBaseline(outcome.report, translated);
      const report = withLastRun(withBaseline(outcome.report, baseline), options.out);
      options.onTarget?.(report);
      outcomes.push({ ...outcome, report });
    }
  }
  return outcomes;
}

/** On the given launches and their buffers alone. A string says why it could not be checked. */
async function checkTranslation(
  recipe: LoadedRecipe,
  runner: Runner,
  asked: RecipeOptions,
): Promise<TargetReport[] | string> {
  const options = translatedOptions(asked);
  try {
    const outcomes = await checkAll(await planRecipe(recipe, 'check', options), runner, options);
    return outcomes.map(({ report }) => report);
  } catch (error) {
    if (!(error instanceof SpliceError)) throw error;
    return headline(error.diagnostic);
  }
}

function translatedOptions(options: RecipeOptions): RecipeOptions {
  const { targets, corpus, lines, entry, launch, seed, data, blocks, blockShard } = options;
  const { numerics, maxInstructions, onProgress } = options;
  return {
    ...{ targets, corpus, lines, entry, launch, seed, data, blocks, blockShard },
    numerics,
    maxInstructions,
    buffersOnly: true,
    derive: false,
    zluda: 'none',
    onProgress: (activity, steps) => onProgress?.(`translated port, ${activity}`, steps),
  };
}

function checkRequest({ targets, plans }: Planned, options: RecipeOptions): void {
  for (const target of targets) profileFor(plans[0], target, options.numerics);
  if (options.backend === 'zluda') checkRadeonRequest(targets.length, options.numerics);
  if (options.backend === 'zluda' && plans[0].source.builds) {
    throw badInput('bad-option', '--backend zluda needs an original with PTX');
  }
  checkShardRequest(options);
  checkStageOptions(plans, options);
}

/** The targets are built side by side, and each one's kernels in turn. */
function startBuilds<T>(
  { targets, plans }: Planned,
  { zluda }: RecipeOptions,
  keepsModule: boolean,
  build: (port: Port, target: Target) => Promise<T>,
): { target: Target; building: Promise<{ port: Port; built: T }[]> }[] {
  const buildTarget = async (target: Target): Promise<{ port: Port; built: T }[]> => {
    const results = [];
    for (const port of makePorts(plans, target, zluda, keepsModule)) {
      results.push({ port, built: await build(port, target) });
    }
    return results;
  };
  const builds = inBackground(targets.map(buildTarget));
  return targets.map((target, index) => ({ target, building: builds[index] }));
}

function outcomeOf(
  plan: SplicePlan,
  target: Target,
  { build, kernels, release, module }: Shipment,
  seen?: Observations,
): TargetOutcome {
  const costs = reportCosts(plan.recipe, target, kernels, seen?.executed);
  const built = { ...describePlan(plan, target), build, costs };
  const check = seen && { verdict: verdictOf({ ...built, check: seen.check }).word, ...seen.check };
  const report = withBaseline({ ...built, check }, seen?.baseline);
  const { dumps, samples, failedDerived } = seen ?? {};
  return { plan, report, release, module, dumps, samples, failedDerived };
}
