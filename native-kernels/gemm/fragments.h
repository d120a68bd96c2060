// All that the GEMM needs to know of a target's WMMA: what a lane loads, and what it gets back.
//
// Lane l works on line l % 16 of both operands: a row of A, and a column of B. B goes in first, as
// under ZLUDA, so that the lane gets eight columns of its own row of C.
#pragma once

#include <splice/mma.h>

namespace gemm {

using namespace splice;

// Sixteen k of one line, as two 128-bit halves.
using Step = Array<u32x4, 2>;

#ifdef __GFX11__

struct Fragments {
  // The f16-output WMMA keeps a result in the even half of each register.
  using HalfSums = Vector<f16, 16>;

  // Both halves of the wave hold all 16 k, in order.
  static SPLICE_INLINE Step in_slot_order(Step step) {
    return step;
  }
  static SPLICE_INLINE HalfOperand load(const Step& step) {
    return bit_cast<HalfOperand>(step);
  }
  static SPLICE_INLINE uint32_t column(int element) {
    return 2 * element + lane_half();
  }

  static SPLICE_INLINE HalfSums multiply(HalfOperand a, HalfOperand b, HalfSums sums) {
    return __builtin_amdgcn_wmma_f16_16x16x16_f16_w32(b.slots[0], a.slots[0], sums, false);
  }
  static SPLICE_INLINE f16x8 values(HalfSums sums) {
    return sums.even;
  }
};

#else

struct Fragments {
  using HalfSums = f16x8;

  // Each half of the wave holds 8 k, and ZLUDA gives it pairs from the low and the high 8 in turn.
  // Doing that on the way into LDS leaves one 128-bit load for each operand.
  static SPLICE_INLINE Step in_slot_order(Step step) {
    return {__builtin_shufflevector(step[0], step[1], 0, 4, 1, 5),
            __builtin_shufflevector(step[0], step[1], 2, 6, 3, 7)};
  }
  static SPLICE_INLINE HalfOperand load(const Step& step) {
    return bit_cast<HalfOperand>(step[lane_half()]);
  }
  static SPLICE_INLINE uint32_t column(int element) {
    return element + 8 * lane_half();
  }

  static SPLICE_INLINE HalfSums multiply(HalfOperand a, HalfOperand b, HalfSums sums) {
    return __builtin_amdgcn_wmma_f16_16x16x16_f16_w32_gfx12(b.slots[0], a.slots[0], sums);
  }
  static SPLICE_INLINE f16x8 values(HalfSums sums) {
    return sums;
  }
};

#endif

// A 16x16 tile of C. Element i of `values()` is in column `Fragments::column(i)`.
class Accumulator {
public:
#if GEMM_F16_OUTPUT
  // Needs no conversions, but rounds to f16 inside the instruction, which ZLUDA never does.
  SPLICE_INLINE void add_product(HalfOperand a, HalfOperand b) {
    sums = Fragments::multiply(a, b, sums);
  }
  SPLICE_INLINE f16x8 values() const {
    return Fragments::values(sums);
  }

private:
  Fragments::HalfSums sums = 0;
#else
  SPLICE_INLINE void add_product(HalfOperand a, HalfOperand b) {
    sums = mma(a, b, sums);
  }
  SPLICE_INLINE f16x8 values() const {
    return sums;
  }

private:
  f16x8 sums = 0;
#endif
};

} // namespace gemm
