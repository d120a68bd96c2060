/** What tells the shards of one check from those of another. No path counts, as jobs differ in them. */
import fs from 'node:fs';
import { digestOf, sha256 } from '../../support/cache.js';
import { readRange, statsOf } from '../../support/files.js';
import { remembered } from '../../support/lazy.js';
import { packagePath } from '../../support/package-root.js';
import type { Input, Sequence } from '../check/inputs.js';
import type { RunOptions } from '../check/kernel-runs.js';
import type { KernelSides } from '../check/sides.js';

const PIECE_BYTES = 2 ** 24;
const NO_PATHS = { file: '', module: '', standIn: '', native: '', launch: '' };

export function settingsDigest(
  { plan, profile, stages }: KernelSides,
  { derive = true, maxInstructions }: RunOptions,
): string {
  const manifest = fs.readFileSync(packagePath('package.json'), 'utf8');
  const { version } = JSON.parse(manifest) as { version: string };
  const compared = stages.compared.map(({ name }) => name);
  const recipe = { ...plan.recipe, ...NO_PATHS };
  return digestOf({
    version,
    recipe,
    cuts: plan.nativeRanges,
    profile,
    compared,
    derive,
    maxInstructions,
  });
}

/** Every kernel and target of a check has the same launches, and a capture may be large. */
const digests = new WeakMap<readonly Sequence[], string>();

export function launchesDigest(sequences: readonly Sequence[]): string {
  const compute = (): string => digestOf(sequences.map((inputs) => inputs.map(contentsOf)));
  return remembered(digests, sequences, compute);
}

function contentsOf({ data, seed, launch, blocks, derived, inParts }: Input): object {
  const contents = inParts
    ? [inParts.withoutLargeFiles, inParts.largeFiles.map(fileDigest)]
    : launch;
  return { data, seed, contents, blocks, derived };
}

function fileDigest(file: string): string {
  const { size } = statsOf(file);
  const pieces: string[] = [];
  for (let start = 0; start < size; start += PIECE_BYTES) {
    pieces.push(sha256(readRange(file, start, Math.min(start + PIECE_BYTES, size))));
  }
  return sha256(pieces.join());
}
