/** A few blocks touch little of a large buffer, so a result is scanned by pages. */
import { haveSameBytes } from '../compare/tally.js';

export const PAGE_BYTES = 4096;
const UNTOUCHED = new Uint8Array(PAGE_BYTES);

/** Where the pages with any flag start and end. */
export function* touchedRanges(flags: Uint8Array): Iterable<readonly [start: number, end: number]> {
  for (let start = 0; start < flags.length; start += PAGE_BYTES) {
    const page = flags.subarray(start, start + PAGE_BYTES);
    if (!haveSameBytes(page, UNTOUCHED.subarray(0, page.length)))
      yield [start, start + page.length];
  }
}

/** Whether any byte has one of the bits of `mask`. */
export function hasFlag(flags: Uint8Array, mask: number): boolean {
  for (const [start, end] of touchedRanges(flags)) {
    for (let index = start; index < end; index++) if (flags[index] & mask) return true;
  }
  return false;
}

export function countTouched(flags: Uint8Array): number {
  let count = 0;
  for (const [start, end] of touchedRanges(flags)) {
    for (let index = start; index < end; index++) if (flags[index]) count++;
  }
  return count;
}
