/** Joins what two runs did to one region of memory. */
import { FLAGS } from '../../emulator/machine/records.js';
import {
  ORDER_MATTERS,
  PAGE_BYTES,
  READ,
  SEVERAL_BLOCKS,
  UPDATED,
  WRITTEN,
} from '../../emulator/machine/region.js';
import { pageOf, pairPages, type Page, type TouchedMemory } from './touched-pages.js';

/** The flags that a byte has after both runs, at `FLAG_VALUES * earlier + later`. */
type FlagTable = Uint8Array;

const FLAG_VALUES = FLAGS + 1;

function tabulate(join: (earlier: number, later: number) => number): FlagTable {
  const table = new Uint8Array(FLAG_VALUES ** 2);
  return table.map((_, at) => join(Math.floor(at / FLAG_VALUES), at % FLAG_VALUES));
}

/** The flags of a byte that two sets of blocks used. They cannot tell whether two stores were equal. */
export function flagsOfBoth(first: number, second: number): number {
  const flags = first | second;
  if (!first || !second) return flags;
  const dependsOnOrder =
    flags & UPDATED ? !(first & second & UPDATED) : flags & READ && flags & WRITTEN;
  return flags | SEVERAL_BLOCKS | (dependsOnOrder ? ORDER_MATTERS : 0);
}

const OF_RANGES = tabulate(flagsOfBoth);

/** Blocks of different kernels do not race, so a byte is contested only if it was within one. */
function settled(flag: number): number {
  const isContested = flag & WRITTEN && flag & SEVERAL_BLOCKS;
  return isContested ? flag : flag & (READ | WRITTEN);
}

const OF_KERNELS = tabulate((first, second) => settled(first) | settled(second));

/** A store counts too: only one that runs after the other can be compared with it. */
export function usesEarlierWrites(earlier: TouchedMemory, later: TouchedMemory): boolean {
  return pairPages(earlier.pages, later.pages).some(([first, second]) => {
    if (!first || !second || !(first.anyFlags & WRITTEN)) return false;
    return second.flags.some((flag, at) => flag && first.flags[at] & WRITTEN);
  });
}

/** For two ranges of one kernel's blocks, which both started from the same bytes. */
export function joinRanges(earlier: TouchedMemory, later: TouchedMemory): TouchedMemory {
  return { ...earlier, pages: joinPages(earlier, later, OF_RANGES) };
}

/** For two kernels, of which the later one started from what the earlier one left. */
export function joinKernelsInTurn(earlier: TouchedMemory, later: TouchedMemory): TouchedMemory {
  return { ...later, pages: joinPages(earlier, later, OF_KERNELS) };
}

function joinPages(earlier: TouchedMemory, later: TouchedMemory, table: FlagTable): Page[] {
  return pairPages(earlier.pages, later.pages).map(([first, second]) => {
    if (!first) return second;
    if (!second) return first;
    const page = pageOf(first.start, joinFlags(first, second, table));
    return { ...page, bytes: overwritten(first, second) };
  });
}

const joinedFlags = new Uint8Array(PAGE_BYTES);

/** The result stays valid until the next. */
function joinFlags(first: Page, second: Page, table: FlagTable): Uint8Array {
  const [earlier, later] = [first.flags, second.flags];
  const flags = joinedFlags.subarray(0, later.length);
  const count = first.isUniform && second.isUniform ? 1 : flags.length;
  for (let at = 0; at < count; at++) flags[at] = table[FLAG_VALUES * earlier[at] + later[at]];
  return flags.fill(flags[0], count);
}

function overwritten({ bytes: before }: Page, { bytes, flags, anyFlags }: Page): Page['bytes'] {
  if (!before) return bytes;
  if (!bytes || !(anyFlags & WRITTEN)) return before;
  const after = new Uint8Array(before);
  for (let at = 0; at < after.length; at++) if (flags[at] & WRITTEN) after[at] = bytes[at];
  return after;
}
