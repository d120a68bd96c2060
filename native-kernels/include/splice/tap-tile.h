// Taps for whole tiles. `row` and `column` count tiles of 16 within the stage's matrix.
#pragma once

#include <splice/tap.h>
#include <splice/tile.h>

namespace splice {

SPLICE_INLINE void tap_tile(Stage stage, uint32_t instance, uint32_t row, uint32_t column,
                            Tile tile) {
  const f16 left[] = {tile[0], tile[1], tile[2], tile[3]};
  const f16 right[] = {tile[4], tile[5], tile[6], tile[7]};
  tap_strided(stage, instance, 16 * row + tile_row(), 16 * column + tile_column(0), 0, 1, left);
  tap_strided(stage, instance, 16 * row + tile_row(), 16 * column + tile_column(4), 0, 1, right);
}

// For a tile that was computed transposed: its rows are the stage's columns.
SPLICE_INLINE void tap_transposed_tile(Stage stage, uint32_t instance, uint32_t row,
                                       uint32_t column, Tile tile) {
  const f16 upper[] = {tile[0], tile[1], tile[2], tile[3]};
  const f16 lower[] = {tile[4], tile[5], tile[6], tile[7]};
  tap_strided(stage, instance, 16 * row + tile_column(0), 16 * column + tile_row(), 1, 0, upper);
  tap_strided(stage, instance, 16 * row + tile_column(4), 16 * column + tile_row(), 1, 0, lower);
}

} // namespace splice
