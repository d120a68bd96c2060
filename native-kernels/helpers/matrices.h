// Single matrix instructions, on PTX's own fragments. All lanes must be active.
#pragma once

#include <splice/fragment.h>
#include <splice/mma.h>

namespace splice::helpers {

// Lane 4g + t holds columns 2t and 2t + 1 of row g.
SPLICE_INLINE uint32_t transpose_8x8(uint32_t pair) {
  const uint32_t g = lane_index() >> 2;
  const uint32_t t = lane_index() & 3;
  const auto column_g_of_row = [&](uint32_t row) {
    return (detail::from_lane(4 * row + (g >> 1), pair) >> (16 * (g & 1))) & 0xffff;
  };
  return column_g_of_row(2 * t) | column_g_of_row(2 * t + 1) << 16;
}

// A 16x16 product, whose B, C and D are two m16n8 fragments each. T is Tile or Fp8Tile.
template <typename T>
SPLICE_INLINE void multiply_whole_fragments(const uint32_t (&a)[4], const uint32_t (&b)[4],
                                            const uint32_t (&c)[4], uint32_t (&d)[4]) {
  const T left = from_fragment<T>(Fragment::a, a);
  const T right = from_fragment<T>(Fragment::b, b);
  const Tile seed = from_fragment<Tile>(Fragment::a, c);
  to_fragment(Fragment::a, mma(operand(left), operand(right), seed), d);
}

// An m16n8 product, as the left half of a 16x16 one.
template <typename T>
SPLICE_INLINE void multiply_fragments(const uint32_t (&a)[4], const uint32_t (&b)[2],
                                      const uint32_t (&c)[2], uint32_t (&d)[2]) {
  uint32_t both_halves[4];
  multiply_whole_fragments<T>(a, {b[0], b[1], 0, 0}, {c[0], c[1], 0, 0}, both_halves);
  d[0] = both_halves[0];
  d[1] = both_halves[1];
}

} // namespace splice::helpers
