import { volume, type Launch } from '../../emulator/machine/launch.js';
import { recipeCodeError } from '../../splicer/recipe/load.js';
import type { DataSet, LaunchBuilder } from '../../splicer/recipe/recipe.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { badInput, SpliceError } from '../../support/errors.js';
import { readLaunchFolder } from '../launch-folder/read.js';
import { sampleBlocks } from './sample-blocks.js';
import { validateLaunch } from './validate-launch.js';

export const DEFAULT_SEED = 1;

export interface InputOptions {
  /** A launch folder, in place of the recipe's own inputs. */
  readonly launch?: string;
  /** Each seed runs every data set. */
  readonly seed?: number | readonly number[];
  /** The default is every set of the recipe. */
  readonly data?: DataSet;
  /** Runs a sample of this many blocks. */
  readonly blocks?: number;
}

export interface Input {
  /** `captured` for a launch folder. */
  readonly data: DataSet | 'captured';
  readonly seed?: number;
  readonly launch: Launch;
  /** The numbers of the blocks to run, in order. */
  readonly blocks: readonly number[];
}

export function describeInput({ data, seed }: Pick<Input, 'data' | 'seed'>): string {
  return data === 'captured' ? 'the captured launch' : `${data} data, seed ${seed}`;
}

export function inputsOf(plan: SplicePlan, options: InputOptions): Input[] {
  const { recipe } = plan;
  const source = options.launch ?? recipe.launch;
  if (source === undefined) {
    throw badInput('no-launch', 'the recipe has no `launch`, so there is nothing to run', {
      location: { file: recipe.file },
      hint: 'Add one, or pass --launch with a launch folder.',
    });
  }
  if (typeof source === 'string') {
    const launch = checkFit(plan, readLaunchFolder(source), source);
    return [{ data: 'captured', launch, blocks: sampleBlocks(launch.grid, options.blocks) }];
  }
  if (options.data && !recipe.dataSets.includes(options.data)) {
    const message = `the recipe makes no ${options.data} data, only ${recipe.dataSets.join(' and ')}`;
    throw badInput('bad-option', message, { location: { file: recipe.file } });
  }
  const seeds = [options.seed ?? DEFAULT_SEED].flat();
  if (seeds.length === 0) throw badInput('bad-option', 'the list of seeds is empty');
  return seeds.flatMap((seed) =>
    (options.data ? [options.data] : recipe.dataSets).map((data) => {
      const launch = checkFit(plan, build(source, data, seed, recipe.file), recipe.file);
      return { data, seed, launch, blocks: sampleBlocks(launch.grid, options.blocks, seed) };
    }),
  );
}

function build(builder: LaunchBuilder, data: DataSet, seed: number, file: string): Launch {
  try {
    return validateLaunch(builder({ data, seed }), file);
  } catch (error) {
    if (error instanceof SpliceError) throw error;
    throw recipeCodeError("the recipe's launch function failed", error, file);
  }
}

function checkFit({ kernel, host }: SplicePlan, launch: Launch, file: string): Launch {
  const refuse = (message: string, hint?: string): SpliceError =>
    badInput('bad-launch', message, { location: { file }, hint });
  if (launch.kernel !== kernel.entry.name) {
    throw refuse(`the launch is of ${launch.kernel}, not of ${kernel.entry.name}`);
  }
  if (volume(launch.block) > host.maxThreads) {
    throw refuse(
      `the launch has ${volume(launch.block)} threads in a block, but the build allows ${host.maxThreads}`,
      "For a kernel without .maxntid, raise the recipe's zluda.implicitMaxBlock.",
    );
  }
  return launch;
}
