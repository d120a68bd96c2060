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
import { remembered } from '../../support/lazy.js';
import { pageOf, pairPages, type Page, type TouchedMemory } from './touched-pages.js';

type OfTwoPages<T> = (first: Page, second: Page) => T;

/** Most pages share their array of flags with others, so `workOut` runs once for each two arrays. */
function byFlags<T extends object>(workOut: OfTwoPages<T>): OfTwoPages<T> {
  const known = new WeakMap<Uint8Array, WeakMap<Uint8Array, T>>();
  return (first, second) => {
    const withFirst = remembered(known, first.flags, () => new WeakMap<Uint8Array, T>());
    return remembered(withFirst, second.flags, () => workOut(first, second));
  };
}

/** The flags that a page has after both runs. */
type JoinFlags = OfTwoPages<Pick<Page, 'flags' | 'anyFlags' | 'isUniform'>>;

const FLAG_VALUES = FLAGS + 1;
const joinedFlags = new Uint8Array(PAGE_BYTES);

function joiningBy(join: (earlier: number, later: number) => number): JoinFlags {
  const table = new Uint8Array(FLAG_VALUES ** 2).map((_, at) =>
    join(Math.floor(at / FLAG_VALUES), at % FLAG_VALUES),
  );
  return byFlags((first, second) => {
    const [earlier, later] = [first.flags, second.flags];
    const flags = joinedFlags.subarray(0, later.length);
    const count = first.isUniform && second.isUniform ? 1 : flags.length;
    for (let at = 0; at < count; at++) flags[at] = table[FLAG_VALUES * earlier[at] + later[at]];
    return pageOf(first.start, flags.fill(flags[0], count));
  });
}

/** The flags of a byte that two sets of blocks used. They cannot tell whether two stores were equal. */
export function flagsOfBoth(first: number, second: number): number {
  const flags = first | second;
  if (!first || !second) return flags;
  const dependsOnOrder =
    flags & UPDATED ? !(first & second & UPDATED) : flags & READ && flags & WRITTEN;
  return flags | SEVERAL_BLOCKS | (dependsOnOrder ? ORDER_MATTERS : 0);
}

const OF_RANGES = joiningBy(flagsOfBoth);

/** Blocks of different kernels do not race, so a byte is contested only if it was within one. */
function settled(flag: number): number {
  const isContested = flag & WRITTEN && flag & SEVERAL_BLOCKS;
  return isContested ? flag : flag & (READ | WRITTEN);
}

const OF_KERNELS = joiningBy((first, second) => settled(first) | settled(second));

const overlapOf = byFlags(({ flags: earlier }, { flags: later }) => {
  let usedFlags = 0;
  for (let at = 0; at < later.length; at++) if (later[at] !== 0) usedFlags |= earlier[at];
  return { usesWrites: (usedFlags & WRITTEN) !== 0 };
});

/** A store counts too: only one that runs after the other can be compared with it. */
export function usesEarlierWrites(earlier: TouchedMemory, later: TouchedMemory): boolean {
  return pairPages(earlier.pages, later.pages).some(([first, second]) => {
    if (!first || !second || !(first.anyFlags & WRITTEN)) return false;
    return overlapOf(first, second).usesWrites;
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

function joinPages(earlier: TouchedMemory, later: TouchedMemory, joinFlags: JoinFlags): Page[] {
  return pairPages(earlier.pages, later.pages).map(([first, second]) => {
    if (!first) return second;
    if (!second) return first;
    const { flags, anyFlags, isUniform } = joinFlags(first, second);
    return { start: first.start, flags, anyFlags, isUniform, bytes: overwritten(first, second) };
  });
}

function overwritten({ bytes: before }: Page, { bytes, flags, anyFlags }: Page): Page['bytes'] {
  if (!before) return bytes;
  if (!bytes || !(anyFlags & WRITTEN)) return before;
  const after = new Uint8Array(before);
  for (let at = 0; at < after.length; at++) if (flags[at] & WRITTEN) after[at] = bytes[at];
  return after;
}
