// f32 accumulators. ZLUDA sums these with scalar code, so a port that uses them cannot give its
// bits; it matches under `numerics: 'wmma'`. All lanes must be active in every function here.
#pragma once

#include <splice/fragment.h>
#include <splice/mma.h>
#include <splice/tap.h>

namespace splice {

// As in a Tile, element i is in column `tile_column(i)` of row `tile_row()`.
using FloatTile = f32x8;

// mma.m16n8k<Depth>.f32.<A>.<B>.f32
template <Factor A, Factor B, int Depth>
  requires(!detail::is_integer(A))
SPLICE_INLINE FloatTile mma(const Operand<A, Depth>& a, const Operand<B, Depth>& b, FloatTile c) {
  constexpr float scale = detail::product_scale<A, B>;
  if constexpr (scale == 1)
    return detail::add_products(a, b, c);
  else
    return detail::add_products(a, b, c * scale) * (1 / scale);
}

// The C or D of two adjacent n-tiles: words 8 * index to 8 * index + 7 of an argument. Its even and
// its odd columns each lie in the lanes as the pairs of an f16 fragment do.
template <int Words>
SPLICE_INLINE FloatTile from_float_fragment(const uint32_t (&words)[Words], int index = 0) {
  const uint32_t* own = words + 8 * index;
  const u32x4 even = from_fragment<u32x4>(Fragment::a, {own[0], own[2], own[4], own[6]});
  const u32x4 odd = from_fragment<u32x4>(Fragment::a, {own[1], own[3], own[5], own[7]});
  return bit_cast<FloatTile>(__builtin_shufflevector(even, odd, 0, 4, 1, 5, 2, 6, 3, 7));
}

template <int Words>
SPLICE_INLINE void to_float_fragment(FloatTile tile, uint32_t (&words)[Words], int index = 0) {
  uint32_t even[4], odd[4];
  to_fragment(Fragment::a, tile.even, even);
  to_fragment(Fragment::a, tile.odd, odd);
  #pragma unroll
  for (int pair = 0; pair < 4; ++pair) {
    words[8 * index + 2 * pair] = even[pair];
    words[8 * index + 2 * pair + 1] = odd[pair];
  }
}

SPLICE_INLINE void tap_tile(Stage stage, int instance, int row, int column, FloatTile tile) {
  const float left[4] = {tile[0], tile[1], tile[2], tile[3]};
  const float right[4] = {tile[4], tile[5], tile[6], tile[7]};
  const int own_row = 16 * row + tile_row();
  tap_strided(stage, instance, own_row, 16 * column + tile_column(0), 0, 1, left);
  tap_strided(stage, instance, own_row, 16 * column + tile_column(4), 0, 1, right);
}

} // namespace splice
