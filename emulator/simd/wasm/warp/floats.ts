/** Float arithmetic on whole registers. But for the `Amd` ones, a NaN result declines. */
import {
  flushed,
  fromF64,
  highToF64,
  isNan,
  lowHalves,
  lowToF64,
  narrowToF16,
  narrowToF16Pair,
  sumToOdd,
  wideSumToOdd,
  widenF16,
} from '../floats';
import { lowerHalves, upperHalves } from '../matrix/halves';
import { commit, REGISTER_BYTES, stage } from '../lanes';

enum Operation {
  add,
  sub,
  mul,
  fma,
  min,
  max,
  div,
  sqrt,
  /** As `fma`, on a CPU that fuses. */
  nativeFma,
}

let fuses = false;

/** A relaxed multiply-add either always fuses or never does. Only a fused one keeps 2^-24 here. */
export function useFusing(wanted: bool): bool {
  const factor = f32x4.splat(1 + f32(wanted) / 4096);
  fuses = v128.any_true(f32x4.relaxed_madd(factor, factor, f32x4.splat(-1 - f32(wanted) / 2048)));
  return fuses;
}

function fmaToF32(x: v128, y: v128, z: v128): v128 {
  return fromF64(
    wideSumToOdd(f64x2.mul(lowToF64(x), lowToF64(y)), lowToF64(z)),
    wideSumToOdd(f64x2.mul(highToF64(x), highToF64(y)), highToF64(z)),
  );
}

/** A result bound for f16 is rounded in such a way that rounding it again does no harm. */
function compute(operation: Operation, toF16: bool, x: v128, y: v128, z: v128): v128 {
  if (operation === Operation.add) return f32x4.add(x, y);
  if (operation === Operation.sub) return f32x4.sub(x, y);
  if (operation === Operation.mul) return f32x4.mul(x, y);
  if (operation === Operation.min) return f32x4.min(x, y);
  if (operation === Operation.max) return f32x4.max(x, y);
  if (operation === Operation.div) return f32x4.div(x, y);
  if (operation === Operation.sqrt) return f32x4.sqrt(x);
  if (operation === Operation.nativeFma) return f32x4.relaxed_madd(x, y, z);
  return toF16 ? sumToOdd(f32x4.mul(x, y), z) : fmaToF32(x, y, z);
}

function flushIf(flushing: bool, values: v128): v128 {
  return flushing ? flushed(values) : values;
}

function onF32(operation: Operation, flushing: bool, d: usize, a: usize, b: usize, c: usize): bool {
  const isFma = operation === Operation.fma || operation === Operation.nativeFma;
  let nans = i32x4.splat(0);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const x = flushIf(flushing, v128.load(a + at));
    const y = flushIf(flushing, v128.load(b + at));
    const z = isFma ? flushIf(flushing, v128.load(c + at)) : x;
    const result = compute(operation, false, x, y, z);
    nans = v128.or(nans, isNan(result));
    if (flushing && (operation === Operation.mul || isFma)) {
      // A card flushes some results that round up to the least normal, so those are declined too.
      nans = v128.or(nans, i32x4.eq(f32x4.abs(result), i32x4.splat(0x0080_0000)));
    }
    stage(at, flushIf(flushing, result));
  }
  return commit(d, nans);
}

function onF16x2(operation: Operation, d: usize, a: usize, b: usize, c: usize): bool {
  let nans = i32x4.splat(0);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const x = v128.load(a + at);
    const y = v128.load(b + at);
    const z = operation === Operation.fma ? v128.load(c + at) : x;
    const low = compute(operation, true, lowHalves(x), lowHalves(y), lowHalves(z));
    const high = compute(operation, true, widenF16(x), widenF16(y), widenF16(z));
    nans = v128.or(nans, v128.or(isNan(low), isNan(high)));
    stage(at, narrowToF16Pair(low, high));
  }
  return commit(d, nans);
}

/** Flips the magnitudes of negative halves, so that they are ordered as integers. It undoes itself. */
function orderedHalves(words: v128): v128 {
  return v128.xor(words, i16x8.shr_u(i16x8.shr_s(words, 15), 1));
}

