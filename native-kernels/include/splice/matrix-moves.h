// PTX's ldmatrix, stmatrix and movmatrix on tiles. T is Tile or a PackedTile.
//
// The functions of those names take the address that the lane gives in PTX, and `kind` says which
// fragment the instruction's registers form. They exchange addresses between lanes, so all must be
// active. A port that can work out a row's address itself is faster with `load_row`, `store_row`,
// `load_column` and `store_column`.
#pragma once

#include <splice/fragment.h>

namespace splice {

// Reads this lane's part of its row from 32 bytes at `row`, which is 8-byte aligned.
template <typename T>
SPLICE_INLINE T load_row(SPLICE_LDS const uint8_t* row) {
  const auto* pairs = reinterpret_cast<SPLICE_LDS const u32x2*>(row) + lane_half();
  return bit_cast<T>(__builtin_shufflevector(pairs[0], pairs[2], 0, 1, 2, 3));
}

template <typename T>
SPLICE_INLINE void store_row(LdsBytes row, T tile) {
  auto* pairs = reinterpret_cast<SPLICE_LDS u32x2*>(row) + lane_half();
  pairs[0] = bit_cast<u32x4>(tile).lo;
  pairs[2] = bit_cast<u32x4>(tile).hi;
}

// As `load_row`, for a row whose 16-bit elements lie `stride` bytes apart.
template <typename T>
SPLICE_INLINE T load_column(SPLICE_LDS const uint8_t* first, uint32_t stride) {
  u16x8 elements;
  #pragma unroll
  for (int element = 0; element < 8; ++element) {
    const auto* place = first + stride * tile_column(element);
    elements[element] = *reinterpret_cast<SPLICE_LDS const uint16_t*>(place);
  }
  return bit_cast<T>(elements);
}

template <typename T>
SPLICE_INLINE void store_column(LdsBytes first, uint32_t stride, T tile) {
  #pragma unroll
  for (int element = 0; element < 8; ++element) {
    const LdsBytes place = first + stride * tile_column(element);
    *reinterpret_cast<SPLICE_LDS uint16_t*>(place) = bit_cast<u16x8>(tile)[element];
  }
}

namespace detail {

// Two words of a tile are a lane's share of one 8x8 matrix: four 16-bit elements of one row.
SPLICE_INLINE u32x2 transpose_matrix(u32x2 own) {
  const uint32_t row = tile_row();
  // Rows 2 and 3 of each four want second words. They take their sources in the other order, and
  // offer their own words so too, so that every lane is asked for one word at a time.
  const bool is_swapped = row & 2;
  const u32x2 offered = is_swapped ? own.yx : own;
  const uint32_t halves = row & 1 ? 0x07060302 : 0x05040100;
  u32x2 taken;
  #pragma unroll
  for (int turn = 0; turn < 2; ++turn) {
    const uint32_t source_row = (row & 8) + 4 * lane_half() + 2 * (turn ^ is_swapped);
    const uint32_t source_half = 4 * (row & 4);
    const uint32_t even = from_lane(lane_of_row(source_row) + source_half, offered[turn]);
    const uint32_t odd = from_lane(lane_of_row(source_row + 1) + source_half, offered[turn]);
    taken[turn] = __builtin_amdgcn_perm(odd, even, halves);
  }
  return is_swapped ? taken.yx : taken;
}

// Lanes 8m to 8m + 7 give the addresses of the rows of matrix m.
SPLICE_INLINE SPLICE_LDS u32x2* matrix_share(uint32_t matrix, uint32_t address) {
  return lds_pointer<u32x2>(from_lane(8 * matrix + (tile_row() & 7), address)) + lane_half();
}

} // namespace detail

// movmatrix on each of a fragment's four registers: every 8x8 quarter is transposed where it is.
template <typename T>
SPLICE_INLINE T movmatrix(T tile) {
  const u32x4 words = bit_cast<u32x4>(tile);
  const u32x2 left = detail::transpose_matrix(words.lo);
  const u32x2 right = detail::transpose_matrix(words.hi);
  return bit_cast<T>(__builtin_shufflevector(left, right, 0, 1, 2, 3));
}

// Transposes all 16x16 16-bit elements: `movmatrix`, with registers 1 and 2 exchanged.
template <typename T>
SPLICE_INLINE T transpose(T tile) {
  const u32x4 words = bit_cast<u32x4>(movmatrix(tile));
  const bool is_upper = tile_row() < 8;
  const u32x2 given = is_upper ? words.hi : words.lo;
  const uint32_t partner = lane_of_row(tile_row() ^ 8) + 16 * lane_half();
  const u32x2 taken = {detail::from_lane(partner, given.x), detail::from_lane(partner, given.y)};
  const u32x4 upper = {words.x, words.y, taken.x, taken.y};
  const u32x4 lower = {taken.x, taken.y, words.z, words.w};
  return bit_cast<T>(is_upper ? upper : lower);
}

// ldmatrix.m8n8.x<Count>.b16. Registers past `Count` are zero.
template <typename T, int Count = 4>
SPLICE_INLINE T ldmatrix(Fragment kind, uint32_t address) {
  u32x2 shares[2] = {};
  #pragma unroll
  for (int word_half = 0; word_half < 2; ++word_half) {
    const uint32_t matrix = detail::fragment_register(kind, tile_row() >> 3, word_half);
    const auto* share = detail::matrix_share(matrix, address);
    if (matrix < Count)
      shares[word_half] = *share;
  }
  return bit_cast<T>(__builtin_shufflevector(shares[0], shares[1], 0, 1, 2, 3));
}

template <typename T, int Count = 4>
SPLICE_INLINE T ldmatrix_trans(Fragment kind, uint32_t address) {
  return movmatrix(ldmatrix<T, Count>(kind, address));
}

// stmatrix.m8n8.x<Count>.b16
template <int Count = 4, typename T>
SPLICE_INLINE void stmatrix(Fragment kind, uint32_t address, T tile) {
  const u32x4 words = bit_cast<u32x4>(tile);
  #pragma unroll
  for (int word_half = 0; word_half < 2; ++word_half) {
    const uint32_t matrix = detail::fragment_register(kind, tile_row() >> 3, word_half);
    auto* share = detail::matrix_share(matrix, address);
    if (matrix < Count)
      *share = word_half == 0 ? words.lo : words.hi;
  }
}

template <int Count = 4, typename T>
SPLICE_INLINE void stmatrix_trans(Fragment kind, uint32_t address, T tile) {
  stmatrix<Count>(kind, address, movmatrix(tile));
}

} // namespace splice
