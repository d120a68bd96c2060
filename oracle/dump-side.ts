import { parsePtx } from '../ptx/syntax/parse.js';
import { chosenPlans, planKernels, type PlanOptions, type SplicePlan } from '../splicer/plan.js';
import { kernelRecipes, type VariantOptions } from '../splicer/recipe/kernel-recipes.js';
import type { LoadedRecipe } from '../splicer/recipe/recipe.js';
import { badInput, SpliceError, type Diagnostic } from '../support/errors.js';
import type { Target } from '../support/target.js';
import { targetsOf } from './apply-recipe.js';
import type { Backend } from './backends/backend.js';
import { stagesOnCard } from './backends/card-stages.js';
import { checkRadeonRequest, RadeonVenue } from './backends/radeon-venue.js';
import { dumpOf } from './check/dump-of.js';
import { applyWaivers, inOriginalLines, rejectedTapProblem } from './check/findings.js';
import { neededKernels, sequencesOf, type Input, type InputOptions } from './check/inputs.js';
import { KernelRuns, runOriginal, type RunOptions } from './check/kernel-runs.js';
import { buildSides, referenceAlone, tappedReferencePtx, type KernelSides } from './check/sides.js';
import { chooseStages, type StageOptions } from './check/stage-choice.js';
import { emulators } from './check/venue.js';
import type { Dump } from './dumps/dump-folder.js';
import { makePorts } from './port/make-ports.js';
import { withRunner, type Runner } from './run/runner.js';
import { runSequence } from './run/sequence.js';

export interface DumpOptions
  extends
    PlanOptions,
    Omit<InputOptions, 'blocks'>,
    Pick<StageOptions, 'stages'>,
    Pick<VariantOptions, 'variant'>,
    RunOptions {
  readonly side: 'reference' | 'native';
  /** The default is the recipe's first. */
  readonly target?: string;
  readonly backend?: Backend;
  readonly jobs?: number;
}

export interface SideDump {
  readonly dump: Dump;
  /** Races and the like, which make the dump one of several that a card could give. */
  readonly problems: readonly Diagnostic[];
}

/** Runs one side of a recipe's kernel on its first launch, and returns every stage. */
export async function dumpSide(recipe: LoadedRecipe, options: DumpOptions): Promise<SideDump> {
  const { side, backend = 'cpu' } = options;
  if (backend === 'cuda' && side === 'native') {
    throw badInput('bad-option', 'the native side is Radeon code, which --backend cuda cannot run');
  }
  if (backend === 'zluda') checkRadeonRequest(options.target ? 1 : 0, options.numerics);
  const [target] = targetsOf(recipe, options.target === undefined ? undefined : [options.target]);
  const recipes = kernelRecipes({ ...recipe, buffersOnly: false }, options);
  const plans = await planKernels(neededKernels(recipes, options, true), options);
  const chosen = chosenPlans(plans, options.entry);
  const [plan] = chosen;
  if (chosen.length > 1)
    throw badInput('bad-option', 'a dump is of one kernel: name it with --entry');

  return withRunner(options.jobs, async (runner) => {
    const input = await firstLaunchOf(plan, plans, target, runner, options);
    if (backend === 'cuda') return { dump: await dumpOnCard(plan, input, options), problems: [] };

    const kernel = await sidesToDump(plan, target, options);
    const venue =
      backend === 'zluda' ? await RadeonVenue.open(kernel, []) : emulators(kernel, runner);
    const runs = new KernelRuns(kernel, venue, { ...options, dumps: true });
    const { sides, stop } = await runs.run(input);
    if (stop) throw new SpliceError(stop.status, inOriginalLines(plan, stop.diagnostic));

    const { findings, rejectedTap, stages: blocks } = sides[sides.length - 1];
    const problems: Diagnostic[] = applyWaivers(plan, findings, sides[0].findings).failing;
    if (rejectedTap) problems.push(rejectedTapProblem(kernel, rejectedTap));
    const origin = { side, numerics: venue.numerics() };
    return { dump: dumpOf(kernel.stages, input, origin, blocks), problems };
  });
}

async function dumpOnCard(plan: SplicePlan, input: Input, options: DumpOptions): Promise<Dump> {
  const stages = chooseStages(plan, options);
  const tapped = parsePtx(tappedReferencePtx(plan, stages.sources), plan.source.file);
  const { card, blocks } = await stagesOnCard(tapped, stages, input.launch);
  return dumpOf(stages, input, { side: 'reference', numerics: card.name }, blocks);
}

/** The reference always runs, since only it can tell how many instances a stage has. */
async function sidesToDump(
  plan: SplicePlan,
  target: Target,
  options: DumpOptions,
): Promise<KernelSides> {
  const stages = chooseStages(plan, options);
  if (options.side === 'reference') return referenceAlone(plan, target, stages, options.numerics);
  const names = stages.compared.map(({ name }) => name);
  const [port] = makePorts([plan], target, 'none');
  const kernel = await buildSides(port, target, { ...options, stages: names });
  return { ...kernel, sides: kernel.sides.filter(({ tapped }) => tapped) };
}

/** The launches before it run on the emulator, as the original's. */
async function firstLaunchOf(
  plan: SplicePlan,
  plans: readonly SplicePlan[],
  target: Target,
  runner: Runner,
  options: DumpOptions,
): Promise<Input> {
  const data = options.data ?? plan.recipe.dataSets[0];
  const [sequence] = sequencesOf(plans, [plan], { ...options, data });
  let [latest] = sequence;
  await runSequence(sequence, async (input) => {
    latest = input;
    return input.plan === plan ? undefined : runOriginal(input, { target, runner, options });
  });
  return latest;
}
