// The unpacked factors of a matrix product. Its sums are computed a line (one vector) at a time:
// line n is the sum over k of the vector across[k] times the single number down[k][n].
#pragma once

#include "formats.h"
#include "heap.h"

using Line = Vector<float, 16>;
using LineWords = Vector<int, 16>;
// The upper 16 bits of two floats in each word.
using LineParts = Vector<unsigned short, 32>;

// Where a part has its exponent.
constexpr int PART_SHIFT = 7;

// What the exponent of a subnormal f16 or e4m3 counts as.
constexpr int leastExponentOf(ElementCode element) {
  return element == ElementCode::f16 ? -14 : -6;
}

// The factors of k and k + 1, for an even k.
struct PairSlot {
  Line values[2];
  // Both factors' exponents in 16 bits each, negated in `down`. One saturating subtraction then
  // gives the exponents of two products, scaled by four, and 0 where a factor is zero.
  LineParts exponents;
};

class Tiles {
public:
  Tiles() { across_[ZERO_SLOT / 2] = down_[ZERO_SLOT / 2] = {}; }

  // `least` is the exponent that a subnormal counts as.
  void setAcross(int k, Line first, Line second, int least) {
    const LineParts powers = powersOf(first, second);
    const LineParts raised = counted(powers, least) + (HEADROOM << PART_SHIFT);
    across_[k / 2] = {{first, second}, powers == 0 ? LineParts(0) : raised};
  }

  void setDown(int k, Line first, Line second, int least) {
    const LineParts powers = powersOf(first, second);
    const LineParts negated = ((127 + HEADROOM - 2) << PART_SHIFT) - counted(powers, least);
    down_[k / 2] = {{first, second}, powers == 0 ? LineParts(0xffff) : negated};
  }

  // An `mma` has 8 lines, so the other 8 entries of `down` can hold the factors from `k` on.
  void shareDownFrom(int k) { sharedFrom_ = k; }

  const PairSlot& across(int k) const { return across_[unsigned(k) / 2]; }

  // The words of a `PairSlot`, from its first line's entry on.
  const int* down(int k) const {
    const bool isShared = k >= sharedFrom_ && k < ZERO_SLOT;
    const PairSlot& slot = down_[unsigned(isShared ? k - sharedFrom_ : k) / 2];
    return reinterpret_cast<const int*>(&slot) + (isShared ? 8 : 0);
  }

  const Line& acrossValues(int k) const { return across(k).values[k & 1]; }
  const float* downValues(int k) const {
    return reinterpret_cast<const float*>(down(k)) + 16 * (k & 1);
  }

private:
  // More than the exponent of any factor in range, so that no part is negative.
  static constexpr int HEADROOM = 40;

  static LineParts powersOf(Line first, Line second) {
    return as<LineParts>((bitsOf(first) & EXPONENT) | (bitsOf(second) & EXPONENT) >> 16);
  }

  static LineParts counted(LineParts powers, int least) {
    return larger(powers, LineParts((least + 127) << PART_SHIFT));
  }

  PairSlot across_[ZERO_SLOT / 2 + 1], down_[ZERO_SLOT / 2 + 1];
  int sharedFrom_ = ZERO_SLOT;
};
