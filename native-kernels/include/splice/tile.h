// How a wave holds a tile: 16 rows of 32 bytes, which is 16x16 f16 or bf16, or 16x32 bytes.
//
// Lanes r and r + 16 share one row. Of the row's eight words, the first lane holds 0, 1, 4 and 5,
// and the second 2, 3, 6 and 7. Operands and results have this one layout on every target, so a
// result feeds the next product where it is, and it is the split that ZLUDA's slot order asks for.
#pragma once

#include <splice/fp8.h>

#if SPLICE_WAVE_SIZE != 32
#error "splice's tiles and WMMA steps are laid out for wave32: give this kernel waveSize 32"
#endif

namespace splice {

// Element i is in column `tile_column(i)`. Arithmetic on a Tile is element-wise, in packed pairs.
using Tile = f16x8;

// The types that a WMMA multiplies, by their names in PTX.
enum class Factor { f16, bf16, e4m3, e5m2, s8, u8 };

// A tile that is only moved and multiplied.
template <Factor Type>
struct PackedTile {
  u32x4 words;
};

using Bf16Tile = PackedTile<Factor::bf16>;
using Fp8Tile = PackedTile<Factor::e4m3>;
using E5m2Tile = PackedTile<Factor::e5m2>;
using S8Tile = PackedTile<Factor::s8>;
using U8Tile = PackedTile<Factor::u8>;

// 0 for lanes 0-15, 1 for lanes 16-31.
SPLICE_INLINE uint32_t lane_half() {
  return lane_index() >> 4;
}

// The row that this lane holds. A WMMA turns the lanes of one operand into the registers of its
// result, so rows are dealt to lanes in the order that gives each lane the columns described above.
SPLICE_INLINE uint32_t tile_row() {
  const uint32_t lane = lane_index();
#ifdef __GFX11__
  return (lane & 8) | (lane & 1) << 2 | (lane & 6) >> 1;
#else
  return (lane & 4) << 1 | (lane & 8) >> 1 | (lane & 3);
#endif
}

// The first of the two lanes that hold a row: the inverse of `tile_row`.
SPLICE_INLINE constexpr uint32_t lane_of_row(uint32_t row) {
#ifdef __GFX11__
  return (row & 8) | (row & 3) << 1 | (row & 4) >> 2;
#else
  return (row & 4) << 1 | (row & 8) >> 1 | (row & 3);
#endif
}

SPLICE_INLINE uint32_t tile_column(int element) {
  return 8 * (element >> 2) + 4 * lane_half() + (element & 3);
}

// The same word in the other lane of this row. All lanes must be active.
SPLICE_INLINE uint32_t from_other_half(uint32_t word) {
  return __builtin_amdgcn_permlanex16(word, word, 0x76543210, 0xfedcba98, false, true);
}

// Reads this lane's part of its row from 32 bytes at `row`, which is 8-byte aligned. If all lanes
// pass one address, as for a bias, all rows are equal. T is Tile or a PackedTile.
template <typename T>
SPLICE_INLINE T load_row(GlobalBytes row) {
  const auto* pairs = reinterpret_cast<SPLICE_GLOBAL const u32x2*>(row) + lane_half();
  return bit_cast<T>(__builtin_shufflevector(pairs[0], pairs[2], 0, 1, 2, 3));
}

template <typename T>
SPLICE_INLINE void store_row(SPLICE_GLOBAL uint8_t* row, T tile) {
  auto* pairs = reinterpret_cast<SPLICE_GLOBAL u32x2*>(row) + lane_half();
  pairs[0] = bit_cast<u32x4>(tile).lo;
  pairs[2] = bit_cast<u32x4>(tile).hi;
}

// Quantises 32 columns the way PTX code does when it moves nothing between lanes: each word takes a
// pair from `left` and the same pair from `right`, so k runs over columns 0, 1, 16, 17, 2, 3, ...
SPLICE_INLINE Fp8Tile pack(Tile left, Tile right) {
  return {encode_e4m3({left, right})};
}

// The left and the right tile of `pack`.
SPLICE_INLINE Array<Tile, 2> unpack(Fp8Tile tile) {
  const HalfPairs values = decode_e4m3(tile.words);
  return {values.low, values.high};
}

} // namespace splice
