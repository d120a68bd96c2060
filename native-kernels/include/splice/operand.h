// Tiles made ready for the WMMA, and the WMMA on them.
//
// A WMMA adds its products in short dot steps and rounds after each, so the bits depend on which k
// sits in which slot. `operand` puts every k where ZLUDA does. All lanes must be active.
//
// The k in each slot, in the order of the slots:
//
//                       f16 and bf16         e4m3 and e5m2, for each 16 k
//   gfx11, both lanes   0-15                 0 1 4 5 8 9 12 13 2 3 6 7 10 11 14 15
//   gfx12, first lane   0 1 8 9 2 3 10 11    0-7
//   gfx12, second lane  4 5 12 13 6 7 14 15  8-15
//
// Without the FP8 WMMA, FP8 operands become f16: e5m2 as it is, and e4m3 scaled by 2^-8.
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

constexpr bool is_fp8(Factor type) {
  return type == Factor::e4m3 || type == Factor::e5m2;
}

constexpr bool is_integer(Factor type) {
  return type == Factor::s8 || type == Factor::u8;
}

// The number of k in a tile's row.
constexpr int full_depth(Factor type) {
  return is_fp8(type) || is_integer(type) ? 32 : 16;
}

#ifdef __GFX11__

using HalfSlots = Vector<f16, 16>;
using ByteSlots = Vector<int, 4>;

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

// The two words of a row's first lane, then those of its second.
SPLICE_INLINE ByteSlots byte_slots(u32x2 own) {
  const u32x2 other = {from_other_half(own.x), from_other_half(own.y)};
  const u32x2 half0 = lane_half() == 0 ? own : other;
  const u32x2 half1 = lane_half() == 0 ? other : own;
  return bit_cast<ByteSlots>(__builtin_shufflevector(half0, half1, 0, 1, 2, 3));
}

// k 0-7, and +0 for k 8-15.
SPLICE_INLINE HalfSlots padded_half_slots(u32x2 own) {
  const ByteSlots words = byte_slots(own);
  return bit_cast<HalfSlots>(__builtin_shufflevector(words, ByteSlots{}, 0, 1, 2, 3, 4, 5, 6, 7));
}

SPLICE_INLINE f32x8 wmma_f16(HalfSlots a, HalfSlots b, f32x8 c) {
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c);
}

SPLICE_INLINE f32x8 wmma_bf16(HalfSlots a, HalfSlots b, f32x8 c) {
  using Bits = Vector<short, 16>;
  return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(bit_cast<Bits>(a), bit_cast<Bits>(b), c);
}

template <bool SignedA, bool SignedB>
SPLICE_INLINE i32x8 wmma_integer(ByteSlots a, ByteSlots b, i32x8 c) {
  return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(SignedA, a, SignedB, b, c, false);
}

#else

using HalfSlots = f16x8;
using ByteSlots = Vector<int, 2>;

// On gfx12 a lane supplies its own 8 k, with the words of `first` and `second` in turn.
SPLICE_INLINE HalfSlots half_slots(u32x2 first, u32x2 second) {
  return bit_cast<HalfSlots>(u32x4{first.x, second.x, first.y, second.y});
}

SPLICE_INLINE ByteSlots byte_slots(u32x2 own) {
  return bit_cast<ByteSlots>(own);
}

SPLICE_INLINE HalfSlots padded_half_slots(u32x2 own) {
  return half_slots(own, u32x2{});
}

SPLICE_INLINE f32x8 wmma_f16(HalfSlots a, HalfSlots b, f32x8 c) {
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c);
}

SPLICE_INLINE f32x8 wmma_bf16(HalfSlots a, HalfSlots b, f32x8 c) {
  using Bits = Vector<short, 8>;
  return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(bit_cast<Bits>(a), bit_cast<Bits>(b), c);
}

template <bool SignedA, bool SignedB>
SPLICE_INLINE i32x8 wmma_integer(ByteSlots a, ByteSlots b, i32x8 c) {
  return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(SignedA, a, SignedB, b, c, false);
}

#endif

#if SPLICE_NATIVE_FP8

using Fp8Slots = ByteSlots;

// The WMMA sees each factor times this.
constexpr float factor_scale(Factor) {
  return 1;
}

template <Factor>
SPLICE_INLINE Array<Fp8Slots, 2> fp8_slots(u32x4 codes) {
  return {byte_slots(codes.lo), byte_slots(codes.hi)};
}

// AMD calls e4m3 fp8, and e5m2 bf8.
template <Factor A, Factor B>
SPLICE_INLINE f32x8 wmma_fp8(Fp8Slots a, Fp8Slots b, f32x8 c) {
  if constexpr (A == Factor::e4m3 && B == Factor::e4m3)
    return __builtin_amdgcn_wmma_f32_16x16x16_fp8_fp8_w32_gfx12(a, b, c);
  else if constexpr (A == Factor::e4m3)
    return __builtin_amdgcn_wmma_f32_16x16x16_fp8_bf8_w32_gfx12(a, b, c);
  else if constexpr (B == Factor::e4m3)
    return __builtin_amdgcn_wmma_f32_16x16x16_bf8_fp8_w32_gfx12(a, b, c);
  else
    return __builtin_amdgcn_wmma_f32_16x16x16_bf8_bf8_w32_gfx12(a, b, c);
}

