// Values in the layout of tile.h, and the way between that and PTX's.
//
// In PTX, lane 4g + t holds rows g and g + 8 in two registers, the upper and the lower one. Here a
// lane holds one of the two, for the two PTX lanes t = 2h and t = 2h + 1, where h is `lane_half()`.
// So two registers become two words, and an operation on both becomes one on each word.
// All lanes must be active in every function here.
#pragma once

#include <splice/int-tile.h>
#include <splice/translated/memory.h>
#include <splice/translated/warps.h>

namespace splice::ptx {

// The lane's own row and half, in a form that LLVM cannot relate to `lane_index()`. It could
// otherwise prove that a thread's load misses that thread's store, when it reads what another
// thread stored.
SPLICE_INLINE uint32_t unrelated_place() {
  return __builtin_amdgcn_perm(lane_half(), tile_row(), 0x0c0c0400);
}

// A lane stands for the PTX lanes `group_lane() + half_lane()` and the next.
SPLICE_INLINE uint32_t group_lane() {
  return 4 * (unrelated_place() & 7);
}

SPLICE_INLINE uint32_t half_lane() {
  return unrelated_place() >> 7 & 2;
}

SPLICE_INLINE bool is_lower_row() {
  return unrelated_place() & 8;
}

// The value of the lanes whose PTX lanes differ from these by xor with Mask. Its bit 0 is ignored.
template <uint32_t Mask>
SPLICE_INLINE uint32_t paired_xor(uint32_t word) {
#ifdef __GFX11__
  constexpr uint32_t in_row = (Mask & 12) >> 1 | (Mask & 16) >> 4;
#else
  constexpr uint32_t in_row = (Mask & 12) >> 2 | (Mask & 16) >> 1;
#endif
  return lane_xor<in_row | (Mask & 2) << 3>(word);
}

// The upper row's value in the lanes of the lower one, and the reverse.
template <typename T>
SPLICE_INLINE T other_row(T value) {
#ifdef __GFX11__
  constexpr uint32_t row_bit = 8;
#else
  constexpr uint32_t row_bit = 4;
#endif
  return word_by_word([](uint32_t word) { return lane_xor<row_bit>(word); }, value);
}

// A change of layout takes two steps. These two move each PTX lane 4g + 2h + i to the lane of half
// h and row g + 8i, and back.
template <typename T>
SPLICE_INLINE T to_row_lanes(T value) {
  return from_lane(value, group_lane() + half_lane() + is_lower_row());
}

template <typename T>
SPLICE_INLINE T to_ptx_lanes(T value) {
  const uint32_t lane = lane_index();
  return from_lane(value, lane_of_row((lane >> 2) + 8 * (lane & 1)) + 8 * (lane & 2));
}

// This swaps the part that the row plays with that of the register, so it is its own inverse. From
// an upper and a lower register it gives word `Which`, and from two words register `Which`.
template <int Which, typename T>
SPLICE_INLINE T trade(T first, T second) {
  const T other = other_row(Which == 0 ? second : first);
  if constexpr (Which == 0)
    return is_lower_row() ? other : first;
  else
    return is_lower_row() ? second : other;
}

// An operand whose words lie in memory at a constant distance from one PTX lane to the next. `low`
// and `high` point at the first word of each half of the row's k.
//
// On gfx11 both lanes of a row need all of it, and loading it twice beats exchanging it.
template <Factor Type, int Step, int Alignment, typename Word>
SPLICE_INLINE Operand<Type> load_operand(Word* low, Word* high) {
  __builtin_assume(reinterpret_cast<uintptr_t>(low) % Alignment == 0);
  __builtin_assume(reinterpret_cast<uintptr_t>(high) % Alignment == 0);
  constexpr int next = Step / 4;
#ifdef __GFX11__
  return as<Operand<Type>>(Vector<uint32_t, 8>{low[0], low[next], low[2 * next], low[3 * next],
                                               high[0], high[next], high[2 * next],
                                               high[3 * next]});
#else
  const uint32_t own = next * half_lane();
  return operand<Type>(u32x4{low[own], low[own + next], high[own], high[own + next]});
#endif
}

// The accumulators of these are words, as PTX's registers are. Unlike mma.h's, this one lets the
// scheduler overlap it with its neighbours.
template <Factor A, Factor B, int Depth>
SPLICE_INLINE u32x4 mma_f16(const Operand<A, Depth>& a, const Operand<B, Depth>& b, u32x4 c) {
  constexpr float scale = detail::product_scale<A, B>;
  const bool is_zero = __builtin_constant_p(c.x | c.y | c.z | c.w) && (c.x | c.y | c.z | c.w) == 0;
  const f32x8 sum = detail::add_products(a, b, is_zero ? f32x8(0) : widen(as<Tile>(c), scale));
  return as<u32x4>(detail::in_pairs(narrow(sum, 1 / scale)));
}

using u32x8 = Vector<uint32_t, 8>;

template <typename A, typename B>
SPLICE_INLINE u32x8 mma_f32(const A& a, const B& b, u32x8 c) {
  return as<u32x8>(mma(a, b, as<FloatTile>(c)));
}

template <typename A, typename B>
SPLICE_INLINE u32x8 mma_s32(const A& a, const B& b, u32x8 c) {
  return as<u32x8>(mma(a, b, as<IntTile>(c)));
}

template <typename A, typename B>
SPLICE_INLINE u32x8 mma_s32_satfinite(const A& a, const B& b, u32x8 c) {
  return as<u32x8>(mma_satfinite(a, b, as<IntTile>(c)));
}

// Makes LLVM compute a value here, and not where it is next used.
template <typename T>
SPLICE_INLINE void pin(T value) {
  asm volatile("" ::"v"(value));
}

// Its words need not lie in neighbouring registers.
SPLICE_INLINE void pin(u32x4 tile) {
  asm volatile("" ::"v"(tile.x), "v"(tile.y), "v"(tile.z), "v"(tile.w));
}

SPLICE_INLINE void pin(uint8_t byte) {
  pin(uint32_t{byte});
}

// Nothing moves across this. The order of the source keeps few values alive, and LLVM's own would
// spill, after a long time spent on finding it.
template <typename... Results>
SPLICE_INLINE void end_step(Results... results) {
  (pin(results), ...);
  __builtin_amdgcn_sched_barrier(0);
}

} // namespace splice::ptx
