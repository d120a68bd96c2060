// Elementary functions as short sequences of approximate instructions. They have the bits of the
// stand-ins' corpus/modules/include/approximate.cuh, and not those of any vendor's math library.
//
// The tests hold them to these errors on the emulator:
//
//   exp, sigmoid  arguments within 20 of zero                      2e-6, relative
//   pow           a base of 1 to 1e6, an exponent from -1 to 1     2.5e-6, relative
//   tanh          arguments within 100 of zero                     4e-7, absolute
//   sin, cos      arguments within 131072 of zero                  6e-7, absolute
#pragma once

#include <splice/ptx-math.h>

namespace splice::detail {

// 1 / (1 + 2^exponent)
SPLICE_INLINE float logistic_of_power(float exponent) {
  return ptx::rcp_approx_ftz(ptx::ex2_approx_ftz(exponent) + 1);
}

// The same angle between -pi and pi. Two floats hold 2 pi between them.
SPLICE_INLINE float within_one_turn(float radians) {
  const float turns = __builtin_rintf(to_turns(radians));
  return __builtin_fmaf(turns, 0x1.777a5cp-23f, __builtin_fmaf(turns, -0x1.921fb6p2f, radians));
}

} // namespace splice::detail

namespace splice::approximate {

SPLICE_INLINE float exp(float x) {
  return ptx::ex2_approx_ftz(x * detail::log2_e);
}

SPLICE_INLINE float sigmoid(float x) {
  return detail::logistic_of_power(x * -detail::log2_e);
}

// Near zero its error is small beside 1, not beside the result.
SPLICE_INLINE float tanh(float x) {
  return __builtin_fmaf(detail::logistic_of_power(x * (2 * detail::log2_e)), -2, 1);
}

// The base must be positive.
SPLICE_INLINE float pow(float base, float exponent) {
  return ptx::ex2_approx_ftz(ptx::lg2_approx_ftz(base) * exponent);
}

SPLICE_INLINE float sin(float radians) {
  return ptx::sin_approx(detail::within_one_turn(radians));
}

SPLICE_INLINE float cos(float radians) {
  return ptx::cos_approx(detail::within_one_turn(radians));
}

} // namespace splice::approximate
