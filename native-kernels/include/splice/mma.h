// PTX's mma with an f16 accumulator on WMMA instructions, rounded where ZLUDA rounds. float-tile.h
// and int-tile.h have the other accumulators. All lanes must be active.
//
// Every `mma` gives d[i][j] = c[i][j] + the sum over k of a[i][k] * b[j][k], which is two PTX mma
// side by side. Swapping `a` and `b` transposes the result.
#pragma once

#include <splice/operand.h>

namespace splice {

namespace detail {

// Rounds to f16 and keeps the scheduler from overlapping the next step with this one. It would
// otherwise hold many f32 sums at once, and spill. Global loads and scalar work may still move
// across.
SPLICE_INLINE Tile finish_step(f32x8 sum, float scale) {
  constexpr int scalar_work = 0x4, global_loads = 0x20;
  const Tile result = in_pairs(narrow(sum, scale));
  __builtin_amdgcn_sched_barrier(scalar_work | global_loads);
  return result;
}

} // namespace detail

// mma.m16n8k<Depth>.f16.<A>.<B>.f16
template <Factor A, Factor B, int Depth>
  requires(A == Factor::f16 || detail::is_fp8(A))
SPLICE_INLINE Tile mma(const Operand<A, Depth>& a, const Operand<B, Depth>& b, Tile c) {
  constexpr float scale = detail::product_scale<A, B>;
  return detail::finish_step(detail::add_products(a, b, widen(c, scale)), 1 / scale);
}

} // namespace splice