function extremeHalves(operation: Operation, d: usize, a: usize, b: usize): bool {
  const magnitudes = i16x8.splat(0x7fff);
  let largest = i32x4.splat(0);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const x = v128.load(a + at);
    const y = v128.load(b + at);
    largest = i16x8.max_s(largest, i16x8.max_s(v128.and(x, magnitudes), v128.and(y, magnitudes)));
    const first = orderedHalves(x);
    const second = orderedHalves(y);
    const isMin = operation === Operation.min;
    stage(at, orderedHalves(isMin ? i16x8.min_s(first, second) : i16x8.max_s(first, second)));
  }
  return commit(d, i16x8.gt_s(largest, i16x8.splat(0x7c00)));
}

function nanHalves(words: v128): v128 {
  return i16x8.gt_s(v128.and(words, i16x8.splat(0x7fff)), i16x8.splat(0x7c00));
}

function passOnNans(source: v128, otherwise: v128): v128 {
  return v128.bitselect(v128.or(source, i16x8.splat(0x200)), otherwise, nanHalves(source));
}

function signallingHalves(words: v128): v128 {
  return i16x8.ne(passOnNans(words, words), words);
}

function nanProducts(x: v128, y: v128): v128 {
  const low = f32x4.mul(lowHalves(x), lowHalves(y));
  return upperHalves(isNan(low), isNan(f32x4.mul(widenF16(x), widenF16(y))));
}

/**
 * As `onF16x2`, with AMD's rule of numerics/nans.ts. `min` and `max` prefer a number to a NaN. All
 * decline on a signalling one, where the mode matters.
 */
/* out of line */ function withAmdNans(
  operation: Operation,
  d: usize,
  a: usize,
  b: usize,
  c: usize,
): bool {
  let signalling = i32x4.splat(0);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    let x = v128.load(a + at);
    let y = v128.load(b + at);
    let z = operation === Operation.fma ? v128.load(c + at) : i32x4.splat(0);
    const inFactors = v128.or(signallingHalves(x), signallingHalves(y));
    signalling = v128.or(signalling, v128.or(inFactors, signallingHalves(z)));
    if (operation === Operation.min || operation === Operation.max) {
      y = v128.bitselect(x, y, nanHalves(y));
      x = v128.bitselect(y, x, nanHalves(x));
    }
    if (operation === Operation.fma) z = v128.andnot(z, nanProducts(x, y));
    const low = compute(operation, true, lowHalves(x), lowHalves(y), lowHalves(z));
    const high = compute(operation, true, widenF16(x), widenF16(y), widenF16(z));
    const invalid = upperHalves(isNan(low), isNan(high));
    const results = v128.bitselect(i16x8.splat(i16(0xfe00)), narrowToF16Pair(low, high), invalid);
    // AMD subtracts by negating, so a NaN changes its sign too.
    if (operation === Operation.sub) y = v128.xor(y, i16x8.splat(-0x8000));
    stage(at, passOnNans(x, passOnNans(y, passOnNans(z, results))));
  }
  return commit(d, signalling);
}

/** Ignores the sources' high halves, and clears the result's. */
function onF16(operation: Operation, d: usize, a: usize, b: usize, c: usize): bool {
  let nans = i32x4.splat(0);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const x = lowHalves(v128.load(a + at));
    const z = operation === Operation.fma ? lowHalves(v128.load(c + at)) : x;
    const result = compute(operation, true, x, lowHalves(v128.load(b + at)), z);
    nans = v128.or(nans, isNan(result));
    stage(at, narrowToF16(result));
  }
  return commit(d, nans);
}

export function addF32(d: usize, a: usize, b: usize): bool {
  return onF32(Operation.add, false, d, a, b, a);
}

export function addF32Flushing(d: usize, a: usize, b: usize): bool {
  return onF32(Operation.add, true, d, a, b, a);
}

export function addF16(d: usize, a: usize, b: usize): bool {
  return onF16(Operation.add, d, a, b, a);
}

export function addF16x2(d: usize, a: usize, b: usize): bool {
  return onF16x2(Operation.add, d, a, b, a);
}

export function subF32(d: usize, a: usize, b: usize): bool {
  return onF32(Operation.sub, false, d, a, b, a);
}

export function subF32Flushing(d: usize, a: usize, b: usize): bool {
  return onF32(Operation.sub, true, d, a, b, a);
}

