import { parsePtx } from '../corpus/syntax/parse.js';
import { describeProfile } from '../emulator/numerics/profile.js';
import { chosenPlans, planKernels, type PlanOptions, type SplicePlan } from '../splicer/plan.js';
import { kernelRecipes, type VariantOptions } from '../splicer/recipe/kernel-recipes.js';
import type { LoadedRecipe } from '../splicer/recipe/recipe.js';
import { badInput, SpliceError, type Diagnostic } from '../support/errors.js';
import type { Target } from '../support/target.js';
import { targetsOf } from './apply-recipe.js';
import type { Backend } from './backends/backend.js';
import { stagesOnCard } from './backends/card-stages.js';
import { checkRadeonRequest } from './backends/zluda-check.js';
import { ZludaRunner } from './backends/zluda-runner.js';
import { TargetBuilder } from './build-target.js';
import type { CheckSides, RunOptions } from './check/check.js';
import { dumpOf } from './check/dump-of.js';
import { applyWaivers, inOriginalLines, rejectedTapProblem } from './check/findings.js';
import {
  inputAt,
  neededKernels,
  sequencesOf,
  type Input,
  type InputOptions,
} from './check/inputs.js';
import { KernelRuns, runOriginal } from './check/kernel-runs.js';
import { referenceAlone, tappedReferencePtx } from './check/sides.js';
import { chooseStages, type StageOptions } from './check/stage-choice.js';
import type { Dump } from './dumps/dump-folder.js';
import { withRunner, type Runner } from './run/runner.js';
import { ModuleStates, SequenceBuffers, type ModuleState } from './run/sequence-memory.js';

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
    const { input, variables } = await firstLaunchOf(plan, plans, target, runner, options);
    if (backend === 'cuda') return { dump: await dumpOnCard(plan, input, options), problems: [] };

    const built = await sidesToDump(plan, target, options);
    const radeon = backend === 'zluda' ? await ZludaRunner.create(built) : undefined;
    const runs = new KernelRuns(built, radeon ?? runner, { ...options, dumps: true });
    const { sides, stop } = await runs.run(built.sides, input, variables);
    if (stop) throw new SpliceError(stop.status, inOriginalLines(plan, stop.diagnostic));

    const { findings, rejectedTap, stages: blocks } = sides[sides.length - 1];
    const problems: Diagnostic[] = applyWaivers(plan, findings, sides[0].findings).failing;
    if (rejectedTap) problems.push(rejectedTapProblem(built, rejectedTap));
    const origin = { side, numerics: radeon?.card ?? describeProfile(built.profile) };
    return { dump: dumpOf(built, input, origin, blocks), problems };
  });
}

async function dumpOnCard(plan: SplicePlan, input: Input, options: DumpOptions): Promise<Dump> {
  const stages = chooseStages(plan, options);
  const tapped = parsePtx(tappedReferencePtx(plan, stages.sources), plan.source.file);
  const { card, blocks } = await stagesOnCard(tapped, stages, input.launch);
  return dumpOf({ plan, stages }, input, { side: 'reference', numerics: card.name }, blocks);
}

/** The reference always runs, since only it can tell how many instances a stage has. */
async function sidesToDump(
  plan: SplicePlan,
  target: Target,
  options: DumpOptions,
): Promise<CheckSides> {
  const stages = chooseStages(plan, options);
  if (options.side === 'reference') return referenceAlone(plan, target, stages, options.numerics);
  const names = stages.compared.map(({ name }) => name);
  const builder = new TargetBuilder(target, undefined);
  const { sides } = await builder.buildForCheck(plan, { ...options, stages: names });
  return { ...sides, sides: sides.sides.slice(0, 2), sideNames: sides.sideNames.slice(0, 2) };
}

/** The launches before it run on the emulator, as the original's. */
async function firstLaunchOf(
  plan: SplicePlan,
  plans: readonly SplicePlan[],
  target: Target,
  runner: Runner,
  options: DumpOptions,
): Promise<{ input: Input; variables: ModuleState }> {
  const data = options.data ?? plan.recipe.dataSets[0];
  const [sequence] = sequencesOf(plans, [plan], { ...options, data });
  const [buffers, modules] = [new SequenceBuffers(), new ModuleStates()];
  for (let index = 0; ; index++) {
    const { launch, plan: launched } = sequence.steps[index];
    const input = inputAt(sequence, index, buffers);
    const variables = modules.of(launched.source.hashes);
    if (launched === plan) return { input, variables };
    const result = await runOriginal(launched, input, variables, { target, runner, options });
    buffers.keep(result, launch);
    variables.keep(result, launch);
  }
}
