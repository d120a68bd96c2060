/** Settles the usual case, a buffer without a mismatch, from the pages that were written. */
import { WRITTEN } from '../../emulator/machine/region.js';
import { pairPages, type Page, type TouchedMemory } from '../run/touched-pages.js';
import { withReferenceNans, type FloatArea } from './nans.js';
import { addTallies, compareValues, EMPTY_TALLY, type Tally } from './tally.js';

/** Undefined if there is any mismatch. Only a comparison of the whole buffers can describe that. */
export function tallyIfEqual(
  reference: TouchedMemory,
  native: TouchedMemory,
  nanAreas: readonly FloatArea[] = [],
): Tally | undefined {
  if (reference.size !== native.size) return undefined;
  let total = EMPTY_TALLY;
  for (const [first, second] of pairPages(writtenPages(reference), writtenPages(native))) {
    if (!first?.bytes || !second?.bytes) return undefined;
    const expected = { bytes: first.bytes, flags: first.flags };
    const areas = nanAreas.map((area) => withinPage(area, first));
    const actual = withReferenceNans(expected, { bytes: second.bytes, flags: second.flags }, areas);
    const { tally, first: mismatch } = compareValues(expected, actual, 1);
    if (mismatch) return undefined;
    total = addTallies(total, tally);
  }
  return total;
}

function writtenPages({ pages }: TouchedMemory): Page[] {
  return pages.filter(({ anyFlags }) => anyFlags & WRITTEN);
}

function withinPage({ type, ranges }: FloatArea, { start, flags }: Page): FloatArea {
  const inside = ranges?.filter(([from, to]) => from < start + flags.length && to > start);
  return { type, ranges: inside?.map(([from, to]) => [Math.max(from - start, 0), to - start]) };
}
