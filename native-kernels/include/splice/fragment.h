// Tiles to and from PTX's mma fragments, in registers and in memory.
//
// A fragment is four registers in each lane. Lane 4g + t holds words t and 4 + t of rows g and
// g + 8. In memory, the registers of lane n are the 16 bytes at 16n. T is Tile or a PackedTile.
#pragma once

#include <splice/tile.h>

namespace splice {

constexpr uint32_t fragment_bytes = 512;

enum class Fragment {
  // An A operand, or the C or D of two adjacent n-tiles: registers 1 and 3 hold row g + 8.
  a,
  // The B operands of two adjacent n-tiles. The tile's rows are B's columns, and registers 2 and 3
  // hold row g + 8.
  b,
};

namespace detail {

struct FragmentPlace {
  uint32_t lane, reg;

  SPLICE_INLINE uint32_t word_offset() const {
    return 4 * lane + reg;
  }
};

SPLICE_INLINE uint32_t fragment_register(Fragment kind, uint32_t row_half, uint32_t word_half) {
  return kind == Fragment::a ? row_half + 2 * word_half : 2 * row_half + word_half;
}

// Where a fragment keeps one of the four words that this lane has of the tile.
SPLICE_INLINE FragmentPlace place_in_fragment(Fragment kind, uint32_t word) {
  const uint32_t row = tile_row();
  return {4 * (row & 7) + 2 * lane_half() + (word & 1),
          fragment_register(kind, row >> 3, word >> 1)};
}

SPLICE_INLINE uint32_t from_lane(uint32_t lane, uint32_t word) {
  return __builtin_amdgcn_ds_bpermute(4 * lane, word);
}

// The same word of rows g, g + 2, g + 4 and g + 6 lies in one LDS bank. So that one access touches
// each bank once, a lane visits its words in the order `i ^ bank_stagger()`.
SPLICE_INLINE uint32_t bank_stagger() {
  return (tile_row() >> 1) & 3;
}

// Moves word i to i ^ bank_stagger(), and so also back.
SPLICE_INLINE u32x4 stagger(u32x4 words) {
  const u32x4 swapped = bank_stagger() & 1 ? words.yxwz : words;
  return bank_stagger() & 2 ? swapped.zwxy : swapped;
}

SPLICE_INLINE SPLICE_LDS uint32_t* staggered_word(LdsBytes fragment, Fragment kind, int visit) {
  const FragmentPlace place = place_in_fragment(kind, visit ^ bank_stagger());
  return reinterpret_cast<SPLICE_LDS uint32_t*>(fragment) + place.word_offset();
}

} // namespace detail

template <typename T>
SPLICE_INLINE T load_fragment(Fragment kind, GlobalBytes fragment) {
  const auto* memory = reinterpret_cast<SPLICE_GLOBAL const uint32_t*>(fragment);
  u32x4 words;
  #pragma unroll
  for (int word = 0; word < 4; ++word)
    words[word] = memory[detail::place_in_fragment(kind, word).word_offset()];
  return bit_cast<T>(words);
}

template <typename T>
SPLICE_INLINE T load_fragment(Fragment kind, LdsBytes fragment) {
  u32x4 words;
  #pragma unroll
  for (int visit = 0; visit < 4; ++visit)
    words[visit] = *detail::staggered_word(fragment, kind, visit);
  return bit_cast<T>(detail::stagger(words));
}

template <typename T>
SPLICE_INLINE void store_fragment(Fragment kind, LdsBytes fragment, T tile) {
  const u32x4 words = detail::stagger(bit_cast<u32x4>(tile));
  #pragma unroll
  for (int visit = 0; visit < 4; ++visit)
    *detail::staggered_word(fragment, kind, visit) = words[visit];
}

// For operands that cross the cut in registers, where fragment `index` is the four words from
// 4 * index on. All lanes must be active.
template <typename T, int Words>
SPLICE_INLINE T from_fragment(Fragment kind, const uint32_t (&fragments)[Words], int index = 0) {
  const uint32_t* registers = fragments + 4 * index;
  u32x4 words;
  #pragma unroll
  for (int word = 0; word < 4; ++word) {
    const uint32_t lane = detail::place_in_fragment(kind, word).lane;
    const uint32_t upper = registers[detail::fragment_register(kind, 0, word >> 1)];
    const uint32_t lower = registers[detail::fragment_register(kind, 1, word >> 1)];
    const u32x2 candidates = {detail::from_lane(lane, upper), detail::from_lane(lane, lower)};
    words[word] = tile_row() < 8 ? candidates.x : candidates.y;
  }
  return bit_cast<T>(words);
}

// For results that cross the cut in registers. All lanes must be active.
template <typename T, int Words>
SPLICE_INLINE void to_fragment(Fragment kind, T tile, uint32_t (&fragments)[Words], int index = 0) {
  uint32_t* registers = fragments + 4 * index;
  const u32x4 words = bit_cast<u32x4>(tile);
  const uint32_t g = lane_index() >> 2;
  const uint32_t t = lane_index() & 3;
  #pragma unroll
  for (int row_half = 0; row_half < 2; ++row_half) {
    const uint32_t lane = lane_of_row(g + 8 * row_half) + 16 * (t >> 1);
    #pragma unroll
    for (int word_half = 0; word_half < 2; ++word_half) {
      const uint32_t even = detail::from_lane(lane, words[2 * word_half]);
      const uint32_t odd = detail::from_lane(lane, words[2 * word_half + 1]);
      registers[detail::fragment_register(kind, row_half, word_half)] = t & 1 ? odd : even;
    }
  }
}

} // namespace splice
