import { volume, type Launch } from '../../emulator/machine/launch.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { recipeCodeError } from '../../splicer/recipe/load.js';
import type {
  DataSet,
  LaunchRequest,
  Recipe,
  SequenceBuilder,
} from '../../splicer/recipe/recipe.js';
import { badInput, SpliceError } from '../../support/errors.js';
import {
  isDerivedLaunch,
  readDerivedSettings,
  type DerivedSettings,
} from '../launch-folder/derived-launch.js';
import { findLaunchFolders } from '../launch-folder/find.js';
import { LaunchInParts, type Part } from '../launch-folder/launch-in-parts.js';
import { readLaunchFolder } from '../launch-folder/read.js';
import type { SequencedLaunch } from '../run/sequence.js';
import { sampleBlocks } from '../run/sample-blocks.js';
import { validateSequence } from './validate-launch.js';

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

interface Origin {
  /** `captured` for a launch folder. */
  readonly data: DataSet | 'captured';
  readonly seed?: number;
  /** Counted from 1, if the sequence has several. */
  readonly launchNumber?: number;
  readonly inferred?: boolean;
}

/** One launch that a check runs. */
export interface Input extends Origin, SequencedLaunch {
  readonly plan: SplicePlan;
  /** Set if splice made it from one of the user's launches. */
  readonly derived?: DerivedSettings;
  /** The numbers of the blocks to run, in order. */
  readonly blocks: readonly number[];
  /** Of a capture: it gives the launch, with more of its large buffers as they are needed. */
  readonly inParts?: LaunchInParts;
  /** Where the launch's allocations lie in that capture. */
  readonly parts?: readonly Part[];
}

/** What the inputs are for. */
export interface InputUse {
  /** Whether further launches will be derived from these. */
  readonly derives?: boolean;
  /** Whether the caller can run a capture that is held in parts. */
  readonly holdsParts?: boolean;
}

/** Launches that run in order. Most sequences hold one. */
export type Sequence = readonly Input[];

export function describeInput({ data, seed, launchNumber, inferred }: Origin): string {
  if (data === 'captured') {
    const kind = inferred ? 'inferred' : 'captured';
    return launchNumber ? `${kind} launch ${launchNumber}` : `the ${kind} launch`;
  }
  return `${data} data, seed ${seed}${launchNumber ? `, launch ${launchNumber}` : ''}`;
}

/** Beside `entry` the others are needed only to run a sequence, and a corpus may lack them. */
export function neededKernels(
  recipes: readonly Recipe[],
  { entry, launch = recipes[0].launch }: { entry?: string; launch?: Recipe['launch'] },
  runs: boolean,
): readonly Recipe[] {
  const chosen = recipes.find((recipe) => recipe.entry === entry);
  return chosen && !(runs && typeof launch === 'function') ? [chosen] : recipes;
}

/** @param checked The plans that need a launch in each sequence. */
export function sequencesOf(
  plans: readonly SplicePlan[],
  checked: readonly SplicePlan[],
  options: InputOptions,
  { derives = true, holdsParts = false }: InputUse = {},
): Sequence[] {
  const [{ recipe, source: module }] = plans;
  const source = options.launch ?? recipe.launch;
  if (source === undefined) {
    throw badInput('no-launch', 'the recipe has no `launch`, so there is nothing to run', {
      location: { file: recipe.file },
      hint: 'Add one, or pass --launch with a launch folder.',
    });
  }
  const sequenceOf = (launches: readonly Launch[], file: string, origin: Origin): Sequence =>
    launches.map((launch, index) => {
      const plan = planOf(plans, launch, file);
      return {
        ...origin,
        launchNumber: launches.length > 1 ? index + 1 : undefined,
        inferred: launch.inferred,
        launch,
        plan,
        moduleHash: plan.source.hashes.sha256,
        blocks: sampleBlocks(launch.grid, options.blocks, origin.seed),
      };
    });
  if (typeof source === 'string') {
    // Captured launches hold all their buffers, so each stands alone.
    const entries = checked.map((plan) => plan.source.entryName);
    const found = findLaunchFolders(source, entries).map((each) => openCapture(each, holdsParts));
    const inputs = found.map(({ folder, ...capture }, index) => {
      const [input] = sequenceOf([capture.launch], folder, { data: 'captured' });
      const launchNumber = found.length > 1 ? index + 1 : undefined;
      return [{ ...input, ...capture, launchNumber, ...readDerivedSettings(folder, input.launch) }];
    });
    checkAllLaunched(
      checked,
      found.map(({ launch }) => launch),
      source,
    );
    return inputs;
  }
  if (options.data !== undefined && typeof options.data !== 'string') {
    const message = "`data` must name one set, such as 'harsh'; leave it out to run them all";
    throw badInput('bad-option', message);
  }
  const allSets = [...new Set([...recipe.dataSets, ...recipe.fallbackDataSets])];
  if (options.data && !allSets.includes(options.data)) {
    const message = `the recipe makes no ${options.data} data, only ${allSets.join(' and ')}`;
    throw badInput('bad-option', message, { location: { file: recipe.file } });
  }
  const usualSets = derives ? recipe.dataSets : allSets;
  const seeds = [options.seed ?? DEFAULT_SEED].flat();
  if (seeds.length === 0) throw badInput('bad-option', 'the list of seeds is empty');
  return seeds.flatMap((seed) =>
    (options.data ? [options.data] : usualSets).map((data) => {
      const launches = build(source, { data, seed, isStandIn: module.isStandIn }, recipe.file);
      const sequence = sequenceOf(launches, recipe.file, { data, seed });
      checkAllLaunched(checked, launches, recipe.file);
      return sequence;
    }),
  );
}

/** The settings of a derived launch name places in its buffers, so those stay whole. */
function openCapture(
  folder: string,
  holdsParts: boolean,
): Pick<Input, 'launch' | 'inParts' | 'parts'> & { folder: string } {
  if (!holdsParts || isDerivedLaunch(folder)) return { folder, launch: readLaunchFolder(folder) };
  const inParts = new LaunchInParts(folder);
  return { folder, inParts, ...inParts.held() };
}

function build(builder: SequenceBuilder, request: LaunchRequest, file: string): Launch[] {
  try {
    return validateSequence([builder(request)].flat(), file);
  } catch (error) {
    if (error instanceof SpliceError) throw error;
    throw recipeCodeError("the recipe's launch function failed", error, file);
  }
}

function planOf(plans: readonly SplicePlan[], launch: Launch, file: string): SplicePlan {
  const refuse = (message: string, hint?: string): SpliceError =>
    badInput('bad-launch', message, { location: { file }, hint });
  const entries = plans.map(({ source }) => source.entryName);
  const number = entries.indexOf(launch.kernel);
  if (number < 0) throw refuse(`the launch is of ${launch.kernel}, not of ${entries.join(' or ')}`);
  const { maxThreads } = plans[number].host;
  if (volume(launch.block) > maxThreads) {
    throw refuse(
      `the launch has ${volume(launch.block)} threads in a block, but the build allows ${maxThreads}`,
      "For a kernel without .maxntid, raise the recipe's zluda.implicitMaxBlock.",
    );
  }
  return plans[number];
}

function checkAllLaunched(
  plans: readonly SplicePlan[],
  launches: readonly Launch[],
  file: string,
): void {
  const idle = plans.find(({ source }) =>
    launches.every((each) => each.kernel !== source.entryName),
  );
  if (!idle) return;
  throw badInput('bad-launch', `nothing launches ${idle.source.entryName}`, {
    location: { file },
    hint: 'Every kernel needs a launch in every data set. To check one kernel alone, pass --entry.',
  });
}
