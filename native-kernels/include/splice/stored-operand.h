// An FP8 operand in LDS, for targets without the FP8 WMMA. There, making an operand takes more
// instructions than its matrix step does, so waves that multiply by the same one should make it
// once.
#pragma once

#include <splice/operand.h>

#if !SPLICE_NATIVE_FP8

namespace splice {

#ifdef __GFX11__

// Both lanes of a row need all of its slots, which `detail::half_slots` orders as these cells are.
struct StoredOperand {
  u32x2 cells[2][4][16];
};

template <Factor Type>
SPLICE_INLINE void store_operand(SPLICE_LDS StoredOperand& stored, PackedTile<Type> tile) {
  const HalfPairs scaled =
      Type == Factor::e4m3 ? decode_e4m3_scaled(tile.words) : decode_e5m2(tile.words);
  const u32x4 low = bit_cast<u32x4>(scaled.low);
  const u32x4 high = bit_cast<u32x4>(scaled.high);
  const uint32_t row = lane_index() & 15;
  stored.cells[0][lane_half()][row] = low.lo;
  stored.cells[0][lane_half() + 2][row] = high.lo;
  stored.cells[1][lane_half()][row] = low.hi;
  stored.cells[1][lane_half() + 2][row] = high.hi;
}

template <Factor Type = Factor::e4m3>
SPLICE_INLINE Operand<Type> load_stored(const SPLICE_LDS StoredOperand& stored) {
  Array<u32x2, 8> cells;
  #pragma unroll
  for (int cell = 0; cell < 8; ++cell)
    cells[cell] = stored.cells[cell / 4][cell % 4][lane_index() & 15];
  return bit_cast<Operand<Type>>(cells);
}

#else

struct StoredOperand {
  f16x8 slots[2][32];
};

template <Factor Type>
SPLICE_INLINE void store_operand(SPLICE_LDS StoredOperand& stored, PackedTile<Type> tile) {
  const Operand<Type> made = operand(tile);
  stored.slots[0][lane_index()] = made.slots[0];
  stored.slots[1][lane_index()] = made.slots[1];
}

template <Factor Type = Factor::e4m3>
SPLICE_INLINE Operand<Type> load_stored(const SPLICE_LDS StoredOperand& stored) {
  return {{stored.slots[0][lane_index()], stored.slots[1][lane_index()]}};
}

#endif

} // namespace splice

#endif