#else

using Fp8Slots = HalfSlots;

constexpr float factor_scale(Factor type) {
  return type == Factor::e4m3 ? 0x1p-8f : 1;
}

template <Factor Type>
SPLICE_INLINE Array<Fp8Slots, 2> fp8_slots(u32x4 codes) {
  const HalfPairs values = Type == Factor::e4m3 ? decode_e4m3_scaled(codes) : decode_e5m2(codes);
  const u32x4 low = bit_cast<u32x4>(values.low);
  const u32x4 high = bit_cast<u32x4>(values.high);
  return {half_slots(low.lo, high.lo), half_slots(low.hi, high.hi)};
}

template <Factor, Factor>
SPLICE_INLINE f32x8 wmma_fp8(Fp8Slots a, Fp8Slots b, f32x8 c) {
  return wmma_f16(a, b, c);
}

#endif

// What one WMMA takes of a row.
template <Factor Type>
struct SlotsOf {
  using type = HalfSlots;
};

template <Factor Type>
  requires(is_fp8(Type))
struct SlotsOf<Type> {
  using type = Fp8Slots;
};

template <Factor Type>
  requires(is_integer(Type))
struct SlotsOf<Type> {
  using type = ByteSlots;
};

} // namespace detail

// Making an operand takes instructions, so keep it while it is reused. `Depth` is the k of the PTX
// shape.
template <Factor Type, int Depth = detail::full_depth(Type)>
struct Operand {
  Array<typename detail::SlotsOf<Type>::type, Depth == 32 ? 2 : 1> slots; // k 0-15, then k 16-31
};

// For the shapes of half the depth: m16n8k8 of 16-bit factors, and m16n8k16 of 8-bit ones.
template <Factor Type>
using ShortOperand = Operand<Type, detail::full_depth(Type) / 2>;

using HalfOperand = Operand<Factor::f16>;
using Fp8Operand = Operand<Factor::e4m3>;

// From the four words of a tile.
template <Factor Type>
SPLICE_INLINE Operand<Type> operand(u32x4 words) {
  if constexpr (detail::is_fp8(Type))
    return {detail::fp8_slots<Type>(words)};
  else if constexpr (detail::is_integer(Type))
    return {{detail::byte_slots(words.lo), detail::byte_slots(words.hi)}};
  else
    return {{detail::half_slots(words.lo, words.hi)}};
}

// From the first two or the last two words of a tile.
template <Factor Type>
SPLICE_INLINE ShortOperand<Type> operand(u32x2 words) {
  if constexpr (detail::full_depth(Type) == 32)
    return {{operand<Type>(u32x4{words.x, words.y, 0, 0}).slots[0]}};
  else
    return {{detail::padded_half_slots(words)}};
}

SPLICE_INLINE HalfOperand operand(Tile tile) {
  return operand<Factor::f16>(bit_cast<u32x4>(tile));
}

template <Factor Type>
SPLICE_INLINE Operand<Type> operand(PackedTile<Type> tile) {
  return operand<Type>(tile.words);
}

// The first (`part` 0) or the second (1) half of a tile's k.
template <Factor Type>
SPLICE_INLINE ShortOperand<Type> short_operand(PackedTile<Type> tile, int part = 0) {
  const u32x2 words = part == 0 ? tile.words.lo : tile.words.hi;
  return operand<Type>(words);
}

SPLICE_INLINE ShortOperand<Factor::f16> short_operand(Tile tile, int part = 0) {
  return short_operand(bit_cast<PackedTile<Factor::f16>>(tile), part);
}

namespace detail {

// The WMMA sees each product times this, so C must be scaled likewise, and the result back.
template <Factor A, Factor B>
constexpr float product_scale = factor_scale(A) * factor_scale(B);

template <Factor A, Factor B, typename Slots, typename Sum>
SPLICE_INLINE Sum wmma(Slots a, Slots b, Sum c) {
  if constexpr (is_integer(A))
    return wmma_integer<A == Factor::s8, B == Factor::s8>(a, b, c);
  else if constexpr (is_fp8(A))
    return wmma_fp8<A, B>(a, b, c);
  else if constexpr (A == Factor::bf16)
    return wmma_bf16(a, b, c);
  else
    return wmma_f16(a, b, c);
}

// The hardware gets `b` first, as that leaves a row of the result in the lanes that hold the same
// row of `a`.
template <Factor A, Factor B, int Depth, typename Sum>
SPLICE_INLINE Sum add_products(const Operand<A, Depth>& a, const Operand<B, Depth>& b, Sum sum) {
  static_assert(A == B || (is_fp8(A) && is_fp8(B)) || (is_integer(A) && is_integer(B)),
                "only e4m3 and e5m2, or s8 and u8, can be mixed in one mma");
  sum = wmma<B, A>(b.slots[0], a.slots[0], sum);
  if constexpr (Depth == 32)
    sum = wmma<B, A>(b.slots[1], a.slots[1], sum);
  return sum;
}

} // namespace detail

} // namespace splice
