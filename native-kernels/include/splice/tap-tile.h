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

} // namespace detail

SPLICE_INLINE void tap_tile(Stage stage, int instance, int row, int column, Tile tile) {
  tap_strided(stage, instance, 16 * row + tile_row(), 16 * column + 8 * lane_half(), 0, 1,
              detail::adjacent_columns(tile).items);
}

// For a tile that was computed transposed: its rows are the stage's columns.
SPLICE_INLINE void tap_transposed_tile(Stage stage, int instance, int row, int column, Tile tile) {
  tap_strided(stage, instance, 16 * row + 8 * lane_half(), 16 * column + tile_row(), 1, 0,
              detail::adjacent_columns(tile).items);
}

} // namespace splice
