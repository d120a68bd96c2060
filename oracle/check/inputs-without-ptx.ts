/** The derived launches of an original that has no PTX. It runs alone on each, to show that it takes it. */
import { findingKey } from '../../emulator/machine/findings.js';
import { deriveWithoutPtx } from '../derive/without-ptx.js';
import type { DerivedRun } from '../launch-folder/derived-launch.js';
import { runsBlockByBlock } from '../run/launch-sides.js';
import type { RunResult, SideResult } from '../run/request.js';
import { sampleBlocks } from '../run/sample-blocks.js';
import { inputsOf } from './derived-inputs.js';
import type { Input } from './inputs.js';
import { KernelRuns, type RunOptions } from './kernel-runs.js';
import type { KernelSides } from './sides.js';
import type { Venue } from './venue.js';

const MOST_BLOCKS = 8;
/** On other values, a block may run this many times as long as all of those blocks did. */
const SLOWDOWN = 16;

export async function* inputsWithoutPtx(
  kernel: KernelSides,
  venue: Venue,
  given: Input,
  options: RunOptions,
): AsyncIterable<Input & DerivedRun> {
  const original = { ...kernel, sides: kernel.sides.slice(0, 1) };
  const runAlone = (input: Input, { maxInstructions } = options): Promise<RunResult> =>
    new KernelRuns(original, venue, { ...options, maxInstructions }).run(input);

  const limit = runsBlockByBlock(kernel.sides) ? MOST_BLOCKS : undefined;
  const places = sampleBlocks([given.blocks.length, 1, 1], limit, given.seed);
  const sample = {
    ...given,
    blocks: places.map((place) => given.blocks[place]),
    variables: undefined,
  };
  const usual = await runAlone(sample);
  if (usual.stop) return;

  const [before] = usual.sides;
  const launches = deriveWithoutPtx(sample, before, kernel.plan.recipe);
  for (const input of inputsOf({ launches }, [sample])) {
    const { stop, sides } = await runAlone(input, {
      maxInstructions: SLOWDOWN * before.instructions,
    });
    if (!stop && !hasNewFinding(before, sides[0])) yield input;
  }
}

function hasNewFinding(before: SideResult, { findings }: SideResult): boolean {
  const known = new Set(before.findings.map(findingKey));
  return findings.some((finding) => !known.has(findingKey(finding)));
}
