// PTX's cvt, wherever a float is on one side.
#pragma once

#include <splice/fp8.h>
#include <splice/translated/floats.h>

namespace splice::ptx {

template <typename To, typename From>
SPLICE_INLINE To widen_to(From value) {
  return To(value);
}

// Moves a result that was rounded to nearest by one step, if it lies on the wrong side of the exact
// value. `is_beyond` says that its magnitude is too large, and `is_short` that it is too small.
template <Round Rounding, typename T>
SPLICE_INLINE T redirect(T nearest, bool is_beyond, bool is_short) {
  const auto bits = as<BitsOf<T>>(nearest);
  const bool is_negative = bits & Format<T>::sign;
  const bool goes_outwards = Rounding == (is_negative ? Round::down : Round::up);
  return as<T>(BitsOf<T>(goes_outwards ? bits + is_short : bits - is_beyond));
}

template <typename To, Round Rounding = Round::nearest, typename From>
SPLICE_INLINE To round_to(From value) {
  if constexpr (sizeof(From) == 2) {
    return round_to<To, Rounding>(float(value));
  } else {
    const To nearest = To(hidden(value));
    if constexpr (Rounding == Round::nearest)
      return nearest;
    const auto rounded = as<BitsOf<From>>(magnitude(From(nearest)));
    const auto exact = as<BitsOf<From>>(magnitude(value));
    return is_nan(value) ? nearest : redirect<Rounding>(nearest, rounded > exact, rounded < exact);
  }
}

// .satfinite
template <typename T>
SPLICE_INLINE T keep_finite(T value) {
  const bool is_infinite = as<BitsOf<T>>(magnitude(value)) == Format<T>::exponent;
  return as<T>(BitsOf<T>(as<BitsOf<T>>(value) - is_infinite));
}

// For the conversions from integers that the hardware cannot round in one step.
template <typename To, Round Rounding, typename Integer>
SPLICE_INLINE To from_integer(Integer value) {
  // Both parts are exact, and the second sum is the error of the first.
  const uint32_t low_bits = sizeof(Integer) == 8 ? uint32_t(value) : 0;
  const double high = double(Integer(value - low_bits)), low = low_bits;
  const double sum = high + low;
  const double lost = low - (sum - high);
  const bool is_beyond = lost != 0 && (lost < 0) != (sum < 0);
  const bool is_short = lost != 0 && !is_beyond;
  if constexpr (sizeof(To) == 8)
    return redirect<Rounding>(sum, is_beyond, is_short);
  // With its last bit set for what was lost, a double rounds as the exact value would.
  const uint64_t truncated = as<uint64_t>(sum) - is_beyond;
  return round_to<To, Rounding>(as<double>(truncated | (lost != 0)));
}

namespace saturating {

__device__ int32_t to_s32(float) __asm("llvm.fptosi.sat.i32.f32");
__device__ uint32_t to_u32(float) __asm("llvm.fptoui.sat.i32.f32");
__device__ int64_t to_s64(double) __asm("llvm.fptosi.sat.i64.f64");
__device__ uint64_t to_u64(double) __asm("llvm.fptoui.sat.i64.f64");

} // namespace saturating

// Of a whole number. It saturates, and a NaN gives 0.
template <typename To, typename From>
SPLICE_INLINE To to_integer(From value) {
  constexpr bool is_wide = sizeof(To) == 8 || sizeof(From) == 8;
  if constexpr (is_wide && is_signed<To>)
    return clamp_to<To>(saturating::to_s64(value));
  else if constexpr (is_wide)
    return clamp_to<To>(saturating::to_u64(value));
  else if constexpr (is_signed<To>)
    return clamp_to<To>(saturating::to_s32(value));
  else
    return clamp_to<To>(saturating::to_u32(value));
}

// Truncates, and sets the last bit if anything was lost. Rounding that to FP8 gives what rounding
// the f32 would, which two roundings to nearest do not.
SPLICE_INLINE f16x2 round_to_odd(float low, float high) {
  const f16x2 truncated = as<f16x2>(__builtin_amdgcn_cvt_pkrtz(low, high));
  const uint32_t low_lost = float(truncated.x) != low;
  const uint32_t high_lost = float(truncated.y) != high;
  return as<f16x2>(as<uint32_t>(truncated) | low_lost | high_lost << 16);
}

SPLICE_INLINE f16x8 first_of_tile(f16x2 pair) {
  return as<f16x8>(u32x4{as<uint32_t>(pair), 0, 0, 0});
}

SPLICE_INLINE uint32_t to_e4m3x4(f16x2 low, f16x2 high) {
  return encode_e4m3({first_of_tile(low), first_of_tile(high)}).x;
}

SPLICE_INLINE uint16_t to_e4m3x2(f16x2 pair) {
  return to_e4m3x4(pair, f16x2(0));
}

// The low (0) or the high (1) two codes of a word.
template <int Half>
SPLICE_INLINE f16x2 from_e4m3x4(uint32_t codes) {
  const HalfPairs values = decode_e4m3(u32x4{codes, 0, 0, 0});
  return (Half == 0 ? values.low : values.high).xy;
}

// An e5m2 is the high byte of an f16. As for e4m3, a NaN keeps its sign and sets all other bits.
SPLICE_INLINE uint8_t to_e5m2(f16 value) {
  constexpr uint32_t largest = 0x7b;
  const uint32_t bits = as<uint16_t>(magnitude(value));
  const uint32_t rounded = least((bits + 0x7f + (bits >> 8 & 1)) >> 8, largest);
  return (as<uint16_t>(value) >> 8 & 0x80) | (is_nan(value) ? 0x7f : rounded);
}

SPLICE_INLINE uint16_t to_e5m2x2(f16x2 pair) {
  return join(to_e5m2(pair.x), to_e5m2(pair.y));
}

SPLICE_INLINE f16 from_e5m2(uint8_t code) {
  const uint16_t bits = code << 8;
  return as<f16>(uint16_t(is_nan(as<f16>(bits)) ? bits | 0x7fff : bits));
}

template <int Half>
SPLICE_INLINE f16x2 from_e5m2x4(uint32_t codes) {
  return {from_e5m2(codes >> 16 * Half), from_e5m2(codes >> (16 * Half + 8))};
}

} // namespace splice::ptx
