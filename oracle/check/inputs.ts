import { volume, type Launch } from '../../emulator/machine/launch.js';
import { recipeCodeError } from '../../splicer/recipe/load.js';
import { DATA_SETS, type DataSet, type LaunchBuilder } from '../../splicer/recipe/recipe.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { badInput, SpliceError } from '../../support/errors.js';
import { readLaunchFolder } from '../launch-folder/read.js';
import { validateLaunch } from './validate-launch.js';

export const DEFAULT_SEED = 1;

export interface InputOptions {
  /** A launch folder, in place of the recipe's own inputs. */
  readonly launch?: string;
  readonly seed?: number;
  /** The default is every set. */
  readonly data?: DataSet;
}

export interface Input {
  /** `captured` for a launch folder. */
  readonly data: DataSet | 'captured';
  readonly seed?: number;
  readonly launch: Launch;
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
    return [{ data: 'captured', launch }];
  }
  const seed = options.seed ?? DEFAULT_SEED;
  return (options.data ? [options.data] : DATA_SETS).map((data) => {
    const launch = build(source, data, seed, recipe.file);
    return { data, seed, launch: checkFit(plan, launch, recipe.file) };
  });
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
