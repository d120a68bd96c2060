/** Routines for gfx instructions that combine several steps. */
import { binade, signBit } from '../floats';
import { commit, isUniform, REGISTER_BYTES, stage } from '../lanes';

enum Operation {
  or3,
  xor3,
  andOr,
  add3,
  mulU24,
  madU24,
  mulHighU32,
  shiftLeftOr,
  shiftLeftAdd,
  flushF32,
  flushF16x2,
}

function low24(words: v128): v128 {
  return v128.and(words, i32x4.splat(0xffffff));
}

function lowWords(first: v128, second: v128): v128 {
  return v128.shuffle<i32>(first, second, 0, 2, 4, 6);
}

function highWords(first: v128, second: v128): v128 {
  return v128.shuffle<i32>(first, second, 1, 3, 5, 7);
}

function compute(operation: Operation, x: v128, y: v128, z: v128, count: i32): v128 {
  if (operation === Operation.or3) return v128.or(v128.or(x, y), z);
  if (operation === Operation.xor3) return v128.xor(v128.xor(x, y), z);
  if (operation === Operation.andOr) return v128.or(v128.and(x, y), z);
  if (operation === Operation.add3) return i32x4.add(i32x4.add(x, y), z);
  if (operation === Operation.mulU24) return i32x4.mul(low24(x), low24(y));
  if (operation === Operation.madU24) return i32x4.add(i32x4.mul(low24(x), low24(y)), z);
  if (operation === Operation.shiftLeftOr) return v128.or(i32x4.shl(x, count), z);
  if (operation === Operation.shiftLeftAdd) return i32x4.add(i32x4.shl(x, count), z);
  if (operation === Operation.mulHighU32) {
    return highWords(i64x2.extmul_low_i32x4_u(x, y), i64x2.extmul_high_i32x4_u(x, y));
  }
  if (operation === Operation.flushF32) {
    return v128.bitselect(signBit(x), x, i32x4.eq(binade(x), i32x4.splat(0)));
  }
  const subnormal = i16x8.eq(v128.and(x, i16x8.splat(0x7c00)), i16x8.splat(0));
  return v128.andnot(x, i16x8.shr_u(subnormal, 1));
}

function onWords(operation: Operation, d: usize, a: usize, b: usize, c: usize): bool {
  const count = load<i32>(b);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const x = v128.load(a + at);
    v128.store(d + at, compute(operation, x, v128.load(b + at), v128.load(c + at), count));
  }
  return true;
}

export function orThree32(d: usize, a: usize, b: usize, c: usize): bool {
  return onWords(Operation.or3, d, a, b, c);
}

export function xorThree32(d: usize, a: usize, b: usize, c: usize): bool {
  return onWords(Operation.xor3, d, a, b, c);
}

export function andOr32(d: usize, a: usize, b: usize, c: usize): bool {
  return onWords(Operation.andOr, d, a, b, c);
}

export function addThree32(d: usize, a: usize, b: usize, c: usize): bool {
  return onWords(Operation.add3, d, a, b, c);
}

export function mulU24(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.mulU24, d, a, b, a);
}

export function madU24(d: usize, a: usize, b: usize, c: usize): bool {
  return onWords(Operation.madU24, d, a, b, c);
}

export function mulHighU32(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.mulHighU32, d, a, b, a);
}

export function shiftLeftOr32(d: usize, a: usize, b: usize, c: usize): bool {
  return isUniform(b) && onWords(Operation.shiftLeftOr, d, a, b, c);
}

export function shiftLeftAdd32(d: usize, a: usize, b: usize, c: usize): bool {
  return isUniform(b) && onWords(Operation.shiftLeftAdd, d, a, b, c);
}

export function flushF32(d: usize, a: usize): bool {
  return onWords(Operation.flushF32, d, a, a, a);
}

export function flushF16x2(d: usize, a: usize): bool {
  return onWords(Operation.flushF16x2, d, a, a, a);
}

/** A 64-bit value's words lie `stride` bytes apart. These give the first and last two lanes of four. */
function firstPairs(pair: usize, stride: i32): v128 {
  return v128.shuffle<i32>(v128.load(pair), v128.load(pair + stride), 0, 4, 1, 5);
}

function lastPairs(pair: usize, stride: i32): v128 {
  return v128.shuffle<i32>(v128.load(pair), v128.load(pair + stride), 2, 6, 3, 7);
}

function storePairs(pair: usize, stride: i32, first: v128, last: v128): void {
  v128.store(pair, lowWords(first, last));
  v128.store(pair + stride, highWords(first, last));
}

function multiplyAddWide(stride: i32, d: usize, a: usize, b: usize, c: usize): bool {
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const x = v128.load(a + at);
    const y = v128.load(b + at);
    const first = i64x2.add(i64x2.extmul_low_i32x4_u(x, y), firstPairs(c + at, stride));
    const last = i64x2.add(i64x2.extmul_high_i32x4_u(x, y), lastPairs(c + at, stride));
    storePairs(d + at, stride, first, last);
  }
  return true;
}

function shiftLeftWide(stride: i32, d: usize, a: usize, counts: usize): bool {
  if (!isUniform(counts)) return false;
  const count = load<i32>(counts);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const first = i64x2.shl(firstPairs(a + at, stride), count);
    storePairs(d + at, stride, first, i64x2.shl(lastPairs(a + at, stride), count));
  }
  return true;
}

export function madU64U32(d: usize, a: usize, b: usize, c: usize): bool {
  return multiplyAddWide(REGISTER_BYTES, d, a, b, c);
}

export function madU64U32Wave64(d: usize, a: usize, b: usize, c: usize): bool {
  return multiplyAddWide(2 * REGISTER_BYTES, d, a, b, c);
}

export function shiftLeft64(d: usize, a: usize, counts: usize): bool {
  return shiftLeftWide(REGISTER_BYTES, d, a, counts);
}

export function shiftLeft64Wave64(d: usize, a: usize, counts: usize): bool {
  return shiftLeftWide(2 * REGISTER_BYTES, d, a, counts);
}

const ROW_BYTES = REGISTER_BYTES / 2;

/** The words at `low` and `high` have a nibble for each of 16 lanes: the lane that it reads. */
function permuteRows(rowFlip: i32, d: usize, a: usize, low: usize, high: usize): bool {
  const picks = u64(load<u32>(low)) | (u64(load<u32>(high)) << 32);
  const inOrder = picks === (u64(0xfedcba98) << 32) + 0x76543210;
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const row = a + ((at & ROW_BYTES) ^ rowFlip);
    let words = v128.load(row + (at & (ROW_BYTES - 1)));
    if (!inOrder) {
      const four = u32(picks >> u64(at & (ROW_BYTES - 1)));
      words = v128.load32_splat(row + 4 * (four & 15));
      words = v128.load32_lane(row + 4 * ((four >> 4) & 15), words, 1);
      words = v128.load32_lane(row + 4 * ((four >> 8) & 15), words, 2);
      words = v128.load32_lane(row + 4 * ((four >> 12) & 15), words, 3);
    }
    stage(at, words);
  }
  return commit(d, i32x4.splat(0));
}

export function permuteOwnRows(d: usize, a: usize, low: usize, high: usize): bool {
  return permuteRows(0, d, a, low, high);
}

export function permuteOtherRows(d: usize, a: usize, low: usize, high: usize): bool {
  return permuteRows(ROW_BYTES, d, a, low, high);
}
