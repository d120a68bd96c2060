/**
 * The f32 tricks of the steps hold only for finite values of moderate size. An output that any
 * other value reaches is marked, and unless specials.ts settles it, the caller computes it by the
 * plain definition.
 */
import { LINE_BYTES } from '../../tile-codes';
import { larger, magnitude, outsideRange, powerOfTwo } from '../floats';
import { ACROSS, DOWN, MOST_LINES, SUMS } from './tiles';

export const FACTOR_RANGE = 30;
const SUM_RANGE = 64;

/** C, as it was before the steps. */
export const STARTS = memory.data(MOST_LINES * LINE_BYTES, 64);
export const MARKS = memory.data(MOST_LINES * LINE_BYTES, 64);
const DOWN_MARKS = memory.data(LINE_BYTES, 64);

export function marksOffset(): usize {
  return MARKS;
}

export function mark(at: usize, mask: v128): void {
  v128.store(at, v128.or(v128.load(at), mask));
}

/** Whether `markStarts` would mark no f32 sum. */
export function sumsAreInRange(lines: i32): bool {
  // Taking one off turns zero into the largest value, which the minimum passes over.
  const one = i32x4.splat(1);
  let least = i32x4.splat(-1);
  let most = i32x4.splat(0);
  for (let line = SUMS; line < SUMS + lines * LINE_BYTES; line += LINE_BYTES) {
    /* unroll 4 */ for (let at = 0; at < LINE_BYTES; at += 16) {
      const size = magnitude(v128.load(line + at));
      least = i32x4.min_u(least, i32x4.sub(size, one));
      most = larger(most, size);
    }
  }
  const tiny = i32x4.lt_u(least, i32x4.sub(powerOfTwo(-SUM_RANGE), one));
  return !v128.any_true(v128.or(tiny, i32x4.gt_s(most, powerOfTwo(SUM_RANGE))));
}

/** Keeps C, and marks where it is out of range: for integers, where 32 products could pass a bound. */
export function markStarts(isInteger: bool, lines: i32): void {
  for (let at = 0; at < lines * LINE_BYTES; at += 16) {
    const sums = v128.load(at, SUMS);
    const nearBound = i32x4.shr_s(i32x4.add(i32x4.abs(sums), i32x4.splat(1 << 22)), 31);
    v128.store(at, sums, STARTS);
    v128.store(at, isInteger ? nearBound : outsideRange(sums, SUM_RANGE), MARKS);
  }
}

function entriesOutOfRange(entries: usize, slots: usize, length: i32): v128 {
  let marks = i32x4.splat(0);
  for (let index = 0; index < length; index++) {
    const values = v128.load(entries + load<u32>(slots + 4 * index));
    marks = v128.or(marks, outsideRange(values, FACTOR_RANGE));
  }
  return marks;
}

/** Marks the outputs that a factor out of range reaches. `slots` lists `length` slot offsets. */
/* out of line */ export function markFactors(slots: usize, length: i32, lines: i32): void {
  for (let entry = 0; entry < LINE_BYTES; entry += 16) {
    v128.store(DOWN_MARKS + entry, entriesOutOfRange(DOWN + entry, slots, length));
  }
  for (let entry = 0; entry < LINE_BYTES; entry += 16) {
    const across = entriesOutOfRange(ACROSS + entry, slots, length);
    for (let line = 0; line < lines; line++) {
      const down = v128.load32_splat(DOWN_MARKS + 4 * line);
      mark(MARKS + line * LINE_BYTES + entry, v128.or(across, down));
    }
  }
}

export function areAllMarked(lines: i32): bool {
  for (let at = 0; at < lines * LINE_BYTES; at += 16) {
    if (!i32x4.all_true(v128.load(at, MARKS))) return false;
  }
  return true;
}

export function isAnyMarked(lines: i32): bool {
  let any = i32x4.splat(0);
  for (let at = 0; at < lines * LINE_BYTES; at += 16) any = v128.or(any, v128.load(at, MARKS));
  return v128.any_true(any);
}
