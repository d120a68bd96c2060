/** Blocks run in order here and side by side on a card, where bytes that two of them use are raced for. */
import { READ, SEVERAL_BLOCKS, UPDATED, WRITTEN } from '../../emulator/machine/region.js';
import type { Diagnostic } from '../../support/errors.js';
import { withCommas } from '../../support/number-text.js';
import type { SideResult } from '../run/request.js';
import {
  pagesWithFlags,
  pairPages,
  wholeFlags,
  type Page,
  type TouchedMemory,
} from '../run/touched-pages.js';

const CONTESTED = SEVERAL_BLOCKS | WRITTEN;

export function racesBetweenBlocks(
  reference: SideResult,
  native: SideResult,
  allocationCount: number,
): Diagnostic[] {
  return native.memory.flatMap((values, region) => {
    const original =
      region < allocationCount
        ? reference.memory[region].pages
        : pagesWithFlags(flagsOfVariables(reference, native, region));
    return raceIn(values, original) ?? [];
  });
}

/** The reference's flags for the variables that lie in a region of the native side. */
function flagsOfVariables(reference: SideResult, native: SideResult, region: number): Uint8Array {
  const flags = new Uint8Array(native.memory[region].size);
  for (const { name, offset } of native.variables.filter((each) => each.region === region)) {
    const original = reference.variables.find((each) => each.name === name);
    if (!original) continue;
    flags.set(
      wholeFlags(reference.memory[original.region]).subarray(0, flags.length - offset),
      offset,
    );
  }
  return flags;
}

/** Bytes that the original's blocks contest too are not the port's doing, unless it lost an atomic. */
function isNewRace(native: number, original: number): boolean {
  if ((native & CONTESTED) !== CONTESTED) return false;
  const lostAtomic = (original & UPDATED) !== 0 && (native & (READ | UPDATED)) === READ;
  return lostAtomic || (original & CONTESTED) !== CONTESTED;
}

export function raceIn(
  { label, pages }: Pick<TouchedMemory, 'label' | 'pages'>,
  original: readonly Page[],
): Diagnostic | undefined {
  let first: number | undefined;
  let count = 0;
  for (const [own, theirs] of pairPages(pages, original)) {
    if (!own || (own.anyFlags & CONTESTED) !== CONTESTED) continue;
    for (let at = 0; at < own.flags.length; at++) {
      if (!isNewRace(own.flags[at], theirs?.flags[at] ?? 0)) continue;
      first ??= own.start + at;
      count++;
    }
  }
  if (first === undefined) return undefined;
  const message =
    `race between blocks: ${withCommas(count)} bytes of ${label} are written by one block ` +
    `and used by another, unlike in the original\nfirst at byte ${first}`;
  const hint =
    "Look for an access past the block's own part, shared scratch memory or a lost atomic.";
  return { code: 'race-between-blocks', message, hint };
}
