// Conversions between f16 and FP8, sixteen values at a time and with ZLUDA's bits.
#pragma once

#include <splice/half.h>

namespace splice {

// Sixteen f16 that go with four words of FP8: pair i of `low` with bytes 0-1 of word i, and pair i
// of `high` with bytes 2-3.
struct HalfPairs {
  f16x8 low, high;
};

namespace detail {

constexpr uint32_t e4m3_signs = 0x80808080;

// v_perm_b32 on each word. A selector byte of 0-3 picks from `first`, and one of 4-7 from `second`.
SPLICE_INLINE u32x4 pick_bytes(u32x4 first, u32x4 second, uint32_t selector) {
  u32x4 picked;
  #pragma unroll
  for (int word = 0; word < 4; ++word)
    picked[word] = __builtin_amdgcn_perm(second[word], first[word], selector);
  return picked;
}

SPLICE_INLINE u32x4 with_top_bits(u32x4 bytes, u32x4 top_bits) {
  return (bytes & ~e4m3_signs) | (top_bits & e4m3_signs);
}

#ifdef __GFX12__

// The converter encodes overflow as NaN, so the values are clamped first, in a way that keeps NaN.
SPLICE_INLINE f32x8 saturate_for_e4m3(f16x8 values) {
  const f16x8 largest = 448;
  const f16x8 above = __builtin_elementwise_maximum(values, -largest);
  return widen(__builtin_elementwise_minimum(above, largest));
}

// Bit 7 of each byte is left undefined.
SPLICE_INLINE u32x4 e4m3_magnitudes(HalfPairs values) {
  const f32x8 low = saturate_for_e4m3(values.low);
  const f32x8 high = saturate_for_e4m3(values.high);
  u32x4 codes;
  #pragma unroll
  for (int word = 0; word < 4; ++word) {
    const int pair = 2 * word;
    // Each conversion keeps half of a word, and a spent register saves clearing one first.
    const int spent = bit_cast<int>(low[pair]);
    const int low_codes = __builtin_amdgcn_cvt_pk_fp8_f32(low[pair], low[pair + 1], spent, false);
    codes[word] = __builtin_amdgcn_cvt_pk_fp8_f32(high[pair], high[pair + 1], low_codes, true);
  }
  return codes;
}

#else

constexpr uint16_t least_normal_e4m3 = 0x2400; // 2^-6
constexpr uint32_t e4m3_code_bias = least_normal_e4m3 >> 7;

// The e4m3 magnitude of each value plus `e4m3_code_bias`, in the low byte of its 16 bits. Steps
// that cannot carry from one value into the next work on whole words, which takes fewer.
SPLICE_INLINE u32x4 round_to_e4m3(f16x8 values) {
  const u16x8 largest = 0x5f00; // 448
  const u16x8 magnitude = bit_cast<u16x8>(abs(values));
  const u16x8 clamped = __builtin_elementwise_min(magnitude, largest);
  const u16x8 exponent = bit_cast<u16x8>(masked(bit_cast<f16x8>(clamped), 0x7c00));
  const u16x8 binade = __builtin_elementwise_max(exponent, u16x8(least_normal_e4m3));

  // The last place of 128 * binade is one e4m3 step, so this sum rounds to nearest even and leaves
  // the number of steps in its low byte.
  const f16x8 steps = fma(bit_cast<f16x8>(binade), 128, bit_cast<f16x8>(clamped));

  // NaN was clamped to 0x7e with the infinities, and its code is the next one.
  const u16x8 is_nan = (magnitude + 0x03ff) >> 15;
  return bit_cast<u32x4>(steps) + (bit_cast<u32x4>(binade) >> 7) + bit_cast<u32x4>(is_nan);
}

SPLICE_INLINE u32x4 e4m3_magnitudes(HalfPairs values) {
  const u32x4 biased =
      pick_bytes(round_to_e4m3(values.low), round_to_e4m3(values.high), 0x06040200);
  return biased - e4m3_code_bias * 0x01010101;
}

#endif

SPLICE_INLINE f16x8 undo_e4m3_scale(f16x8 scaled) {
  // Only NaN has bit 14 set, and ZLUDA decodes it with every payload bit set.
  const u32x4 is_nan = (bit_cast<u32x4>(scaled) >> 14) & 0x10001;
  return bit_cast<f16x8>(bit_cast<u32x4>(scaled * 256) | is_nan * 0x7f);
}

} // namespace detail

// cvt.rn.satfinite.e4m3x2.f16x2: nearest even, 448 for anything larger, the sign always kept.
SPLICE_INLINE u32x4 encode_e4m3(HalfPairs values) {
  const u32x4 signs =
      detail::pick_bytes(bit_cast<u32x4>(values.low), bit_cast<u32x4>(values.high), 0x07050301);
  return detail::with_top_bits(detail::e4m3_magnitudes(values), signs);
}

// Each value times 2^-8, as ZLUDA feeds e4m3 to an f16 WMMA. The scale is part of the arithmetic:
// it keeps subnormals subnormal, and the WMMA aligns its products by their exponent fields.
SPLICE_INLINE HalfPairs decode_e4m3_scaled(u32x4 codes) {
  // From the top, a result holds the sign, a bit that is set for NaN, and the seven of magnitude.
  const u32x4 carry_if_nan = (codes & ~detail::e4m3_signs) + 0x01010101;
  const u32x4 unsigned_part = detail::with_top_bits(codes, carry_if_nan);
  const u32x4 sign_in_bit_0 = codes >> 7;
  const u32x4 low = detail::pick_bytes(unsigned_part, sign_in_bit_0, 0x05010400);
  const u32x4 high = detail::pick_bytes(unsigned_part, sign_in_bit_0, 0x07030602);
  return {bit_cast<f16x8>(bit_cast<u16x8>(low) << 7), bit_cast<f16x8>(bit_cast<u16x8>(high) << 7)};
}

// cvt.rn.f16x2.e4m3x2, which is exact.
SPLICE_INLINE HalfPairs decode_e4m3(u32x4 codes) {
  const HalfPairs scaled = decode_e4m3_scaled(codes);
  return {detail::undo_e4m3_scale(scaled.low), detail::undo_e4m3_scale(scaled.high)};
}

// An e5m2 is the high byte of the f16 with its value. A NaN keeps its payload.
SPLICE_INLINE HalfPairs decode_e5m2(u32x4 codes) {
  // A selector byte of 0x0c gives zero.
  const u32x4 low = detail::pick_bytes(codes, codes, 0x010c000c);
  const u32x4 high = detail::pick_bytes(codes, codes, 0x030c020c);
  return {bit_cast<f16x8>(low), bit_cast<f16x8>(high)};
}

} // namespace splice
