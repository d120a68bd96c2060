/** Joins what two runs did to one region of memory. */
import { READ, SEVERAL_BLOCKS, WRITTEN } from '../../emulator/machine/region.js';
import { pageOf, pairPages, uniformFlags, type Page, type TouchedMemory } from './touched-pages.js';

type JoinFlags = (earlier: number, later: number) => number;

export function readsEarlierWrites(earlier: TouchedMemory, later: TouchedMemory): boolean {
  return pairPages(earlier.pages, later.pages).some(([first, second]) => {
    if (!first || !second || !(first.anyFlags & WRITTEN && second.anyFlags & READ)) return false;
    return second.flags.some((flag, at) => flag & READ && first.flags[at] & WRITTEN);
  });
}

/** For two ranges of one kernel's blocks, which both started from the same bytes. */
export function joinRanges(earlier: TouchedMemory, later: TouchedMemory): TouchedMemory {
  const shared: JoinFlags = (first, second) =>
    first | second | (first && second ? SEVERAL_BLOCKS : 0);
  const pages = pairPages(earlier.pages, later.pages).map(([first, second]) => {
    if (!first) return second;
    if (!second) return first;
    return pageOf(first.start, joinFlags(first, second, shared), overwritten(first, second));
  });
  return { ...earlier, pages };
}

/**
 * For two kernels, of which the later one started from what the earlier one left. Blocks of
 * different kernels do not race, so a byte is contested only if it was within one.
 */
export function joinKernelsInTurn(earlier: TouchedMemory, later: TouchedMemory): TouchedMemory {
  const settled = (flag: number): number => (flag & WRITTEN ? flag : flag & ~SEVERAL_BLOCKS);
  const inTurn: JoinFlags = (first, second) => settled(first) | settled(second);
  const pages = pairPages(earlier.pages, later.pages).map(([first, second]) => {
    if (!first) return second;
    if (!second) return first;
    return pageOf(first.start, joinFlags(first, second, inTurn), second.bytes ?? first.bytes);
  });
  return { ...later, pages };
}

function joinFlags(first: Page, second: Page, join: JoinFlags): Uint8Array {
  if (first.isUniform && second.isUniform) {
    return uniformFlags(join(first.anyFlags, second.anyFlags), first.flags.length);
  }
  return second.flags.map((flag, at) => join(first.flags[at], flag));
}

function overwritten({ bytes: before }: Page, { bytes, flags, anyFlags }: Page): Page['bytes'] {
  if (!before) return bytes;
  if (!bytes || !(anyFlags & WRITTEN)) return before;
  return bytes.map((byte, at) => (flags[at] & WRITTEN ? byte : before[at]));
}
