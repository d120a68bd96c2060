// C = A B in f16, in place of corpus/modules/wmma-gemm.cu, which gives the layouts.
//
// 128-bit buffer loads fetch one slice ahead into registers, and their range check handles ragged
// edges with no branch. An operand takes two 128-bit loads from LDS on gfx11. It takes one on
// gfx12, where k gets ZLUDA's order on its way into LDS. Each line of LDS is padded by 8 halves to
// avoid bank conflicts, and the 30,720 bytes of LDS limit a SIMD to four waves.
//
// Each WMMA has f32 results that are rounded to f16, and those conversions are 16 of the vector
// instructions per WMMA. The f16-output variant avoids them with v_wmma_f16_16x16x16_f16. That
// instruction rounds to f16 after each dot step, where ZLUDA rounds after all 16 k, so the variant
// cannot be bit-exact.
#include "panels.h"
#include <splice/override.h>
#include <splice/tap.h>

namespace gemm {

// In tiles of 16. The waves of a block lie two by two.
constexpr uint32_t wave_height = 4, wave_width = 2;
constexpr uint32_t block_rows = 2 * 16 * wave_height, block_columns = 2 * 16 * wave_width;

// How many blocks lie above one another in a group.
constexpr uint32_t group_height = 8;

struct Slice {
  Line a[block_rows];
  Line b[block_columns];
};

struct Place {
  uint32_t row, column;
};

SPLICE_INLINE uint32_t blocks_over(uint32_t length, uint32_t block_length) {
  return (length + block_length - 1) / block_length;
}

// Blocks go down a group before they move across, so that those which run together find each
// other's lines of A and B in the cache.
SPLICE_INLINE Place place_in_groups(uint32_t grid_height, uint32_t grid_width) {
  const uint32_t number = block_index().y * grid_height + block_index().x;
  const uint32_t group_blocks = group_height * grid_width;
  const uint32_t top = number / group_blocks * group_height;
  const uint32_t height = __builtin_elementwise_min(grid_height - top, group_height);
  const uint32_t within = number % group_blocks;
  return {top + within % height, within / height};
}

// One wave's quarter of the block's part of C.
class Quarter {
public:
  SPLICE_INLINE explicit Quarter(uint32_t wave)
      : top(wave / 2 * 16 * wave_height), left(wave % 2 * 16 * wave_width) {}

  SPLICE_INLINE void add_step(const Slice& slice, uint32_t step) {
    HalfOperand b[wave_width];
    #pragma unroll
    for (uint32_t x = 0; x < wave_width; ++x)
      b[x] = Fragments::load(slice.b[left + own_line(x)].steps[step]);
    #pragma unroll
    for (uint32_t y = 0; y < wave_height; ++y) {
      const HalfOperand a = Fragments::load(slice.a[top + own_line(y)].steps[step]);
      #pragma unroll
      for (uint32_t x = 0; x < wave_width; ++x)
        tiles[y][x].add_product(a, b[x]);
    }
  }

  SPLICE_INLINE void tap_sums(Stage stage, uint32_t instance) const {
    const int column_step = Fragments::column(1) - Fragments::column(0);
    #pragma unroll
    for (uint32_t tile = 0; tile < wave_height * wave_width; ++tile) {
      const uint32_t y = tile / wave_width, x = tile % wave_width;
      tap_strided(stage, instance, own_line(y), 16 * x + Fragments::column(0), 0, column_step,
                  bit_cast<Array<f16, 8>>(tiles[y][x].values()).items);
    }
  }

  // Neighbouring lanes hold neighbouring rows, and those are adjacent in C.
  SPLICE_INLINE void store(f16* c, Place corner, uint32_t m, uint32_t n) const {
    const uint32_t first_row = corner.row + top + own_line(0);
    #pragma unroll
    for (uint32_t value = 0; value < 8 * wave_width; ++value) {
      const uint32_t x = value / 8, element = value % 8;
      const uint32_t column = corner.column + left + 16 * x + Fragments::column(element);
      if (column >= n)
        return;
      f16* first = c + size_t{column} * m + first_row;
      #pragma unroll
      for (uint32_t y = 0; y < wave_height; ++y) {
        if (first_row + 16 * y < m)
          first[16 * y] = tiles[y][x].values()[element];
      }
    }
  }

private:
  static SPLICE_INLINE uint32_t own_line(uint32_t tile) {
    return 16 * tile + lane_index() % 16;
  }

  uint32_t top, left;
  Accumulator tiles[wave_height][wave_width];
};

SPLICE_KERNEL(32 * block_waves)
wmma_gemm(const f16* a, const f16* b, f16* c, uint32_t m, uint32_t n, uint32_t k) {
  // Waves may fill one while the others still read the other, so a slice takes one barrier.
  __shared__ Slice slices[2];

  const uint32_t grid_height = blocks_over(m, block_rows);
  const Place place = place_in_groups(grid_height, blocks_over(n, block_columns));
  const Place corner = {place.row * block_rows, place.column * block_columns};
  const uint32_t original_block = place.column * grid_height + place.row;
  const uint32_t wave = uniform(thread_index().x / 32);

  Panel<block_rows> rows(a, m, k, corner.row);
  Panel<block_columns> columns(b, n, k, corner.column);
  Quarter quarter(wave);
  rows.fetch(0);
  columns.fetch(0);

  const uint32_t slice_count = k / slice_depth;
  for (uint32_t index = 0; index < slice_count; ++index) {
    Slice& slice = slices[index % 2];
    rows.store(slice.a);
    columns.store(slice.b);
    barrier();
    if (index + 1 < slice_count) {
      rows.fetch(index + 1);
      columns.fetch(index + 1);
    }
    #pragma unroll
    for (uint32_t step = 0; step < slice_steps; ++step) {
      quarter.add_step(slice, step);
      quarter.tap_sums(of_block(phase(1 + step), original_block), index * block_waves + wave);
    }
  }
  quarter.store(c, corner, m, n);
}

} // namespace gemm
