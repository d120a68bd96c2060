// FP8 weights that all running waves of a block multiply by. Each wave decodes a share of them into
// LDS, and all read them from there. With the FP8 WMMA there is nothing to decode, and so no team.
#pragma once

#include <splice/stored-operand.h>
#include <splice/translated/products.h>

namespace splice::ptx {

// The waves that have not ended, which only they themselves can count.
struct Team {
  uint32_t rank, size;
};

constexpr int team_capacity = 12;

#if SPLICE_NATIVE_FP8

SPLICE_INLINE Team join_team() {
  return {};
}

#else

static __shared__ StoredOperand team_operands[team_capacity];

SPLICE_INLINE Team join_team() {
  const Tally waves = tally_in_block(1);
  return {waves.before, waves.total};
}

#endif

// Tiles that lie `Stride` bytes apart. A lane's first word is at `address`, and the others follow
// at the given distances.
template <Factor Type, int Second, int Third, int Fourth, int Stride>
struct SharedTiles {
  uint64_t address;

  SPLICE_INLINE PackedTile<Type> load(uint32_t index) const {
    const auto word = [&](int distance) {
      return load_global<uint32_t>(address, int64_t{Stride} * index + distance);
    };
    return {{word(0), word(Second), word(Third), word(Fourth)}};
  }

  SPLICE_INLINE Operand<Type> operator[](int index) const {
#if SPLICE_NATIVE_FP8
    return operand(load(index));
#else
    return load_stored<Type>(((SPLICE_LDS StoredOperand*)team_operands)[index]);
#endif
  }
};

// The whole team calls this together. The tiles last until the next call.
template <typename Tiles, int Count>
SPLICE_INLINE Tiles share_tiles(Team team, uint64_t base, int64_t offset) {
  static_assert(Count <= team_capacity);
  const Tiles tiles = {base + offset};
#if !SPLICE_NATIVE_FP8
  block_barrier(); // Every wave is done with what was there.
  #pragma nounroll
  for (uint32_t index = team.rank; index < Count; index += team.size)
    store_operand(((SPLICE_LDS StoredOperand*)team_operands)[index], tiles.load(index));
  block_barrier(); // Every share is stored.
#endif
  return tiles;
}

} // namespace splice::ptx
