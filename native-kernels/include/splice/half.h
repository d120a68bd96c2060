// f16 arithmetic with the bits that ZLUDA gives the PTX instruction of the same name. `+`, `-` and
// `*` on these types each round once, because native code is built with contraction off.
//
// Where a product is converted, use `widen` and `narrow`. LLVM 22 turns a product that is rounded
// to f16 into an fma with +0, so -0 becomes +0, and gfx11's WMMA depends on the sign of a zero.
#pragma once

#include <splice/device.h>

namespace splice {

using f16 = _Float16;
using f16x2 = Vector<f16, 2>;
using f16x4 = Vector<f16, 4>;
using f16x8 = Vector<f16, 8>;
using f32x8 = Vector<float, 8>;
using i32x8 = Vector<int32_t, 8>;
using u16x8 = Vector<uint16_t, 8>;
using u32x2 = Vector<uint32_t, 2>;
using u32x4 = Vector<uint32_t, 4>;

// PTX spells its constants as bits.
SPLICE_INLINE constexpr f16 f16_from_bits(uint16_t bits) {
  return __builtin_bit_cast(f16, bits);
}

// As in PTX, one NaN operand yields the other operand.
SPLICE_INLINE f16x8 min(f16x8 a, f16x8 b) {
  return __builtin_elementwise_minimumnum(a, b);
}

SPLICE_INLINE f16x8 max(f16x8 a, f16x8 b) {
  return __builtin_elementwise_maximumnum(a, b);
}

SPLICE_INLINE f16x8 fma(f16x8 a, f16x8 b, f16x8 c) {
  return __builtin_elementwise_fma(a, b, c);
}

namespace detail {

// Hides a constant from the optimiser.
SPLICE_INLINE float opaque(float constant) {
  asm("" : "+s"(constant));
  return constant;
}

// Hides how a result was made, so that it stays four packed words. LLVM may otherwise give each
// value a register or an instruction of its own.
SPLICE_INLINE f16x8 in_pairs(f16x8 values) {
  u32x4 words = bit_cast<u32x4>(values);
  #pragma unroll
  for (int word = 0; word < 4; ++word)
    asm("" : "+v"(words[word]));
  return bit_cast<f16x8>(words);
}

SPLICE_INLINE f16x8 masked(f16x8 values, uint16_t mask) {
  return in_pairs(bit_cast<f16x8>(bit_cast<u32x4>(values) & (mask * 0x10001u)));
}

// A product as an fma, which merges with the conversion beside it into one v_fma_mix. Left to
// itself LLVM 22 either does not merge them or adds +0, which loses the sign of a zero.
SPLICE_INLINE f32x8 multiply_as_fma(f32x8 values, float factor) {
  return __builtin_elementwise_fma(values, f32x8(opaque(factor)), f32x8(opaque(-0.0f)));
}

} // namespace detail

SPLICE_INLINE f16x8 abs(f16x8 value) {
  return detail::masked(value, 0x7fff);
}

// Converts to f32, times a power of two. Exact, in one instruction for each value.
SPLICE_INLINE f32x8 widen(f16x8 values, float power_of_two = 1) {
  return detail::multiply_as_fma(__builtin_convertvector(values, f32x8), power_of_two);
}

// Rounds to f16, nearest even, after multiplying by a power of two.
SPLICE_INLINE f16x8 narrow(f32x8 values, float power_of_two = 1) {
  return __builtin_convertvector(detail::multiply_as_fma(values, power_of_two), f16x8);
}

// rcp.approx.ftz.f32 between two conversions. A division, or v_rcp_f16, may round differently.
SPLICE_INLINE f16 approximate_reciprocal(f16 value) {
  return f16(__builtin_amdgcn_rcpf(float(value)));
}

// rsqrt.approx.ftz.f32 between two conversions.
SPLICE_INLINE f16 approximate_reciprocal_root(f16 value) {
  return f16(__builtin_amdgcn_rsqf(float(value)));
}

} // namespace splice
