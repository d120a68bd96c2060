/** Conversions and rounding on four f32 lanes. */
import {
  binades,
  exponentSteps,
  firstOf,
  lowerHalves,
  powersOfTwo,
  secondOf,
  signBits,
  upperHalves,
} from './matrix/halves';

export function magnitude(values: v128): v128 {
  return v128.and(values, i32x4.splat(0x7fffffff));
}

export function signBit(values: v128): v128 {
  return v128.and(values, i32x4.splat(0x80000000));
}

/** The power of two at or below each magnitude; 0 for zero. */
export function binade(values: v128): v128 {
  return v128.and(values, i32x4.splat(0x7f800000));
}

/** Turns subnormals into the zeros of their signs. */
export function flushed(values: v128): v128 {
  const isSubnormal = i32x4.eq(binade(values), i32x4.splat(0));
  return v128.andnot(values, i32x4.shr_u(isSubnormal, 1));
}

/** For positive floats, whose bits are ordered as their values are. */
export function larger(x: v128, y: v128): v128 {
  return i32x4.max_s(x, y);
}

/** Of a power of two. Zero gives 2^127. */
export function reciprocal(power: v128): v128 {
  return i32x4.sub(i32x4.splat(254 << 23), power);
}

/** For values below 2^31 in magnitude. What others give depends on the CPU. */
export function truncated(values: v128): v128 {
  return i32x4.relaxed_trunc_f32x4_s(values);
}

export function powerOfTwo(exponent: i32): v128 {
  return i32x4.splat((exponent + 127) << 23);
}

/** A mask of the lanes that are neither zero nor from 2^-limit to 2^limit. */
export function outsideRange(values: v128, limit: i32): v128 {
  const size = magnitude(values);
  const tiny = v128.andnot(i32x4.lt_s(size, powerOfTwo(-limit)), i32x4.eq(size, i32x4.splat(0)));
  return v128.or(tiny, i32x4.gt_s(size, powerOfTwo(limit)));
}

/** What rounding took from `sum`, which is x + y: exact. */
function additionError(x: v128, y: v128, sum: v128): v128 {
  const yPart = f32x4.sub(sum, x);
  return f32x4.add(f32x4.sub(x, f32x4.sub(sum, yPart)), f32x4.sub(y, yPart));
}

/** x + y rounded to odd, which a later rounding to f16 cannot tell from the exact sum. */
export function sumToOdd(x: v128, y: v128): v128 {
  const sum = f32x4.add(x, y);
  const error = additionError(x, y, sum);
  const inexact = f32x4.gt(f32x4.abs(error), f32x4.splat(0));
  const overshot = v128.and(inexact, i32x4.shr_s(v128.xor(sum, error), 31));
  return v128.or(i32x4.add(sum, overshot), i32x4.shr_u(inexact, 31));
}

/** The same for two f64 lanes, ahead of a rounding to f32. */
export function wideSumToOdd(x: v128, y: v128): v128 {
  const sum = f64x2.add(x, y);
  const yPart = f64x2.sub(sum, x);
  const error = f64x2.add(f64x2.sub(x, f64x2.sub(sum, yPart)), f64x2.sub(y, yPart));
  const inexact = f64x2.gt(f64x2.abs(error), f64x2.splat(0));
  const overshot = v128.and(i64x2.shr_u(inexact, 63), i64x2.shr_u(v128.xor(sum, error), 63));
  return v128.or(i64x2.sub(sum, overshot), i64x2.shr_u(inexact, 63));
}

export function lowToF64(values: v128): v128 {
  return f64x2.promote_low_f32x4(values);
}

export function highToF64(values: v128): v128 {
  return f64x2.promote_low_f32x4(v128.shuffle<i64>(values, values, 1, 1));
}

export function fromF64(low: v128, high: v128): v128 {
  return v128.shuffle<i64>(f32x4.demote_f64x2_zero(low), f32x4.demote_f64x2_zero(high), 0, 2);
}

/** The magnitude bits of a small float at the top of each word, lined up with an f32's. */
function alignedField(words: v128, exponentBits: i32, mantissaBits: i32): v128 {
  const mask = ((1 << (exponentBits + mantissaBits)) - 1) << (23 - mantissaBits);
  return v128.and(i32x4.shr_u(words, 8 - exponentBits), i32x4.splat(mask));
}

/** Reads the top exponent as a number's. Makes no f32 subnormal, which is slow on some CPUs. */
function fieldValue(field: v128, minExponent: i32): v128 {
  const asNormal = i32x4.add(field, powerOfTwo(minExponent - 1));
  const asSubnormal = f32x4.sub(f32x4.add(asNormal, asNormal), powerOfTwo(minExponent));
  return i32x4.min_s(asNormal, asSubnormal);
}

/** e5m2 is an f16 cut short. */
function widenFiveBitExponent(words: v128, mantissaBits: i32): v128 {
  const field = alignedField(words, 5, mantissaBits);
  const special = binade(i32x4.gt_s(field, i32x4.splat((31 << 23) - 1)));
  return v128.or(v128.or(fieldValue(field, -14), special), signBit(words));
}

