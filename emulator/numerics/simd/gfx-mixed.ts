/** `v_fma_mix` with its conversion, for a CPU that fuses. Each kernel declines if a result is NaN. */
import { isNan, lowHalves, narrowToF16 } from './floats';
import { commit, REGISTER_BYTES, stage } from './lanes';

enum Halves {
  firstSource,
  lowResults,
  highResults,
}

/** The other half of each word of `old` stays. */
function inserted(halves: Halves, old: v128, sums: v128): v128 {
  const narrowed = narrowToF16(sums);
  if (halves === Halves.lowResults)
    return v128.or(v128.and(old, i32x4.splat(0xffff0000)), narrowed);
  return v128.or(v128.and(old, i32x4.splat(0xffff)), i32x4.shl(narrowed, 16));
}

function mixedFma(halves: Halves, d: usize, a: usize, b: usize, c: usize): bool {
  const widens = halves === Halves.firstSource;
  let nans = i32x4.splat(0);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const factors = widens ? lowHalves(v128.load(a + at)) : v128.load(a + at);
    const sums = f32x4.relaxed_madd(factors, v128.load(b + at), v128.load(c + at));
    nans = v128.or(nans, isNan(sums));
    stage(at, widens ? sums : inserted(halves, v128.load(d + at), sums));
  }
  return commit(d, nans);
}

export function fmaFromHalves(d: usize, a: usize, b: usize, c: usize): bool {
  return mixedFma(Halves.firstSource, d, a, b, c);
}

export function fmaToLowHalves(d: usize, a: usize, b: usize, c: usize): bool {
  return mixedFma(Halves.lowResults, d, a, b, c);
}

export function fmaToHighHalves(d: usize, a: usize, b: usize, c: usize): bool {
  return mixedFma(Halves.highResults, d, a, b, c);
}
