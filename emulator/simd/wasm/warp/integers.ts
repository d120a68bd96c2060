/** Integer and bit routines on whole registers. */
import { REGISTER_BYTES } from '../lanes';

enum Operation {
  add,
  sub,
  mul,
  mad,
  and,
  or,
  xor,
  not,
  copy,
  minSigned,
  maxSigned,
  minUnsigned,
  maxUnsigned,
  addHalves,
  minHalves,
  maxHalves,
  bitSelect,
  prmt,
  perm,
}

function splatByte(value: i32): v128 {
  return i8x16.splat(i8(value));
}

/** Four byte indices. 0x80 gives 0 on every CPU. */
const ALL_FOUR = 0x03020100;
const NO_BYTES: i32 = 0x80808080;

/**
 * Each selector, below 16, looks up which byte of its own lane to take from `low`, and from `high`.
 * From 8 on, it takes that byte's sign.
 */
function pickBytes(low: v128, high: v128, selectors: v128, inLow: v128, inHigh: v128): v128 {
  const laneStarts = i32x4(0, 0x04040404, 0x08080808, 0x0c0c0c0c);
  const bytes = v128.or(
    i8x16.relaxed_swizzle(low, v128.or(i8x16.relaxed_swizzle(inLow, selectors), laneStarts)),
    i8x16.relaxed_swizzle(high, v128.or(i8x16.relaxed_swizzle(inHigh, selectors), laneStarts)),
  );
  const signs = i8x16.lt_s(bytes, splatByte(0));
  return i8x16.relaxed_laneselect(signs, bytes, i8x16.gt_s(selectors, splatByte(7)));
}

function prmt(low: v128, high: v128, nibbles: v128): v128 {
  const half = v128.and(nibbles, i32x4.splat(0xffff));
  const pairs = v128.and(v128.or(half, i32x4.shl(half, 8)), i32x4.splat(0x00ff00ff));
  const selectors = v128.and(v128.or(pairs, i32x4.shl(pairs, 4)), splatByte(15));
  const inLow = i32x4(ALL_FOUR, NO_BYTES, ALL_FOUR, NO_BYTES);
  return pickBytes(low, high, selectors, inLow, i32x4(NO_BYTES, ALL_FOUR, NO_BYTES, ALL_FOUR));
}

/** Selectors 8-11 give the signs of the four halves, 12 gives 0, and higher ones give 0xff. */
function perm(high: v128, low: v128, selectors: v128): v128 {
  const capped = i8x16.min_u(selectors, splatByte(13));
  const inLow = i32x4(ALL_FOUR, NO_BYTES, 0x80800301, NO_BYTES);
  const inHigh = i32x4(NO_BYTES, ALL_FOUR, 0x03018080, NO_BYTES);
  return v128.or(pickBytes(low, high, capped, inLow, inHigh), i8x16.eq(capped, splatByte(13)));
}

function compute(operation: Operation, a: usize, b: usize, c: usize): v128 {
  const x = v128.load(a);
  if (operation === Operation.copy) return x;
  if (operation === Operation.not) return v128.not(x);
  const y = v128.load(b);
  if (operation === Operation.add) return i32x4.add(x, y);
  if (operation === Operation.sub) return i32x4.sub(x, y);
  if (operation === Operation.mul) return i32x4.mul(x, y);
  if (operation === Operation.and) return v128.and(x, y);
  if (operation === Operation.or) return v128.or(x, y);
  if (operation === Operation.xor) return v128.xor(x, y);
  if (operation === Operation.minSigned) return i32x4.min_s(x, y);
  if (operation === Operation.maxSigned) return i32x4.max_s(x, y);
  if (operation === Operation.minUnsigned) return i32x4.min_u(x, y);
  if (operation === Operation.maxUnsigned) return i32x4.max_u(x, y);
  if (operation === Operation.addHalves) return i16x8.add(x, y);
  if (operation === Operation.minHalves) return i16x8.min_u(x, y);
  if (operation === Operation.maxHalves) return i16x8.max_u(x, y);
  const z = v128.load(c);
  if (operation === Operation.bitSelect) return v128.bitselect(y, z, x);
  if (operation === Operation.mad) return i32x4.add(i32x4.mul(x, y), z);
  return operation === Operation.prmt ? prmt(x, y, z) : perm(x, y, z);
}

function onWords(operation: Operation, d: usize, a: usize, b: usize, c: usize): bool {
  /* unroll 4 */ for (let at = 0; at < REGISTER_BYTES; at += 32) {
    v128.store(d + at, compute(operation, a + at, b + at, c + at));
    v128.store(d + at + 16, compute(operation, a + at + 16, b + at + 16, c + at + 16));
  }
  return true;
}

export function add32(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.add, d, a, b, a);
}

export function sub32(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.sub, d, a, b, a);
}

export function mul32(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.mul, d, a, b, a);
}

export function and32(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.and, d, a, b, a);
}

export function or32(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.or, d, a, b, a);
}

export function xor32(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.xor, d, a, b, a);
}

export function mad32(d: usize, a: usize, b: usize, c: usize): bool {
  return onWords(Operation.mad, d, a, b, c);
}

export function not32(d: usize, a: usize): bool {
  return onWords(Operation.not, d, a, a, a);
}

export function copy32(d: usize, a: usize): bool {
  return onWords(Operation.copy, d, a, a, a);
}

export function minS32(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.minSigned, d, a, b, a);
}

export function maxS32(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.maxSigned, d, a, b, a);
}

export function minU32(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.minUnsigned, d, a, b, a);
}

export function maxU32(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.maxUnsigned, d, a, b, a);
}

export function permuteByNibbles(d: usize, a: usize, b: usize, c: usize): bool {
  return onWords(Operation.prmt, d, a, b, c);
}

export function permuteByBytes(d: usize, a: usize, b: usize, c: usize): bool {
  return onWords(Operation.perm, d, a, b, c);
}

export function addU16x2(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.addHalves, d, a, b, a);
}

export function minU16x2(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.minHalves, d, a, b, a);
}

export function maxU16x2(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.maxHalves, d, a, b, a);
}

export function bitSelect32(d: usize, a: usize, b: usize, c: usize): bool {
  return onWords(Operation.bitSelect, d, a, b, c);
}
