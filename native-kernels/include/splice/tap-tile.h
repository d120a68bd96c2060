// Taps for whole tiles. `row` and `column` count tiles of 16 within the stage's matrix. All lanes
// must be active.
#pragma once

#include <splice/tap.h>
#include <splice/tile.h>

namespace splice {

namespace detail {

// Columns 0-7 for the first lane of a row and 8-15 for the second, which one strided tap can take.
SPLICE_INLINE Array<f16, 8> adjacent_columns(Tile tile) {
  const u32x4 own = bit_cast<u32x4>(tile);
  const u32x2 given = lane_half() == 0 ? own.hi : own.lo;
  const u32x2 taken = {from_other_half(given.x), from_other_half(given.y)};
  const u32x4 first = {own.x, own.y, taken.x, taken.y};
  const u32x4 second = {taken.x, taken.y, own.z, own.w};
  return bit_cast<Array<f16, 8>>(lane_half() == 0 ? first : second);
}

// The same word in the lane whose row differs in `RowBit`.
template <uint32_t RowBit>
SPLICE_INLINE uint32_t from_other_row(uint32_t word) {
  constexpr int row_xmask = 0x160 | lane_of_row(RowBit);
  return __builtin_amdgcn_mov_dpp(word, row_xmask, 0xf, 0xf, true);
}

// Transposes the 2 x 2 words that two such lanes hold.
template <uint32_t RowBit>
SPLICE_INLINE u32x2 swap_with_other_row(u32x2 own) {
  const bool is_upper = (tile_row() & RowBit) == 0;
  const uint32_t taken = from_other_row<RowBit>(is_upper ? own.y : own.x);
  return is_upper ? u32x2{own.x, taken} : u32x2{taken, own.y};
}

// Rows 0-7 or 8-15 of the column `transposed_column()`. One wide store of these is much faster to
// emulate than eight narrow ones.
SPLICE_INLINE Array<f16, 8> adjacent_rows(Tile tile) {
  u32x4 words = bit_cast<u32x4>(tile);
  const uint32_t halves = (tile_row() & 1) == 0 ? 0x05040100 : 0x03020706;
#pragma unroll
  for (int index = 0; index < 4; index++)
    words[index] = __builtin_amdgcn_perm(from_other_row<1>(words[index]), words[index], halves);
  words.lo = swap_with_other_row<2>(words.lo);
  words.hi = swap_with_other_row<2>(words.hi);
  words.even = swap_with_other_row<4>(words.even);
  words.odd = swap_with_other_row<4>(words.odd);
  return bit_cast<Array<f16, 8>>(words);
}

SPLICE_INLINE uint32_t transposed_column() {
  return tile_column(tile_row() & 7);
}

} // namespace detail

SPLICE_INLINE void tap_tile(Stage stage, int instance, int row, int column, Tile tile) {
  tap_strided(stage, instance, 16 * row + tile_row(), 16 * column + 8 * lane_half(), 0, 1,
              detail::adjacent_columns(tile).items);
}

// For a tile that was computed transposed: its rows are the stage's columns.
SPLICE_INLINE void tap_transposed_tile(Stage stage, int instance, int row, int column, Tile tile) {
  tap_strided(stage, instance, 16 * row + detail::transposed_column(),
              16 * column + (tile_row() & 8), 0, 1, detail::adjacent_rows(tile).items);
}

} // namespace splice
