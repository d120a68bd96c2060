import { isDeepStrictEqual } from 'node:util';
import { volume } from '../../emulator/machine/launch.js';
import { describeProfile, parseProfile, type Profile } from '../../emulator/numerics/profile.js';
import { compileNative, type NativeModule } from '../../splicer/native/build.js';
import type { SplicePlan } from '../../splicer/plan.js';
import type { Target } from '../../support/target.js';
import type { Dump } from '../dumps/dump-folder.js';
import { assembleDumps } from '../dumps/stage-dump.js';
import type { Values } from '../compare/tally.js';
import type { CheckReport, RunReport, SideName } from '../report.js';
import type { RunResult, Side } from '../run/request.js';
import type { BlockProgress, Runner } from '../run/runner.js';
import { warpsPerBlock, withRoomForTaps } from '../run/with-room.js';
import { describeInput, type Input } from './inputs.js';
import { judgeRun, type Judging } from './judge.js';
import { sidesThatCanRun } from './module-side.js';
import { samplesOf, type StageSample } from './samples.js';
import { nativeSide, referenceSide } from './sides.js';
import type { StageChoice } from './stage-choice.js';

export interface RunOptions {
  /** The profile that the PTX runs under. The default is the recipe's. */
  readonly numerics?: string;
  /** Warp instructions per block. */
  readonly maxInstructions?: number;
  /** Called with a short line whenever the work moves on. */
  readonly onProgress?: (activity: string) => void;
}

/** What the checks of all targets share. */
export interface CheckSetting {
  readonly plan: SplicePlan;
  readonly stages: StageChoice;
  readonly runner: Pick<Runner, 'run'>;
  readonly options: RunOptions;
}

/** A target's programs, ready to run. */
export interface CheckSides extends Pick<Judging, 'sideNames' | 'outline'> {
  readonly target: Target;
  readonly profile: Profile;
  readonly sides: readonly Side[];
}

export interface SideDumps {
  readonly reference: Dump;
  readonly native: Dump;
}

export interface TargetCheck {
  readonly report: CheckReport;
  /** Of the first input that failed, else of the first. */
  readonly dumps: SideDumps | undefined;
  readonly samples: readonly StageSample[];
}

export function profileFor(plan: SplicePlan, target: Target, numerics?: string): Profile {
  return parseProfile(numerics ?? plan.recipe.numerics, {
    target,
    ignoreDenormal: plan.recipe.zluda.ignoreDenormal,
    flushesF16: plan.host.denormals.f16AndF64 === 'flush',
  });
}

export async function buildSides(
  { plan, stages, options }: CheckSetting,
  release: NativeModule,
): Promise<CheckSides> {
  const { target } = release;
  const profile = profileFor(plan, target, options.numerics);
  const reference = referenceSide(plan, stages.sources, profile);
  const shipped = await nativeSide(plan, release, [], profile);
  if (stages.sources.length === 0) {
    const sideNames: SideName[] = ['reference', 'release'];
    return { target, profile, sideNames, sides: [reference, shipped], outline: release.outline };
  }
  const native = await compileNative(plan, target, 'tapped');
  const sides = [reference, await nativeSide(plan, native, stages.sources, profile), shipped];
  const sideNames: SideName[] = ['reference', 'tapped', 'release'];
  return { target, profile, sideNames, sides, outline: native.outline };
}

export async function checkTarget(
  setting: CheckSetting,
  built: CheckSides,
  inputs: readonly Input[],
  keepStages: boolean,
): Promise<TargetCheck> {
  const { plan, stages } = setting;
  const runs: RunReport[] = [];
  let dumps: SideDumps | undefined;
  let samples: StageSample[] = [];
  for (const input of inputs) {
    const runnable = sidesThatCanRun(built, input.launch);
    const result = await runSides(setting, runnable, input, keepStages);
    const run = judgeRun({ plan, stages, ...runnable }, input, result);
    runs.push(run);
    const failed = run.problems.length > 0;
    if (keepStages && (failed || !dumps)) dumps = bothDumps(setting, built, input, result);
    samples = samplesOf(stages.compared, result.comparisons, input.launch, run);
    if (failed) break;
  }
  const report: CheckReport = {
    verdict: runs.every(({ problems }) => problems.length === 0) ? 'bit-exact' : 'failed',
    numerics: describeProfile(built.profile),
    partial: omissionsOf(setting, built.profile, inputs, runs),
    runs,
  };
  return { report, dumps, samples };
}

export function runSides(
  { stages, runner, options }: CheckSetting,
  { target, sides }: Pick<CheckSides, 'target' | 'sides'>,
  input: Input,
  keepStages: boolean,
): Promise<RunResult> {
  const { launch, blocks } = input;
  const activity = `${target.name}: running ${describeInput(input)}`;
  const onBlock: BlockProgress = (done, total) =>
    options.onProgress?.(`${activity} (${done} of ${total} blocks)`);
  options.onProgress?.(activity);
  const instructionBudget = options.maxInstructions;
  return withRoomForTaps(stages, launch, (taps) =>
    runner.run({ sides, launch, blocks, taps, keepStages, instructionBudget }, onBlock),
  );
}

export function dumpOf(
  { plan, stages }: Pick<CheckSetting, 'plan' | 'stages'>,
  { data, seed, launch }: Input,
  origin: { readonly side: 'reference' | 'native'; readonly numerics: string },
  blocks: readonly (readonly Values[])[],
): Dump {
  const module = plan.source.hashes.sha256;
  return {
    origin: { recipe: plan.recipe.name, module, ...origin, data, seed },
    grid: launch.grid,
    warpsPerBlock: warpsPerBlock(launch),
    stages: assembleDumps(stages.compared, blocks),
  };
}

function bothDumps(
  setting: CheckSetting,
  { profile }: CheckSides,
  input: Input,
  { sides }: RunResult,
): SideDumps | undefined {
  if (sides.length === 0) return undefined;
  const numerics = describeProfile(profile);
  return {
    reference: dumpOf(setting, input, { side: 'reference', numerics }, sides[0].stages),
    native: dumpOf(setting, input, { side: 'native', numerics }, sides[1].stages),
  };
}

function omissionsOf(
  { plan, stages }: CheckSetting,
  profile: Profile,
  inputs: readonly Input[],
  runs: readonly RunReport[],
): string[] {
  const omissions = [...stages.omissions];
  const [{ data }] = inputs;
  const isOneSet = inputs.every((input) => input.data === data);
  if (isOneSet && data !== 'captured') omissions.push(`${data} data only`);
  const sampled = inputs.find(({ blocks, launch }) => blocks.length < volume(launch.grid));
  if (sampled) omissions.push(`${sampled.blocks.length} of ${volume(sampled.launch.grid)} blocks`);
  if (profile.name !== 'zluda') omissions.push("not ZLUDA's arithmetic");
  const [gentle, harsh] = ['gentle', 'harsh'].map((set) =>
    inputs.find((input) => input.data === set),
  );
  if (gentle && harsh && isDeepStrictEqual(gentle.launch, harsh.launch)) {
    omissions.push('the harsh data is the same as the gentle data');
  }
  if (runs.some(({ tailRun }) => !tailRun)) {
    omissions.push('the tail was not run: the launch has image handles but no texels');
  }
  return [...omissions, ...plan.modeAssumptions];
}
