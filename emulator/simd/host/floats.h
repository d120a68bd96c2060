// Float arithmetic and conversions on whole registers. Most leave any NaN to WebAssembly.
#pragma once

#include "formats.h"
#include "heap.h"

inline Checked<Floats> unlessNan(Floats results) { return {results, hasNan(results)}; }

inline Checked<Floats> flushedSum(Floats sums) { return {flushed(sums), hasNan(sums)}; }

// A card flushes some products that round up to the least normal.
inline Checked<Floats> flushedProduct(Floats products) {
  return {flushed(products), hasNan(products) || any(magnitudeOf(products) == powerOfTwo(-126))};
}

// Both halves of each word.
using Widened = Like<float, Halves>;

inline Widened widen(Halves halves) { return convert<float>(halves); }

// An f32 has so many more bits that rounding a sum or a product twice does no harm.
inline Checked<Halves> toHalves(Widened results) {
  return {convert<_Float16>(results), hasNan(results)};
}

inline Checked<Words> toLowHalves(Floats results) {
  return {narrowToF16(results), hasNan(results)};
}

inline Shorts isNanHalf(Shorts halves) { return (halves & 0x7fff) > 0x7c00; }

// Flips the magnitudes of negative halves, so that they are ordered as integers. It undoes itself.
inline Shorts ordered(Shorts halves) { return halves ^ (halves >> 15 & 0x7fff); }

inline Checked<Shorts> extremeHalves(Shorts choose(Shorts, Shorts), Shorts a, Shorts b) {
  return {ordered(choose(ordered(a), ordered(b))), any(isNanHalf(a) | isNanHalf(b))};
}

// Whether an f32 may lie halfway between two f16s. For a subnormal f16 this says so too often.
inline bool mayHaveTie(Floats sums) {
  const Words isSubnormal = as<Unsigneds>(magnitudeOf(sums) - 1) < powerOfTwo(-14);
  return any((bitsOf(sums) & 0x1fff) == (0x1000 & ~isSubnormal));
}

// Whether every lane only multiplies by a power of two, which rounds nothing that an f16 holds.
inline bool onlyScales(Floats a, Floats b, Floats c) {
  return !any(magnitudeOf(c)) && (!any(bitsOf(b) << 9) || !any(bitsOf(a) << 9));
}

// a * b + c as f32s that round to f16 as the exact sums would.
inline Floats fusedForF16(Floats a, Floats b, Floats c) {
  const Floats sums = fused(a, b, c);
  if (onlyScales(a, b, c) || !mayHaveTie(sums)) [[likely]]
    return sums;
  using Longs = Vector<long, LANES>;
  constexpr long DROPPED = (1 << 29) - 1;
  const Longs odd =
      as<Longs>(sumToOdd(convert<double>(a) * convert<double>(b), convert<double>(c)));
  const Longs sticky = (odd & DROPPED) + DROPPED;
  return convert<float>(as<Vector<double, LANES>>((odd | sticky) & ~DROPPED));
}

inline Checked<Words> toE4m3Pairs(Widened pairs) {
  const auto bytes = convert<unsigned char>(narrowToE4m3(pairs));
  return {convert<int>(as<Vector<unsigned short, LANES>>(bytes)), hasNan(pairs)};
}

inline Checked<Floats> addF32(Floats a, Floats b) { return unlessNan(a + b); }
inline Checked<Floats> subF32(Floats a, Floats b) { return unlessNan(a - b); }
inline Checked<Floats> mulF32(Floats a, Floats b) { return unlessNan(a * b); }
inline Checked<Floats> fmaF32(Floats a, Floats b, Floats c) { return unlessNan(fused(a, b, c)); }
inline Floats flushF32(Floats a) { return flushed(a); }

inline Checked<Floats> minF32(Floats a, Floats b) {
  return unlessNan(__builtin_elementwise_minimum(a, b));
}

inline Checked<Floats> maxF32(Floats a, Floats b) {
  return unlessNan(__builtin_elementwise_maximum(a, b));
}

inline Checked<Floats> addF32Flushing(Floats a, Floats b) {
  return flushedSum(flushed(a) + flushed(b));
}

inline Checked<Floats> subF32Flushing(Floats a, Floats b) {
  return flushedSum(flushed(a) - flushed(b));
}

inline Checked<Floats> mulF32Flushing(Floats a, Floats b) {
  return flushedProduct(flushed(a) * flushed(b));
}

