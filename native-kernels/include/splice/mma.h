// PTX's f16-accumulator mma on WMMA instructions, bit for bit as ZLUDA lowers it.
//
// A WMMA adds its products in short dot steps and rounds after each, so the bits depend on which k
// sits in which slot. `operand` puts every k where ZLUDA does, and `mma` rounds where ZLUDA does.
// All lanes must be active in both.
//
// The k in each slot, in the order of the slots:
//
//                       f16 k16              e4m3 k32, for each 16 k
//   gfx11, both lanes   0-15                 0 1 4 5 8 9 12 13 2 3 6 7 10 11 14 15
//   gfx12, first lane   0 1 8 9 2 3 10 11    0-7
//   gfx12, second lane  4 5 12 13 6 7 14 15  8-15
//
// Without the FP8 WMMA, e4m3 operands become f16 scaled by 2^-8. C is scaled by 2^-16 to match, and
// the result is scaled back before it is rounded.
#pragma once

#include <splice/tile.h>

#if !defined(__GFX11__) && !defined(__GFX12__)
#error "WMMA needs a gfx11 or gfx12 target"
#endif
#if SPLICE_NATIVE_FP8 && !defined(__GFX12__)
#error "The FP8 WMMA needs a gfx12 target"
#endif

namespace splice {

namespace detail {

#ifdef __GFX11__

using HalfSlots = Vector<f16, 16>;

// Lays out the 16 k of a row from two pairs of words in each of its lanes. On gfx11 both lanes need
// all of them: `first` of either lane, then `second` of either lane.
SPLICE_INLINE HalfSlots half_slots(u32x2 first, u32x2 second) {
  const u32x4 own = {first.x, first.y, second.x, second.y};
  const u32x4 other = {from_other_half(own.x), from_other_half(own.y), from_other_half(own.z),
                       from_other_half(own.w)};
  const u32x4 half0 = lane_half() == 0 ? own : other;
  const u32x4 half1 = lane_half() == 0 ? other : own;
  return bit_cast<HalfSlots>(__builtin_shufflevector(half0, half1, 0, 1, 4, 5, 2, 3, 6, 7));
}

SPLICE_INLINE f32x8 wmma(HalfSlots a, HalfSlots b, f32x8 c) {
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c);
}

#else

using HalfSlots = f16x8;

// On gfx12 a lane supplies its own 8 k, with the words of `first` and `second` in turn.
SPLICE_INLINE HalfSlots half_slots(u32x2 first, u32x2 second) {
  return bit_cast<HalfSlots>(u32x4{first.x, second.x, first.y, second.y});
}

SPLICE_INLINE f32x8 wmma(HalfSlots a, HalfSlots b, f32x8 c) {
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c);
}

#endif

#if SPLICE_NATIVE_FP8

using Fp8Slots = Vector<int, 2>;
constexpr float fp8_product_scale = 1;

SPLICE_INLINE Array<Fp8Slots, 2> fp8_slots(u32x4 codes) {
  return {bit_cast<Fp8Slots>(codes.lo), bit_cast<Fp8Slots>(codes.hi)};
}

SPLICE_INLINE f32x8 wmma(Fp8Slots a, Fp8Slots b, f32x8 c) {
  return __builtin_amdgcn_wmma_f32_16x16x16_fp8_fp8_w32_gfx12(a, b, c);
}

#else

using Fp8Slots = HalfSlots;
constexpr float fp8_product_scale = 0x1p-16f;

SPLICE_INLINE Array<Fp8Slots, 2> fp8_slots(u32x4 codes) {
  const HalfPairs scaled = decode_e4m3_scaled(codes);
  const u32x4 low = bit_cast<u32x4>(scaled.low);
  const u32x4 high = bit_cast<u32x4>(scaled.high);
  return {half_slots(low.lo, high.lo), half_slots(low.hi, high.hi)};
}

#endif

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

// A tile made ready for the WMMA. Making one takes instructions, so keep it while it is reused.
struct HalfOperand {
  detail::HalfSlots slots;
};

struct Fp8Operand {
  Array<detail::Fp8Slots, 2> slots; // k 0-15, then k 16-31
};

SPLICE_INLINE HalfOperand operand(Tile tile) {
  const u32x4 words = bit_cast<u32x4>(tile);
  return {detail::half_slots(words.lo, words.hi)};
}

SPLICE_INLINE Fp8Operand operand(Fp8Tile tile) {
  return {detail::fp8_slots(tile.words)};
}

// Both steps give d[i][j] = c[i][j] + the sum over k of a[i][k] * b[j][k], which is two PTX mma
// side by side. Swapping `a` and `b` transposes the result. The hardware gets `b` first, as that
// leaves a row of the result in the lanes that hold the same row of `a`.

// mma.m16n8k16.f16.f16.f16.f16
SPLICE_INLINE Tile mma(const HalfOperand& a, const HalfOperand& b, Tile c) {
  return detail::finish_step(detail::wmma(b.slots, a.slots, widen(c)), 1);
}

// mma.m16n8k32.f16.e4m3.e4m3.f16
SPLICE_INLINE Tile mma(const Fp8Operand& a, const Fp8Operand& b, Tile c) {
  f32x8 sum = widen(c, detail::fp8_product_scale);
  sum = detail::wmma(b.slots[0], a.slots[0], sum);
  sum = detail::wmma(b.slots[1], a.slots[1], sum);
  return detail::finish_step(sum, 1 / detail::fp8_product_scale);
}

} // namespace splice
