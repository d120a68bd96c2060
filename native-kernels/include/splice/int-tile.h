// s32 accumulators, for s8 and u8 factors. All lanes must be active in every function here.
#pragma once

#include <splice/float-tile.h>

namespace splice {

// As in a Tile, element i is in column `tile_column(i)` of row `tile_row()`.
using IntTile = i32x8;

// mma.m16n8k<Depth>.s32.<A>.<B>.s32, which wraps.
template <Factor A, Factor B, int Depth>
  requires(detail::is_integer(A))
SPLICE_INLINE IntTile mma(const Operand<A, Depth>& a, const Operand<B, Depth>& b, IntTile c) {
  return detail::add_products(a, b, c);
}

// The same with .satfinite, which clamps once. The WMMA's own clamp acts after every few products.
template <Factor A, Factor B, int Depth>
SPLICE_INLINE IntTile mma_satfinite(const Operand<A, Depth>& a, const Operand<B, Depth>& b,
                                    IntTile c) {
  return __builtin_elementwise_add_sat(c, mma(a, b, IntTile{}));
}

// The C or D of two adjacent n-tiles: words 8 * index to 8 * index + 7 of an argument.
template <int Words>
SPLICE_INLINE IntTile from_int_fragment(const uint32_t (&words)[Words], int index = 0) {
  return bit_cast<IntTile>(from_float_fragment(words, index));
}

template <int Words>
SPLICE_INLINE void to_int_fragment(IntTile tile, uint32_t (&words)[Words], int index = 0) {
  to_float_fragment(bit_cast<FloatTile>(tile), words, index);
}

SPLICE_INLINE void tap_tile(Stage stage, int instance, int row, int column, IntTile tile) {
  tap_tile(stage, instance, row, column, bit_cast<FloatTile>(tile));
}

} // namespace splice
