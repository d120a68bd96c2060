/** The derived launches of one kernel, as inputs of its check. */
import { bytesOf } from '../../emulator/machine/launch.js';
import { cachedLaunchOf } from '../derive/cached-launch.js';
import { deriveLaunches, type Derived } from '../derive/derive.js';
import type { DerivedRun } from '../launch-folder/derived-launch.js';
import { runsBlockByBlock } from '../run/launch-sides.js';
import { machineCodeOf } from '../run/program-spec.js';
import { DEFAULT_SEED, describeInput, type Input } from './inputs.js';
import type { RunOptions } from './kernel-runs.js';
import type { KernelSides } from './sides.js';

/** Of a kernel with long blocks. One with short blocks gets more, which cost little. */
export const USUAL_DERIVED_BLOCKS = 28;

/**
 * Undefined if the original faults where the check did not run it: after the chosen phases, or in
 * another shard's blocks.
 *
 * @param given The launches that the check has run.
 */
export function deriveFor(
  { plan, profile, sides, stages }: KernelSides,
  given: readonly Input[],
  { maxInstructions, blockShard }: RunOptions,
): Derived | undefined {
  // An override may declare a smaller block than the original does.
  const declared = sides
    .flatMap(({ program, launching }) => (launching && machineCodeOf(program)?.kernels) ?? [])
    .filter(({ name }) => name === plan.source.entryName);
  const words = sides.at(-1)?.launching?.words;
  const depth = words?.blockDepth ?? 1;
  const derived = deriveLaunches({
    plan,
    profile,
    launches: given.map(({ launch, blocks, variables }) => ({ launch, blocks, variables })),
    seed: given[0].seed ?? DEFAULT_SEED,
    needsWholeGrids: !runsBlockByBlock(sides),
    replacesGrid: words?.gridWidth !== undefined,
    maxThreads: Math.min(plan.host.maxThreads, ...declared.map((each) => each.maxThreads / depth)),
    maxInstructions,
  });
  if (derived || stages.stopsEarly || blockShard) return derived;
  throw new Error('the original failed alone on a launch that it had run in the check');
}

/** A thread that runs a launch holds its buffers several times over. */
const MOST_BYTES_AT_ONCE = 2 ** 28;

/** How many launches that are derived from these may run at the same time. */
export function mostAtOnce(given: readonly Input[]): number {
  const largest = Math.max(...given.map(({ launch }) => bytesOf(launch)));
  return Math.max(1, Math.floor(MOST_BYTES_AT_ONCE / largest));
}

/** Each is made when it is wanted, and starts with fresh variables. */
export function* inputsOf(
  { launches }: Pick<Derived, 'launches'>,
  given: readonly Input[],
): Generator<Input & DerivedRun> {
  for (const derivation of launches) {
    const { from, changes, blocks, disturbance, nanTypes } = derivation;
    const title = `${describeInput(given[from])}, with ${changes.join(', ')}`;
    yield {
      ...given[from],
      launch: cachedLaunchOf(given[from].launch, derivation),
      blocks,
      variables: undefined,
      inParts: undefined,
      parts: undefined,
      derived: { title, disturbance, nanTypes },
    };
  }
}
