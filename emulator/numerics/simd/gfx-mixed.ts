/** `v_fma_mix` with its conversion, for a CPU that fuses. Each kernel declines if a result is NaN. */
import { isNan, lowHalves, narrowToF16Pair } from './floats';
import { joinHalves, lowerHalves, upperHalves } from './halves';
import { commit, REGISTER_BYTES, stage } from './lanes';

function fmaAt(at: i32, factors: v128, b: usize, c: usize): v128 {
  return f32x4.relaxed_madd(factors, v128.load(b + at), v128.load(c + at));
}

export function fmaFromHalves(d: usize, a: usize, b: usize, c: usize): bool {
  let nans = i32x4.splat(0);
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const sums = fmaAt(at, lowHalves(v128.load(a + at)), b, c);
    nans = v128.or(nans, isNan(sums));
    stage(at, sums);
  }
  return commit(d, nans);
}

/** The other half of each word of `d` stays. */
function fmaToHalves(isHigh: bool, d: usize, a: usize, b: usize, c: usize): bool {
  let nans = i32x4.splat(0);
  /* unroll 4 */ for (let at = 0; at < REGISTER_BYTES; at += 32) {
    const first = fmaAt(at, v128.load(a + at), b, c);
    const second = fmaAt(at + 16, v128.load(a + at, 16), b, c);
    nans = v128.or(nans, v128.or(isNan(first), isNan(second)));
    const both = narrowToF16Pair(first, second);
    const oldFirst = v128.load(d + at);
    const oldSecond = v128.load(d + at, 16);
    stage(at, isHigh ? lowerHalves(oldFirst, both) : joinHalves(both, oldFirst));
    stage(at + 16, isHigh ? joinHalves(oldSecond, both) : upperHalves(both, oldSecond));
  }
  return commit(d, nans);
}

export function fmaToLowHalves(d: usize, a: usize, b: usize, c: usize): bool {
  return fmaToHalves(false, d, a, b, c);
}

export function fmaToHighHalves(d: usize, a: usize, b: usize, c: usize): bool {
  return fmaToHalves(true, d, a, b, c);
}