inline Checked<Floats> fmaF32Flushing(Floats a, Floats b, Floats c) {
  return flushedProduct(fused(flushed(a), flushed(b), flushed(c)));
}

inline Checked<Words> addF16(Words a, Words b) { return toLowHalves(widenF16(a) + widenF16(b)); }
inline Checked<Words> subF16(Words a, Words b) { return toLowHalves(widenF16(a) - widenF16(b)); }
inline Checked<Words> mulF16(Words a, Words b) { return toLowHalves(widenF16(a) * widenF16(b)); }

inline Checked<Words> fmaF16(Words a, Words b, Words c) {
  return toLowHalves(sumToOdd(widenF16(a) * widenF16(b), widenF16(c)));
}

inline Checked<Halves> addF16x2(Halves a, Halves b) { return toHalves(widen(a) + widen(b)); }
inline Checked<Halves> subF16x2(Halves a, Halves b) { return toHalves(widen(a) - widen(b)); }
inline Checked<Halves> mulF16x2(Halves a, Halves b) { return toHalves(widen(a) * widen(b)); }
inline Checked<Shorts> minF16x2(Shorts a, Shorts b) { return extremeHalves(smaller, a, b); }
inline Checked<Shorts> maxF16x2(Shorts a, Shorts b) { return extremeHalves(larger, a, b); }
inline Checked<Shorts> absoluteF16x2(Shorts a) { return {a & 0x7fff, any(isNanHalf(a))}; }
inline Checked<Shorts> negatedF16x2(Shorts a) { return {a ^ short(0x8000), any(isNanHalf(a))}; }

inline Checked<Halves> fmaF16x2(Halves a, Halves b, Halves c) {
  return toHalves(sumToOdd(widen(a) * widen(b), widen(c)));
}

// Whether the only NaNs are those of `a` in the lanes of `passing`. The CPU passes them on as a
// Radeon does.
inline bool onlyPassesOnNans(Floats sums, Words passing, Floats b, Floats c) {
  return !any(((sums != sums) & ~passing) | (b != b) | (c != c));
}

inline Checked<Floats> fmaFromHalves(Words a, Floats b, Floats c) {
  const Floats sums = fused(widenF16(a), b, c);
  // For a signalling NaN, the mode matters.
  const Words isQuietNan = (a & 0x7e00) == 0x7e00;
  return {sums, hasNan(sums) && !onlyPassesOnNans(sums, isQuietNan, b, c)};
}

template <int SHIFT>
bool fmaToHalves(Ref<Words> d, Floats a, Floats b, Floats c) {
  const Floats sums = fusedForF16(a, b, c);
  if (hasNan(sums) && !onlyPassesOnNans(sums, a != a, b, c))
    return false;
  d.set((d.get() & ~(0xffff << SHIFT)) | narrowToF16(sums) << SHIFT);
  return true;
}

inline Checked<Floats> f16ToF32(Words a) { return unlessNan(widenF16(a)); }
inline Checked<Floats> f16HighToF32(Words a) { return unlessNan(widenF16(a >> 16)); }
inline Checked<Words> f32ToF16(Floats a) { return toLowHalves(a); }
inline Checked<Halves> f32PairToF16x2(Floats a, Floats b) { return toHalves(zipped(a, b)); }
inline Checked<Words> f32PairToE4m3x2(Floats a, Floats b) { return toE4m3Pairs(zipped(a, b)); }
inline Checked<Words> f16x2ToE4m3x2(Halves a) { return toE4m3Pairs(widen(a)); }
inline Floats signedToFloat(Words a) { return convert<float>(a); }
inline Floats unsignedToFloat(Unsigneds a) { return convert<float>(a); }

inline Checked<Words> f32PairToE4m3x2Unsaturated(Floats a, Floats b) {
  constexpr float LAST_TO_ROUND_TO_E4M3 = 464;
  const Words largest = larger(magnitudeOf(a), magnitudeOf(b));
  return {f32PairToE4m3x2(a, b).value, any(largest > as<int>(LAST_TO_ROUND_TO_E4M3))};
}

inline Checked<Halves> e4m3x2ToF16x2(Words a) {
  const auto bytes = convert<short>(as<Like<unsigned char, Halves>>(convert<short>(a)));
  return {convert<_Float16>(widenE4m3(bytes)), any((bytes & 0x7f) == 0x7f)};
}
