// Conversions to e4m3, one pair at a time, and to a finite f16.
#pragma once

#include <splice/fp8.h>

namespace splice::helpers {

// `.relu` on two e4m3 codes: negatives and -0 become +0, and a NaN stays.
SPLICE_INLINE uint32_t without_negatives(uint32_t codes) {
  const auto clamped = [](uint32_t code) { return code >= 0x80 && code != 0xff ? 0 : code; };
  return clamped(codes & 0xff) | clamped((codes >> 8) & 0xff) << 8;
}

SPLICE_INLINE uint32_t e4m3_pair(f16x2 pair, bool relu) {
  const f16x8 padded = bit_cast<f16x8>(u32x4{bit_cast<uint32_t>(pair), 0, 0, 0});
  const uint32_t codes = encode_e4m3({padded, f16x8(0)}).x & 0xffff;
  return relu ? without_negatives(codes) : codes;
}

// Truncates, and sets the last bit if anything was lost. Rounding that to e4m3 gives what rounding
// the f32 would, which two roundings to nearest do not.
SPLICE_INLINE f16x2 round_to_odd(float low, float high) {
  const f16x2 truncated = bit_cast<f16x2>(__builtin_amdgcn_cvt_pkrtz(low, high));
  const uint32_t low_lost = float(truncated.x) != low;
  const uint32_t high_lost = float(truncated.y) != high;
  return bit_cast<f16x2>(bit_cast<uint32_t>(truncated) | low_lost | high_lost << 16);
}

// cvt.rn.satfinite.f16.f32. Every NaN becomes the same one.
SPLICE_INLINE f16 finite_f16(float value) {
  const uint16_t rounded = bit_cast<uint16_t>(f16(value));
  const bool is_infinite = (rounded & 0x7fff) == 0x7c00;
  return f16_from_bits(value != value ? 0x7e00 : rounded - is_infinite);
}

} // namespace splice::helpers
