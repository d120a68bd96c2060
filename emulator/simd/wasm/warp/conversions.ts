/** Float conversions on whole registers. Each routine declines if a value is NaN. */
import {
  isNan,
  larger,
  lowHalves,
  magnitude,
  narrowToE4m3,
  narrowToF16,
  narrowToF16Pair,
  widenE4m3,
  widenF16,
} from '../floats';
import { commit, REGISTER_BYTES, stage } from '../lanes';

const LAST_TO_ROUND_TO_E4M3: f32 = 464;

enum Conversion {
  f16ToF32,
  f16HighToF32,
  f32ToF16,
  f32PairToF16x2,
  f32PairToE4m3x2,
  f16x2ToE4m3x2,
  e4m3x2ToF16x2,
}

function convert(conversion: Conversion, d: usize, a: usize, b: usize): bool {
  let nans = i32x4.splat(0);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const words = v128.load(a + at);
    let low = words;
    let high = i32x4.splat(0);
    if (conversion === Conversion.f16ToF32) low = lowHalves(words);
    else if (conversion === Conversion.f16HighToF32) low = widenF16(words);
    else if (conversion === Conversion.f16x2ToE4m3x2) {
      low = lowHalves(words);
      high = widenF16(words);
    } else if (conversion === Conversion.e4m3x2ToF16x2) {
      low = widenE4m3(i32x4.shl(words, 24));
      high = widenE4m3(i32x4.shl(words, 16));
    } else if (conversion !== Conversion.f32ToF16) high = v128.load(b + at);
    nans = v128.or(nans, v128.or(isNan(low), isNan(high)));
    stage(at, packed(conversion, low, high));
  }
  return commit(d, nans);
}

function packed(conversion: Conversion, low: v128, high: v128): v128 {
  if (conversion === Conversion.f16ToF32 || conversion === Conversion.f16HighToF32) return low;
  if (conversion === Conversion.f32ToF16) return narrowToF16(low);
  if (conversion === Conversion.f32PairToE4m3x2 || conversion === Conversion.f16x2ToE4m3x2) {
    return v128.or(narrowToE4m3(low), i32x4.shl(narrowToE4m3(high), 8));
  }
  return narrowToF16Pair(low, high);
}

export function f16ToF32(d: usize, a: usize): bool {
  return convert(Conversion.f16ToF32, d, a, a);
}

export function f16HighToF32(d: usize, a: usize): bool {
  return convert(Conversion.f16HighToF32, d, a, a);
}

export function f32ToF16(d: usize, a: usize): bool {
  return convert(Conversion.f32ToF16, d, a, a);
}

export function f32PairToF16x2(d: usize, a: usize, b: usize): bool {
  return convert(Conversion.f32PairToF16x2, d, a, b);
}

export function f32PairToE4m3x2(d: usize, a: usize, b: usize): bool {
  return convert(Conversion.f32PairToE4m3x2, d, a, b);
}

export function f16x2ToE4m3x2(d: usize, a: usize): bool {
  return convert(Conversion.f16x2ToE4m3x2, d, a, a);
}

export function e4m3x2ToF16x2(d: usize, a: usize): bool {
  return convert(Conversion.e4m3x2ToF16x2, d, a, a);
}

/** Declines where saturating would make a difference. */
export function f32PairToE4m3x2Unsaturated(d: usize, a: usize, b: usize): bool {
  let largest = i32x4.splat(0);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    largest = larger(largest, larger(magnitude(v128.load(a + at)), magnitude(v128.load(b + at))));
  }
  if (v128.any_true(i32x4.gt_s(largest, f32x4.splat(LAST_TO_ROUND_TO_E4M3)))) return false;
  return f32PairToE4m3x2(d, a, b);
}
