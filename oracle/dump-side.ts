import { parsePtx } from '../corpus/syntax/parse.js';
import { describeProfile } from '../emulator/numerics/profile.js';
import { compileNative } from '../splicer/native/build.js';
import { planSplice, type PlanOptions } from '../splicer/plan.js';
import type { Recipe } from '../splicer/recipe/recipe.js';
import { badInput, SpliceError, type Diagnostic } from '../support/errors.js';
import { targetsOf } from './apply-recipe.js';
import type { Backend } from './backends/backend.js';
import { stagesOnCard } from './backends/card-stages.js';
import { checkRadeonRequest } from './backends/zluda-check.js';
import { ZludaRunner } from './backends/zluda-runner.js';
import { dumpOf, profileFor, runSides, type RunOptions } from './check/check.js';
import { applyWaivers, inOriginalLines, rejectedTapProblem } from './check/findings.js';
import { inputsOf, type InputOptions } from './check/inputs.js';
import { nativeSide, referenceSide, tappedReferencePtx } from './check/sides.js';
import { chooseStages, type StageOptions } from './check/stage-choice.js';
import type { Dump } from './dumps/dump-folder.js';
import { withRunner } from './run/runner.js';

export interface DumpOptions
  extends PlanOptions, Omit<InputOptions, 'blocks'>, Pick<StageOptions, 'stages'>, RunOptions {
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

/** Runs one side of a recipe on its first input, and returns every stage. */
export async function dumpSide(recipe: Recipe, options: DumpOptions): Promise<SideDump> {
  const { side, backend = 'cpu' } = options;
  if (backend === 'cuda' && side === 'native') {
    throw badInput('bad-option', 'the native side is Radeon code, which --backend cuda cannot run');
  }
  if (backend === 'zluda') checkRadeonRequest(options.target ? 1 : 0, options.numerics);
  const [target] = targetsOf(recipe, options.target === undefined ? undefined : [options.target]);
  const plan = await planSplice({ ...recipe, buffersOnly: false }, options);
  const stages = chooseStages(plan, options);
  const [input] = inputsOf(plan, { ...options, data: options.data ?? recipe.dataSets[0] });

  if (backend === 'cuda') {
    const tapped = parsePtx(tappedReferencePtx(plan, stages.sources), plan.kernel.module.file);
    const { card, blocks } = await stagesOnCard(tapped, stages, input.launch);
    const dump = dumpOf({ plan, stages }, input, { side, numerics: card.name }, blocks);
    return { dump, problems: [] };
  }

  const profile = profileFor(plan, target, options.numerics);
  const native = side === 'native' ? await compileNative(plan, target, 'tapped') : undefined;
  const reference = referenceSide(plan, stages.sources, profile);
  // The reference always runs, since only it can tell how many instances a stage has.
  const sides = native
    ? [reference, await nativeSide(plan, native, stages.sources, profile)]
    : [reference];
  const sideNames = ['reference', 'tapped'] as const;
  const radeon =
    backend === 'zluda' ? await ZludaRunner.create(plan, { target, sides, sideNames }) : undefined;
  const result = await withRunner(options.jobs, (emulator) =>
    runSides({ plan, stages, runner: radeon ?? emulator, options }, { target, sides }, input, true),
  );
  if (result.stop) {
    throw new SpliceError(result.stop.status, inOriginalLines(plan, result.stop.diagnostic));
  }

  const { findings, rejectedTap, stages: blocks } = result.sides[sides.length - 1];
  const problems: Diagnostic[] = applyWaivers(plan, findings, result.sides[0].findings).failing;
  if (native && rejectedTap) {
    problems.push(rejectedTapProblem(plan, native.outline, stages.known, rejectedTap));
  }
  const origin = { side, numerics: radeon?.card ?? describeProfile(profile) };
  return { dump: dumpOf({ plan, stages }, input, origin, blocks), problems };
}
