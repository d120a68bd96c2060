/**
 * A shard sees only its own blocks. Whether they met another shard's in memory shows once the
 * access flags of all shards are laid over each other.
 */
import zlib from 'node:zlib';
import { WRITTEN } from '../../emulator/machine/region.js';
import type { Diagnostic } from '../../support/errors.js';
import { withCommas } from '../../support/number-text.js';
import { raceIn } from '../check/block-races.js';
import type { Input } from '../check/inputs.js';
import { flagsOfBoth } from '../run/join-memory.js';
import type { Side, SideResult } from '../run/request.js';
import { regionKeys } from '../run/sequence.js';
import { hasFlag, pagesWithFlags, wholeFlags } from '../run/touched-pages.js';
import type { Footprint } from './shard-report.js';

const ANY_FLAG = 0xff;

export function footprintsOf(
  { launch, parts }: Input,
  { name: side }: Side,
  { memory, mainMemory }: SideResult,
): Footprint[] {
  const keys = regionKeys(memory);
  return memory.flatMap((values, region) => {
    // Every shard runs the prep kernel, whose stores would look like those of rival blocks.
    const touched = mainMemory?.[region] ?? values;
    if (!hasFlag(touched, ANY_FLAG)) return [];
    const isBuffer = region < launch.allocations.length;
    const { allocation = region, start = 0 } = parts?.at(region) ?? {};
    return {
      side,
      memory: isBuffer ? `allocation ${allocation}` : keys[region],
      isBuffer,
      start,
      flags: zlib.deflateSync(wholeFlags(touched)).toString('base64'),
    };
  });
}

export interface Meetings {
  /** Those that the port's blocks have, and the original's do not. */
  readonly races: readonly Diagnostic[];
  /** Wherever else blocks of two shards share a byte that one of them writes. */
  readonly gaps: readonly Diagnostic[];
}

/** @param footprints Of one launch, from all shards. */
export function meetingsOf(footprints: readonly Footprint[]): Meetings {
  const races: Diagnostic[] = [];
  const gaps: Diagnostic[] = [];
  for (const memory of new Set(footprints.map((each) => each.memory))) {
    const here = footprints.filter((each) => each.memory === memory);
    const sides = [...new Set(here.map(({ side }) => side))];
    const overlays = new Map(
      sides.map((side) => [side, overlay(here.filter((each) => each.side === side))]),
    );
    const [pages, original] = (['release', 'reference'] as const).map((side) =>
      pagesWithFlags(overlays.get(side)?.flags ?? new Uint8Array()),
    );
    const race = here[0].isBuffer && raceIn({ label: memory, pages }, original);
    const shared = [...overlays.values()].find((each) => each.firstShared !== undefined);
    if (race) races.push(race);
    else if (shared) gaps.push(sharedByteGap(memory, shared.firstShared ?? 0));
  }
  return { races, gaps };
}

interface Overlay {
  /** As if one thread had run the blocks of all shards. */
  readonly flags: Uint8Array;
  /** A byte that one shard writes and another uses. */
  readonly firstShared: number | undefined;
}

function overlay(footprints: readonly Footprint[]): Overlay {
  const pieces = footprints.map(({ start, flags }) => ({
    start,
    own: zlib.inflateSync(Buffer.from(flags, 'base64')),
  }));
  const flags = new Uint8Array(Math.max(...pieces.map(({ start, own }) => start + own.length)));
  let firstShared: number | undefined;
  for (const { start, own } of pieces) {
    for (const page of pagesWithFlags(own)) {
      for (let index = page.start; index < page.start + page.flags.length; index++) {
        const at = start + index;
        const isShared = own[index] !== 0 && flags[at] !== 0;
        flags[at] = flagsOfBoth(flags[at], own[index]);
        if (isShared && flags[at] & WRITTEN) firstShared ??= at;
      }
    }
  }
  return { flags, firstShared };
}

function sharedByteGap(memory: string, byte: number): Diagnostic {
  return {
    code: 'shards-interact',
    message: `a block of one shard writes byte ${withCommas(byte)} of ${memory}, and one of another uses it, so they cannot be checked apart`,
    hint: 'Check this kernel without --shard-by blocks.',
  };
}