export function subF16(d: usize, a: usize, b: usize): bool {
  return onF16(Operation.sub, d, a, b, a);
}

export function subF16x2(d: usize, a: usize, b: usize): bool {
  return onF16x2(Operation.sub, d, a, b, a);
}

export function mulF32(d: usize, a: usize, b: usize): bool {
  return onF32(Operation.mul, false, d, a, b, a);
}

export function mulF32Flushing(d: usize, a: usize, b: usize): bool {
  return onF32(Operation.mul, true, d, a, b, a);
}

export function mulF16(d: usize, a: usize, b: usize): bool {
  return onF16(Operation.mul, d, a, b, a);
}

export function mulF16x2(d: usize, a: usize, b: usize): bool {
  return onF16x2(Operation.mul, d, a, b, a);
}

export function fmaF32(d: usize, a: usize, b: usize, c: usize): bool {
  if (fuses) return onF32(Operation.nativeFma, false, d, a, b, c);
  return onF32(Operation.fma, false, d, a, b, c);
}

export function fmaF32Flushing(d: usize, a: usize, b: usize, c: usize): bool {
  if (fuses) return onF32(Operation.nativeFma, true, d, a, b, c);
  return onF32(Operation.fma, true, d, a, b, c);
}

export function fmaF16(d: usize, a: usize, b: usize, c: usize): bool {
  return onF16(Operation.fma, d, a, b, c);
}

export function fmaF16x2(d: usize, a: usize, b: usize, c: usize): bool {
  return onF16x2(Operation.fma, d, a, b, c);
}

export function quotientF32(d: usize, a: usize, b: usize): bool {
  return onF32(Operation.div, false, d, a, b, a);
}

export function rootF32(d: usize, a: usize): bool {
  return onF32(Operation.sqrt, false, d, a, a, a);
}

export function minF32(d: usize, a: usize, b: usize): bool {
  return onF32(Operation.min, false, d, a, b, a);
}

export function minF32Flushing(d: usize, a: usize, b: usize): bool {
  return onF32(Operation.min, true, d, a, b, a);
}

export function minF16(d: usize, a: usize, b: usize): bool {
  return onF16(Operation.min, d, a, b, a);
}

export function minF16x2(d: usize, a: usize, b: usize): bool {
  return extremeHalves(Operation.min, d, a, b);
}

export function maxF32(d: usize, a: usize, b: usize): bool {
  return onF32(Operation.max, false, d, a, b, a);
}

export function maxF32Flushing(d: usize, a: usize, b: usize): bool {
  return onF32(Operation.max, true, d, a, b, a);
}

export function maxF16(d: usize, a: usize, b: usize): bool {
  return onF16(Operation.max, d, a, b, a);
}

export function maxF16x2(d: usize, a: usize, b: usize): bool {
  return extremeHalves(Operation.max, d, a, b);
}

export function addF16x2Amd(d: usize, a: usize, b: usize): bool {
  return addF16x2(d, a, b) || withAmdNans(Operation.add, d, a, b, a);
}

export function subF16x2Amd(d: usize, a: usize, b: usize): bool {
  return subF16x2(d, a, b) || withAmdNans(Operation.sub, d, a, b, a);
}

export function mulF16x2Amd(d: usize, a: usize, b: usize): bool {
  return mulF16x2(d, a, b) || withAmdNans(Operation.mul, d, a, b, a);
}

export function fmaF16x2Amd(d: usize, a: usize, b: usize, c: usize): bool {
  return fmaF16x2(d, a, b, c) || withAmdNans(Operation.fma, d, a, b, c);
}

export function minF16x2Amd(d: usize, a: usize, b: usize): bool {
  return minF16x2(d, a, b) || withAmdNans(Operation.min, d, a, b, a);
}

export function maxF16x2Amd(d: usize, a: usize, b: usize): bool {
  return maxF16x2(d, a, b) || withAmdNans(Operation.max, d, a, b, a);
}

/** `v_pack_b32_f16`. It declines on a signalling NaN. */
export function packF16(d: usize, low: usize, high: usize): bool {
  let signalling = i32x4.splat(0);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const words = lowerHalves(v128.load(low + at), v128.load(high + at));
    signalling = v128.or(signalling, signallingHalves(words));
    stage(at, words);
  }
  return commit(d, signalling);
}
