/**
 * `v_fma_mix` with its conversion. On a CPU that fuses, a routine takes a quick way, and the
 * careful one only for a NaN or where rounding twice could matter.
 */
import {
  fromF64,
  highToF64,
  isNan,
  lowHalves,
  lowToF64,
  magnitude,
  narrowPairKeepingNans,
  narrowToF16Pair,
  powerOfTwo,
  wideSumToOdd,
  widenF16KeepingNans,
} from '../floats';
import { joinHalves, lowerHalves, upperHalves } from '../matrix/halves';
import { commit, REGISTER_BYTES, stage } from '../lanes';

const QUIET = 0x00400000;

function passOnNan(source: v128, otherwise: v128): v128 {
  return v128.bitselect(v128.or(source, i32x4.splat(QUIET)), otherwise, isNan(source));
}

function isSignalling(values: v128): v128 {
  return i32x4.ne(passOnNan(values, values), values);
}

/** `fusedNan` of numerics/nans.ts, for the lanes whose sum is a NaN. */
function withAmdNans(sums: v128, x: v128, y: v128, z: v128): v128 {
  const withNewNans = v128.bitselect(i32x4.splat(0xffc00000), sums, isNan(sums));
  const withAddend = v128.bitselect(withNewNans, passOnNan(z, withNewNans), isNan(f32x4.mul(x, y)));
  return passOnNan(x, passOnNan(y, withAddend));
}

/** The careful loop declines on a signalling NaN, where the mode matters. */
function fromHalves(isCareful: bool, d: usize, a: usize, b: usize, c: usize): bool {
  let declines = i32x4.splat(0);
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const words = v128.load(a + at);
    const x = isCareful ? widenF16KeepingNans(i32x4.shl(words, 16)) : lowHalves(words);
    const y = v128.load(b + at);
    const z = v128.load(c + at);
    const sums = f32x4.relaxed_madd(x, y, z);
    const unusual = isCareful
      ? v128.or(isSignalling(x), v128.or(isSignalling(y), isSignalling(z)))
      : isNan(sums);
    declines = v128.or(declines, unusual);
    stage(at, isCareful ? withAmdNans(sums, x, y, z) : sums);
  }
  return commit(d, declines);
}

/* out of line */ function fromHalvesCarefully(d: usize, a: usize, b: usize, c: usize): bool {
  return fromHalves(true, d, a, b, c);
}

export function fmaFromHalves(d: usize, a: usize, b: usize, c: usize): bool {
  return fromHalves(false, d, a, b, c) || fromHalvesCarefully(d, a, b, c);
}

/** Cuts two doubles to the precision of an f32, and sets the last bit if that loses anything. */
function toOddSingles(doubles: v128): v128 {
  const dropped = i64x2.splat((1 << 29) - 1);
  const sticky = i64x2.add(v128.and(doubles, dropped), dropped);
  return v128.andnot(v128.or(doubles, sticky), dropped);
}

/** x * y + z as f32s that round to f16 as the exact sums would. */
function fusedToOdd(x: v128, y: v128, z: v128): v128 {
  const low = wideSumToOdd(f64x2.mul(lowToF64(x), lowToF64(y)), lowToF64(z));
  const high = wideSumToOdd(f64x2.mul(highToF64(x), highToF64(y)), highToF64(z));
  return withAmdNans(fromF64(toOddSingles(low), toOddSingles(high)), x, y, z);
}

/** Whether an f32 may lie halfway between two f16s. For a subnormal f16 this says so too often. */
function mayBeTie(sums: v128): v128 {
  const isSubnormal = i32x4.lt_u(i32x4.sub(magnitude(sums), i32x4.splat(1)), powerOfTwo(-14));
  const halfway = v128.andnot(i32x4.splat(0x1000), isSubnormal);
  return i32x4.eq(v128.and(sums, i32x4.splat(0x1fff)), halfway);
}

/** Eight results, in the order of `narrowToF16Pair`. */
/* out of line */ function halvesCarefully(a: usize, b: usize, c: usize): v128 {
  const first = fusedToOdd(v128.load(a), v128.load(b), v128.load(c));
  const second = fusedToOdd(v128.load(a, 16), v128.load(b, 16), v128.load(c, 16));
  return narrowPairKeepingNans(first, second);
}

/** Whether every lane only multiplies by a power of two, which rounds nothing that an f16 holds. */
function onlyScales(a: usize, b: usize, c: usize): bool {
  let ofA = i32x4.splat(0);
  let ofB = ofA;
  let ofC = ofA;
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    ofA = v128.or(ofA, v128.load(a + at));
    ofB = v128.or(ofB, v128.load(b + at));
    ofC = v128.or(ofC, v128.load(c + at));
  }
  const hasPower = !v128.any_true(i32x4.shl(ofA, 9)) || !v128.any_true(i32x4.shl(ofB, 9));
  return hasPower && !v128.any_true(magnitude(ofC));
}

function halvesQuickly(isExact: bool, a: usize, b: usize, c: usize): v128 {
  const first = f32x4.relaxed_madd(v128.load(a), v128.load(b), v128.load(c));
  const second = f32x4.relaxed_madd(v128.load(a, 16), v128.load(b, 16), v128.load(c, 16));
  const nans = v128.or(isNan(first), isNan(second));
  const needsCare = isExact ? nans : v128.or(nans, v128.or(mayBeTie(first), mayBeTie(second)));
  return v128.any_true(needsCare) ? halvesCarefully(a, b, c) : narrowToF16Pair(first, second);
}

/** The other half of each word of `d` stays. */
function toHalves(isHigh: bool, d: usize, a: usize, b: usize, c: usize): bool {
  const isExact = onlyScales(a, b, c);
  /* unroll 4 */ for (let at = 0; at < REGISTER_BYTES; at += 32) {
    const both = halvesQuickly(isExact, a + at, b + at, c + at);
    const oldFirst = v128.load(d + at);
    const oldSecond = v128.load(d + at, 16);
    v128.store(d + at, isHigh ? lowerHalves(oldFirst, both) : joinHalves(both, oldFirst));
    v128.store(d + at, isHigh ? joinHalves(oldSecond, both) : upperHalves(both, oldSecond), 16);
  }
  return true;
}

export function fmaToLowHalves(d: usize, a: usize, b: usize, c: usize): bool {
  return toHalves(false, d, a, b, c);
}

export function fmaToHighHalves(d: usize, a: usize, b: usize, c: usize): bool {
  return toHalves(true, d, a, b, c);
}

/** For any CPU. The results are in the low halves, and the high ones are cleared. */
export function fmaToF16(d: usize, a: usize, b: usize, c: usize): bool {
  for (let at = 0; at < REGISTER_BYTES; at += 32) {
    const both = halvesCarefully(a + at, b + at, c + at);
    v128.store(d + at, v128.and(both, i32x4.splat(0xffff)));
    v128.store(d + at, i32x4.shr_u(both, 16), 16);
  }
  return true;
}
