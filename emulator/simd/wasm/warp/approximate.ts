/** `amdApproximateF32` of numerics/approximate.ts on whole registers. Each routine declines on a NaN. */
import { flushed, fromF64, highToF64, isNan, lowToF64, magnitude } from '../floats';
import { commit, REGISTER_BYTES, stage } from '../lanes';

enum Name {
  rcp,
  rsqrt,
  sqrt,
  ex2,
}

/** Beyond it, a power of two is 0 or infinite as an f32. */
const LARGEST_EXPONENT: f32 = 200;
const SERIES_TERMS = 13;
const INVERSE_FACTORIALS = memory.data(8 * SERIES_TERMS, 8);
store<f64>(INVERSE_FACTORIALS, 1);
for (let term = 1; term < SERIES_TERMS; term++) {
  const at = INVERSE_FACTORIALS + 8 * term;
  store<f64>(at, load<f64>(at - 8) / f64(term));
}

/** Several times what the series and the definition's `**` can be off by together. */
const MARGIN: f64 = 1.0 / f64(i64(1) << 44);

/** Exact for whole numbers. */
function powerOfTwo(x: v128): v128 {
  const whole = f64x2.nearest(x);
  const rest = f64x2.mul(f64x2.sub(x, whole), f64x2.splat(Math.LN2));
  let series = f64x2.splat(0);
  for (let term = SERIES_TERMS - 1; term >= 0; term--) {
    series = f64x2.add(f64x2.mul(series, rest), v128.load64_splat(8 * term, INVERSE_FACTORIALS));
  }
  // The addition leaves the biased exponent in the low bits.
  const exponent = f64x2.add(whole, f64x2.splat(f64(i64(1) << 52) + 1023));
  return f64x2.mul(series, i64x2.shl(exponent, 52));
}

function valueOf(name: Name, x: v128): v128 {
  if (name === Name.ex2) return powerOfTwo(x);
  if (name === Name.sqrt) return f64x2.sqrt(x);
  return f64x2.div(f64x2.splat(1), name === Name.rcp ? x : f64x2.sqrt(x));
}

/** A mask of the lanes that take the neighbour further from zero. */
function roundsAway(name: Name, bits: v128): v128 {
  let mixed = i32x4.mul(magnitude(bits), i32x4.splat(0x9e3779b1));
  mixed = i32x4.mul(v128.xor(mixed, i32x4.shr_u(mixed, 15)), i32x4.splat(0x85ebca6b));
  mixed = i32x4.mul(v128.xor(mixed, i32x4.shr_u(mixed, 13)), i32x4.splat(0xc2b2ae35));
  const away = i32x4.shr_s(mixed, 31);
  const mantissa = i32x4.splat(0x7fffff);
  return name === Name.rcp ? v128.or(away, i32x4.eq(v128.and(bits, mantissa), mantissa)) : away;
}

function joinMasks(low: v128, high: v128): v128 {
  return i32x4.shuffle(low, high, 0, 2, 4, 6);
}

function isCloseTo(value: v128, float: v128): v128 {
  return f64x2.lt(f64x2.abs(f64x2.sub(value, float)), f64x2.mul(value, f64x2.splat(MARGIN)));
}

function approximate(name: Name, d: usize, a: usize): bool {
  let declines = i32x4.splat(0);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const bits = flushed(v128.load(a + at));
    const limit = f32x4.splat(LARGEST_EXPONENT);
    const x = name === Name.ex2 ? f32x4.pmin(f32x4.pmax(bits, f32x4.neg(limit)), limit) : bits;
    const low = valueOf(name, lowToF64(x));
    const high = valueOf(name, highToF64(x));
    const nearest = fromF64(low, high);
    declines = v128.or(declines, v128.or(isNan(bits), isNan(nearest)));
    if (name === Name.ex2) {
      // So close to a float, the series cannot tell on which side the definition's value lies.
      const close = joinMasks(
        isCloseTo(low, lowToF64(nearest)),
        isCloseTo(high, highToF64(nearest)),
      );
      declines = v128.or(declines, v128.and(close, f32x4.ne(x, f32x4.nearest(x))));
    }

    const size = magnitude(nearest);
    const isBelow = joinMasks(
      f64x2.lt(lowToF64(size), f64x2.abs(low)),
      f64x2.lt(highToF64(size), f64x2.abs(high)),
    );
    const isAbove = joinMasks(
      f64x2.gt(lowToF64(size), f64x2.abs(low)),
      f64x2.gt(highToF64(size), f64x2.abs(high)),
    );
    const away = roundsAway(name, bits);
    const move = i32x4.sub(v128.andnot(isAbove, away), v128.and(isBelow, away));
    const isInfinite = i32x4.eq(size, f32x4.splat(Infinity));
    stage(at, flushed(i32x4.add(nearest, v128.andnot(move, isInfinite))));
  }
  return commit(d, declines);
}

export function approximateRcp(d: usize, a: usize): bool {
  return approximate(Name.rcp, d, a);
}

export function approximateRsqrt(d: usize, a: usize): bool {
  return approximate(Name.rsqrt, d, a);
}

export function approximateSqrt(d: usize, a: usize): bool {
  return approximate(Name.sqrt, d, a);
}

export function approximateEx2(d: usize, a: usize): bool {
  return approximate(Name.ex2, d, a);
}
