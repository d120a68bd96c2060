import type { Target } from '../../support/target.js';
import { SpliceError } from '../../support/errors.js';
import type { ProgressListener } from '../../support/progress.js';
import { PrepKeys } from '../run/prep-keys.js';
import type { RunRequest, RunResult, Side, SideResult } from '../run/request.js';
import type { BlockProgress, Runner } from '../run/runner.js';
import { variablesAfter, type RegionContents } from '../run/sequence.js';
import { withRoomForTaps } from '../run/with-room.js';
import type { Shard } from '../shards/shard-report.js';
import { describeInput, type Input } from './inputs.js';
import { referenceAlone, type KernelSides, type SideOptions } from './sides.js';
import { NO_STAGES } from './stage-choice.js';
import { emulators, type Venue } from './venue.js';

export interface RunOptions extends Pick<SideOptions, 'numerics'> {
  /** Warp instructions per block. */
  readonly maxInstructions?: number;
  /** False runs only the given launches, and measures no coverage. The verdict is then partial. */
  readonly derive?: boolean;
  /** Keeps both sides' stages. */
  readonly dumps?: boolean;
  /** Runs only this part of each launch's blocks. `splice join` then gives the verdict. */
  readonly blockShard?: Shard;
  readonly onProgress?: ProgressListener;
}

/** What a native side remembers from one launch of a sequence to the next. */
class NativeState {
  private variables: RegionContents | undefined;
  private readonly prepKeys: PrepKeys | undefined;

  constructor({ launching }: Side) {
    this.prepKeys = launching?.words.prep && new PrepKeys(launching.words.prep);
  }

  restore(side: Side, { launch }: Input): Side {
    return {
      ...side,
      memory: this.variables,
      skipsPrep: this.prepKeys?.needsPrep(launch) === false,
    };
  }

  keep(result: SideResult, { launch }: Input): void {
    this.variables = variablesAfter(this.variables, result, launch);
    this.prepKeys?.noteLaunch(launch);
  }
}

/** Runs the launches of one kernel within one sequence. */
export class KernelRuns {
  private readonly states: readonly NativeState[];
  private latest: RunRequest | undefined;

  constructor(
    private readonly kernel: KernelSides,
    private readonly venue: Venue,
    private readonly options: RunOptions & Pick<RunRequest, 'skipsCosts'>,
  ) {
    this.states = kernel.sides.slice(1).map((side) => new NativeState(side));
  }

  /** @param sides The first of the kernel's sides, or all. */
  async run(input: Input, sides = this.kernel.sides): Promise<RunResult> {
    const { plan, target, stages } = this.kernel;
    const { launch, blocks, variables, derived } = input;
    const { onProgress, maxInstructions, dumps = false, skipsCosts } = this.options;
    const activity = `${target.name}: running ${derived ? 'derived launches' : describeInput(input)}`;
    const onBlock: BlockProgress = (done, total) =>
      onProgress?.(activity, { done, total, unit: 'blocks' });
    onProgress?.(activity);

    const [reference, ...natives] = sides;
    const request = {
      sides: [
        { ...reference, memory: variables },
        ...natives.map((side, index) => this.states[index].restore(side, input)),
      ],
      launch,
      blocks,
      disturbance: derived?.disturbance,
      nanTypes: derived?.nanTypes.stages,
      skipsCosts,
      keepStages: dumps,
      measures: plan.recipe.variant !== undefined,
      instructionBudget: maxInstructions,
    };
    const result = await withRoomForTaps(stages, launch, (taps) => {
      this.latest = { ...request, taps };
      return this.venue.run(this.latest, onBlock);
    });
    if (result.stop) return result;
    result.sides.slice(1).forEach((native, index) => this.states[index].keep(native, input));
    return result;
  }

  /** Runs the latest launch again, and adds to its result which stores wrote these bytes. A card cannot tell. */
  async withStores(
    result: RunResult,
    watchedBytes: ReadonlyMap<number, number>,
  ): Promise<RunResult | undefined> {
    if (!this.latest || !this.venue.isEmulated || watchedBytes.size === 0) return undefined;
    this.options.onProgress?.(`${this.kernel.target.name}: finding the stores that differ`);
    const again = await this.venue.run({ ...this.latest, watchedBytes }, () => undefined);
    const sides = result.sides.map((side, index) => ({
      ...side,
      watchedStores: again.sides.at(index)?.watchedStores,
    }));
    return { ...result, sides };
  }
}

export interface RunSetting {
  readonly target: Target;
  readonly runner: Runner;
  readonly options: RunOptions;
}

/** Runs the original alone, without taps. */
export function tryOriginal(
  input: Input,
  { target, runner, options }: RunSetting,
): Promise<RunResult> {
  const alone = referenceAlone(input.plan, target, NO_STAGES, options.numerics);
  const onProgress: ProgressListener = (activity, steps) =>
    options.onProgress?.(`${activity}, the original alone`, steps);
  return new KernelRuns(alone, emulators(alone, runner), { ...options, onProgress }).run(input);
}

/** For a launch that is not checked, but whose results later ones read. */
export async function runOriginal(input: Input, setting: RunSetting): Promise<SideResult> {
  const { sides, stop } = await tryOriginal(input, setting);
  if (stop) throw new SpliceError(stop.status, stop.diagnostic);
  return sides[0];
}