/** These read the top bits of each word. A NaN loses its payload here. */
export function widenF16(words: v128): v128 {
  // With three more ones in front, the top exponent is an f32's, and scaling leaves it alone.
  const raised = v128.or(alignedField(words, 5, 10), i32x4.splat(7 << 28));
  const asNormal = f32x4.mul(raised, powerOfTwo(-112));
  // Exact, so it does not matter whether this fuses.
  const asSubnormal = f32x4.relaxed_madd(raised, powerOfTwo(-111), f32x4.splat(-1.0 / 16384));
  return v128.or(i32x4.min_s(asNormal, asSubnormal), signBit(words));
}

export function widenF16KeepingNans(words: v128): v128 {
  return widenFiveBitExponent(words, 10);
}

export function widenE5m2(words: v128): v128 {
  return widenFiveBitExponent(words, 2);
}

export function widenE4m3(words: v128): v128 {
  const field = alignedField(words, 4, 3);
  const nan = i32x4.eq(field, i32x4.splat(0x7f << 20));
  return v128.or(v128.or(fieldValue(field, -6), nan), signBit(words));
}

/** A number so large that adding `size` to it rounds that to the small format's precision. */
function roundingBias(size: v128, mantissaBits: i32, minExponent: i32): v128 {
  const power = larger(binade(size), powerOfTwo(minExponent));
  return i32x4.add(power, i32x4.splat((23 - mantissaBits) << 23));
}

/** Rounds magnitudes to nearest even, and gives the small format's bits. */
function narrowField(size: v128, mantissaBits: i32, minExponent: i32): v128 {
  const bias = roundingBias(size, mantissaBits, minExponent);
  const steps = i32x4.sub(f32x4.add(size, bias), bias);
  const binades = i32x4.sub(bias, powerOfTwo(minExponent + 23 - mantissaBits));
  return i32x4.add(steps, i32x4.shr_u(binades, 23 - mantissaBits));
}

/** Into the low half of each word. A NaN gives the infinity of its sign. */
export function narrowToF16(values: v128): v128 {
  const size = i32x4.min_s(magnitude(values), powerOfTwo(16));
  return v128.or(narrowField(size, 10, -14), i32x4.shr_u(signBit(values), 16));
}

/** As `narrowToF16`, with the work on signs and exponents done for both at once. */
export function narrowToF16Pair(low: v128, high: v128): v128 {
  const halves = upperHalves(low, high);
  const signs = signBits(halves);
  const powers = i16x8.min_s(i16x8.max_s(binades(halves), powersOfTwo(-14)), powersOfTwo(17));
  const biases = v128.or(i16x8.add(powers, exponentSteps(23 - 10)), signs);
  const steps = lowerHalves(f32x4.add(low, firstOf(biases)), f32x4.add(high, secondOf(biases)));
  const exponents = i16x8.shl(i16x8.sub(powers, powersOfTwo(-14)), 3);
  // From 2^17 on the steps mean nothing, but the exponent alone is infinity's.
  return v128.or(i16x8.min_u(i16x8.add_sat_u(steps, exponents), i16x8.splat(0x7c00)), signs);
}

/** As `narrowToF16Pair`, but a NaN keeps the top of its payload. */
export function narrowPairKeepingNans(low: v128, high: v128): v128 {
  const nans = upperHalves(
    i32x4.shl(v128.and(low, isNan(low)), 3),
    i32x4.shl(v128.and(high, isNan(high)), 3),
  );
  return v128.or(narrowToF16Pair(low, high), v128.and(nans, i16x8.splat(0x3ff)));
}

/** Into the low byte of each word, saturating. Not for NaNs. */
export function narrowToE4m3(values: v128): v128 {
  const size = i32x4.min_s(magnitude(values), f32x4.splat(448));
  return v128.or(narrowField(size, 3, -6), i32x4.shr_u(signBit(values), 24));
}

/** Stays an f32, and does not overflow where an f16 would. */
function roundToF16Precision(values: v128): v128 {
  const size = magnitude(values);
  const bias = roundingBias(size, 10, -14);
  return v128.or(f32x4.sub(f32x4.add(size, bias), bias), signBit(values));
}

/** Rounds whole numbers toward zero, where converting them would round to nearest. */
export function towardZero(units: v128): v128 {
  const nearest = f32x4.convert_i32x4_s(units);
  return i32x4.add(nearest, i32x4.gt_s(i32x4.abs(truncated(nearest)), i32x4.abs(units)));
}

/** `units` x `unit`, rounded once to f16's precision. Zero is +0. */
export function unitsToF16Precision(units: v128, unit: v128): v128 {
  const cut = towardZero(units);
  const odd = v128.or(cut, i32x4.shr_u(i32x4.ne(truncated(cut), units), 31));
  return f32x4.add(roundToF16Precision(f32x4.mul(odd, unit)), f32x4.splat(0));
}

export function overflowsF16(values: v128): v128 {
  return i32x4.gt_s(magnitude(values), f32x4.splat(65504));
}

export function isNan(values: v128): v128 {
  return f32x4.ne(values, values);
}

export function lowHalves(words: v128): v128 {
  return widenF16(i32x4.shl(words, 16));
}
