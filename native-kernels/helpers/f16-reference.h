// mma with f16 sums as d4r's WMMA_F16_REFERENCE computes it. All lanes must be active.
#pragma once

#include <splice/fragment.h>

namespace splice::helpers {

// Of one half of a word. A subnormal is built from integers, so that no mode flushes it.
SPLICE_INLINE double value_of_half(uint32_t pair, int half) {
  const uint32_t bits = (pair >> (16 * half)) & 0xffff;
  const uint32_t magnitude = bits & 0x7fff;
  const float value = magnitude < 0x400 ? magnitude * 0x1p-24f : float(f16_from_bits(magnitude));
  return bits == magnitude ? value : -value;
}

// LLVM rounds f64 to f16 in one step, with integer arithmetic.
SPLICE_INLINE uint32_t half_of_value(double value) {
  return value != value ? 0x7e00 : bit_cast<uint16_t>(f16(value));
}

// m16n8k16 on PTX's fragments: lane 4g + t has columns 2t and 2t + 1 of rows g and g + 8.
SPLICE_INLINE void multiply_in_doubles(const uint32_t (&a)[4], const uint32_t (&b)[2],
                                       const uint32_t (&c)[2], uint32_t (&d)[2]) {
  const uint32_t g = lane_index() >> 2;
  const uint32_t t = lane_index() & 3;
  double sums[2][2];
  #pragma unroll
  for (int output = 0; output < 4; ++output)
    sums[output >> 1][output & 1] = value_of_half(c[output >> 1], output & 1);

  // Step 2j takes k = 2j and 2j + 1, and step 2j + 1 the same beyond 8.
  #pragma nounroll
  for (int step = 0; step < 8; ++step) {
    const int j = step >> 1;
    const bool is_upper = step & 1;
    #pragma unroll
    for (int output = 0; output < 4; ++output) {
      const int row = output >> 1, column = output & 1;
      const uint32_t left = detail::from_lane(4 * g + j, is_upper ? a[row + 2] : a[row]);
      const uint32_t right = detail::from_lane(4 * (2 * t + column) + j, is_upper ? b[1] : b[0]);
      sums[row][column] += value_of_half(left, 0) * value_of_half(right, 0);
      sums[row][column] += value_of_half(left, 1) * value_of_half(right, 1);
    }
  }
  #pragma unroll
  for (int row = 0; row < 2; ++row)
    d[row] = half_of_value(sums[row][0]) | half_of_value(sums[row][1]) << 16;
}

} // namespace splice::helpers
