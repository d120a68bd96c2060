// The conversions from sm_100 on: FP4, FP6, scales and stochastic rounding. No Radeon has them, so
// they go through a double, which holds every value exactly and is subnormal for none.
#pragma once

#include <splice/translated/floats.h>

namespace splice::ptx::micro {

// Codes above `Largest` are infinity, if the format has one, and then NaN.
template <int ExponentBits, int MantissaBits, uint32_t Largest, bool HasInfinity>
struct Coding {
  static constexpr uint32_t sign = 1u << (ExponentBits + MantissaBits);
  static constexpr int least_exponent = 2 - (1 << (ExponentBits - 1));

  SPLICE_INLINE static double decode(uint32_t code) {
    const uint32_t size = code & (sign - 1);
    const uint32_t steps = greatest(size >> MantissaBits, 1u) - 1;
    const double whole = size - (steps << MantissaBits);
    const double finite = __builtin_ldexp(whole, int(steps) + least_exponent - MantissaBits);
    const double other = HasInfinity && size == Largest + 1 ? __builtin_inf() : __builtin_nan("");
    const double value = size <= Largest ? finite : other;
    return code & sign ? -value : value;
  }

  // Without a `share` of the last place to add before cutting off, it rounds to nearest even.
  template <bool Saturates, bool Relu>
  SPLICE_INLINE static uint32_t encode(double value, double share = -1) {
    if (is_nan(value))
      return sign - 1;
    const bool is_negative = __builtin_signbit(value);
    if (Relu && is_negative)
      return 0;
    const double size = __builtin_fmin(magnitude(value), 0x1p128);
    const int exponent = greatest(int(as<uint64_t>(size) >> 52) - 1023, least_exponent);
    const double units = __builtin_ldexp(size, MantissaBits - exponent);
    const double whole = share < 0 ? __builtin_roundeven(units) : __builtin_floor(units + share);
    const uint32_t code = (uint32_t(exponent - least_exponent) << MantissaBits) + uint32_t(whole);
    return least(code, Saturates ? Largest : Largest + 1) | (is_negative ? sign : 0);
  }
};

using e2m1 = Coding<2, 1, 0x7, false>;
using e2m3 = Coding<2, 3, 0x1f, false>;
using e3m2 = Coding<3, 2, 0x1f, false>;
using e4m3 = Coding<4, 3, 0x7e, false>;
using e5m2 = Coding<5, 2, 0x7b, true>;
using f16 = Coding<5, 10, 0x7bff, true>;
using bf16 = Coding<8, 7, 0x7f7f, true>;
using f32 = Coding<8, 23, 0x7f7fffff, true>;

// A power of two without a sign, or NaN.
struct ue8m0 {
  static constexpr int bias = 127;
  static constexpr int nan = 0xff;

  SPLICE_INLINE static double decode(uint32_t code) {
    return uint8_t(code) == nan ? __builtin_nan("") : __builtin_ldexp(1.0, uint8_t(code) - bias);
  }

  template <bool Saturates, bool RoundsUp>
  SPLICE_INLINE static uint32_t encode(double value) {
    if (is_nan(value))
      return nan;
    const double size = magnitude(value);
    const int code = greatest(int(as<uint64_t>(size) >> 52) - 1023 + bias, 0);
    const bool steps_up = RoundsUp && size > __builtin_ldexp(1.0, code - bias);
    return least(code + steps_up, nan - Saturates);
  }
};

// The low `Count` bits, as a share of a last place.
template <int Count>
SPLICE_INLINE double share(uint32_t random) {
  return double(random & ((1u << Count) - 1)) / (1u << Count);
}

} // namespace splice::ptx::micro
