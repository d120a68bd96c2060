/** A few blocks touch little of a large buffer, so a result is stored and scanned by pages. */
import { haveSameBytes, sliceValues, type Values } from '../compare/tally.js';

const PAGE_BYTES = 4096;
const UNTOUCHED = new Uint8Array(PAGE_BYTES);

export interface Page extends Values {
  readonly start: number;
}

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

export function touchedPages(values: Values): Page[] {
  return Array.from(touchedRanges(values.flags), ([start, end]) => ({
    start,
    ...sliceValues(values, start, end),
  }));
}

/** @param before What the buffer held before the run. */
export function withPages(before: Uint8Array, pages: readonly Page[]): Values {
  const values = { bytes: new Uint8Array(before), flags: new Uint8Array(before.length) };
  for (const { start, bytes, flags } of pages) {
    values.bytes.set(bytes, start);
    values.flags.set(flags, start);
  }
  return values;
}
