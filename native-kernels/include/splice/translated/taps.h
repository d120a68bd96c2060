// The taps of translated source, which has thousands. So the table is read once for each visit to a
// stage, and a tap is only a store. In the release build they are nothing.
#pragma once

#include <splice/tap.h>
#include <splice/translated/products.h>

namespace splice::ptx {

// Where the values of one visit go, or 0 if the stage is not being compared.
SPLICE_INLINE uint64_t open_stage(Stage stage, uint32_t first_instance, uint32_t visit) {
#if SPLICE_TAPS
  return detail::instance_address(stage, instance_of_visit(first_instance, visit));
#else
  return 0;
#endif
}

// Registers in PTX's layout. All distances are bytes: from row g to the next, from lane t to the
// next, between the elements of a register, and to each register's first element in lane 0.
template <typename Element, int GroupStep, int ThreadStep, int ElementStep, int Count,
          typename... Registers>
SPLICE_INLINE void tap_registers(uint64_t values, const int (&offsets)[Count],
                                 Registers... registers) {
  if (!SPLICE_TAPS || values == 0)
    return;
  const uint64_t own = values + GroupStep * (lane_index() >> 2) + ThreadStep * (lane_index() & 3);
  int index = 0;
  const auto tap_one = [&](auto word) {
    #pragma unroll
    for (uint32_t element = 0; element < sizeof(word) / sizeof(Element); ++element)
      store_global<Element>(own, offsets[index] + element * ElementStep,
                            word >> width<Element> * element);
    ++index;
  };
  (tap_one(registers), ...);
}

// The result of one of a WMMA's two mma: 16 rows and 8 columns of a stage that has `Columns`.
template <int Columns, int Which, typename Words>
SPLICE_INLINE void tap_mma(uint64_t values, int row, int column, Words tile) {
  if (!SPLICE_TAPS || values == 0)
    return;
  constexpr int element_bytes = sizeof(Words) / 8;
  const uint64_t own = values + (tile_row() * Columns + tile_column(0)) * element_bytes;
  store_global(own, (row * Columns + column) * element_bytes, Which == 0 ? tile.lo : tile.hi);
}

// The same for f16 sums that were computed transposed, where the row of a lane tells the two apart.
template <int Columns, int Which>
SPLICE_INLINE void tap_transposed_mma(uint64_t values, int row, int column, u32x4 tile) {
  if (!SPLICE_TAPS || values == 0 || tile_row() / 8 != Which)
    return;
  const uint64_t own = values + 2 * (tile_column(0) * Columns + tile_row() % 8);
  #pragma unroll
  for (int element = 0; element < 8; ++element) {
    const int offset = (row + 8 * (element / 4) + element % 4) * Columns + column;
    store_global<uint16_t>(own, 2 * offset, as<u16x8>(tile)[element]);
  }
}

} // namespace splice::ptx
