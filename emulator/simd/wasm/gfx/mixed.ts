/**
 * `v_fma_mix` with its conversion, for a CPU that fuses. Each routine first tries a loop that
 * declines if a result is NaN, and only then the slower one that gives AMD's NaNs.
 */
import {
  isNan,
  lowHalves,
  narrowPairKeepingNans,
  narrowToF16Pair,
  widenF16KeepingNans,
} from '../floats';
import { joinHalves, lowerHalves, upperHalves } from '../matrix/halves';
import { commit, REGISTER_BYTES, stage } from '../lanes';

function passOnNan(source: v128, otherwise: v128): v128 {
  return v128.bitselect(v128.or(source, i32x4.splat(0x00400000)), otherwise, isNan(source));
}

function fmaAt(withNans: bool, at: i32, x: v128, b: usize, c: usize): v128 {
  const y = v128.load(b + at);
  const z = v128.load(c + at);
  const sums = f32x4.relaxed_madd(x, y, z);
  if (!withNans) return sums;
  const withNewNans = v128.bitselect(i32x4.splat(0xffc00000), sums, isNan(sums));
  return passOnNan(x, passOnNan(y, passOnNan(z, withNewNans)));
}

function fromHalves(withNans: bool, d: usize, a: usize, b: usize, c: usize): bool {
  let nans = i32x4.splat(0);
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const words = v128.load(a + at);
    const factors = withNans ? widenF16KeepingNans(i32x4.shl(words, 16)) : lowHalves(words);
    const sums = fmaAt(withNans, at, factors, b, c);
    if (!withNans) nans = v128.or(nans, isNan(sums));
    stage(at, sums);
  }
  return commit(d, nans);
}

/* out of line */ function fromHalvesWithNans(d: usize, a: usize, b: usize, c: usize): bool {
  return fromHalves(true, d, a, b, c);
}

export function fmaFromHalves(d: usize, a: usize, b: usize, c: usize): bool {
  return fromHalves(false, d, a, b, c) || fromHalvesWithNans(d, a, b, c);
}

/** The other half of each word of `d` stays. */
function toHalves(withNans: bool, isHigh: bool, d: usize, a: usize, b: usize, c: usize): bool {
  let nans = i32x4.splat(0);
  /* unroll 4 */ for (let at = 0; at < REGISTER_BYTES; at += 32) {
    const first = fmaAt(withNans, at, v128.load(a + at), b, c);
    const second = fmaAt(withNans, at + 16, v128.load(a + at, 16), b, c);
    if (!withNans) nans = v128.or(nans, v128.or(isNan(first), isNan(second)));
    const both = withNans ? narrowPairKeepingNans(first, second) : narrowToF16Pair(first, second);
    const oldFirst = v128.load(d + at);
    const oldSecond = v128.load(d + at, 16);
    stage(at, isHigh ? lowerHalves(oldFirst, both) : joinHalves(both, oldFirst));
    stage(at + 16, isHigh ? joinHalves(oldSecond, both) : upperHalves(both, oldSecond));
  }
  return commit(d, nans);
}

/* out of line */ function toHalvesWithNans(
  isHigh: bool,
  d: usize,
  a: usize,
  b: usize,
  c: usize,
): bool {
  return toHalves(true, isHigh, d, a, b, c);
}

export function fmaToLowHalves(d: usize, a: usize, b: usize, c: usize): bool {
  return toHalves(false, false, d, a, b, c) || toHalvesWithNans(false, d, a, b, c);
}

export function fmaToHighHalves(d: usize, a: usize, b: usize, c: usize): bool {
  return toHalves(false, true, d, a, b, c) || toHalvesWithNans(true, d, a, b, c);
}
