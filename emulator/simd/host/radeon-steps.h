// The Radeon steps on sums in f32. The method is that of ../wasm/matrix/, which explains each
// trick, but a whole line of sums is one vector. Lanes with values out of range give junk.
#pragma once

#include "tiles.h"

// The adder's unit lies so many places below the largest of the binades that decide it.
constexpr int UNIT_PLACES = 26;

inline LineWords truncated(Line values) { return convert<int>(values); }
inline LineWords floored(Line values) { return truncated(__builtin_elementwise_floor(values)); }

// Of a power of two, given by its bits. Zero gives 2^127.
inline Line reciprocal(LineWords power) { return fromBits((254 << 23) - power); }

inline LineParts lessOrZero(LineParts x, LineParts y) {
  return __builtin_elementwise_sub_sat(x, y);
}

// The larger of each word's two parts as a float, with junk for a mantissa.
inline LineWords largerPart(LineParts parts) {
  return larger(as<LineWords>(parts), as<LineWords>(parts) << 16);
}

// Takes positive floats, whose mantissas may be junk. Zero gives 0.
inline LineWords unitBelow(LineWords sizes) {
  const LineParts places = as<LineParts>(LineWords(UNIT_PLACES << 23));
  return as<LineWords>(lessOrZero(as<LineParts>(sizes & EXPONENT), places));
}

// The larger of two magnitudes, with the sign of the first.
inline LineWords largerWithSign(Line values, LineWords sizes) {
#ifdef __AVX512DQ__
  constexpr int LARGER_MAGNITUDE = 3, CURRENT_ROUNDING = 4;
  return bitsOf(Line(__builtin_ia32_rangeps512_mask(values, fromBits(sizes), LARGER_MAGNITUDE,
                                                    values, 0xffff, CURRENT_ROUNDING)));
#else
  return larger(magnitudeOf(values), sizes) | (bitsOf(values) & SIGN);
#endif
}

class TwoProducts {
public:
  TwoProducts(const Tiles& tiles, int k) : across_(tiles.across(k)), down_(tiles.down(k)) {}

  Line product(int index, long line) const {
    return across_.values[index] * as<float>(down_[16 * index + line]);
  }

  // Four times their binades.
  LineParts sizes(long line) const {
    return lessOrZero(across_.exponents, as<LineParts>(LineWords(down_[32 + line])));
  }

  // The floor of their sum. That may not fit an f32, so whole parts and rests are added apart.
  LineWords inUnits(long line, Line scale) const {
    const Line x = product(0, line) * scale;
    const Line y = product(1, line) * scale;
    const Line wholeX = __builtin_elementwise_roundeven(x);
    const Line wholeY = __builtin_elementwise_roundeven(y);
    return truncated(wholeX) + truncated(wholeY) + floored((x - wholeX) + (y - wholeY));
  }

private:
  // A copy, so that it stays in registers.
  const PairSlot across_;
  const int* const down_;
};

struct FourProducts {
  TwoProducts low, high;

  FourProducts(const Tiles& tiles, int k) : low(tiles, k), high(tiles, k + 2) {}

  LineWords unit(long line) const {
    return unitBelow(largerPart(larger(low.sizes(line), high.sizes(line))));
  }

  // Each product is floored to the group's own unit, and their sum to the step's.
  LineWords inUnits(long line, LineWords stepUnit) const {
    const LineWords ownUnit = unit(line);
    const auto wholes = [&](const TwoProducts& two) {
      const Line scale = reciprocal(ownUnit);
      return floored(two.product(0, line) * scale) + floored(two.product(1, line) * scale);
    };
    return (wholes(low) + wholes(high)) >> smaller((stepUnit - ownUnit) >> 23, LineWords(31));
  }
};

// Adding +0 turns -0 into +0.
inline Line total(LineWords units, LineWords unit) {
  return fused(convert<float>(units), fromBits(unit), Line(0));
}

inline LineWords onesComplement(Line units) { return truncated(units) + (bitsOf(units) >> 31); }

// Each step has three parts: `measure` finds its unit, `count` adds its terms in units, and `round`
// gives the new sums. For its unit, gfx11's passes on the deciding binade, with the sum's sign.
struct Gfx11Step {
  TwoProducts pair;

  LineWords measure(long line, Line sums) const {
    return largerWithSign(sums, largerPart(pair.sizes(line))) & (SIGN | EXPONENT);
  }

  // If all terms are zero, `scale` is junk, but `binade` is zero and so is the total.
  LineWords count(long line, Line sums, LineWords binade) const {
    const Line scale = reciprocal(binade - (UNIT_PLACES << 23));
    return onesComplement(pair.product(0, line) * scale) +
           onesComplement(pair.product(1, line) * scale) + truncated(sums * scale);
  }

  static Line round(LineWords units, LineWords binade) {
    return total(units, bitsOf(fromBits(binade) * as<float>(powerOfTwo(-UNIT_PLACES))));
  }
};

inline LineWords stepUnit(LineParts sizesOfProducts, Line sums) {
  return unitBelow(larger(largerPart(sizesOfProducts), magnitudeOf(sums)));
}

// On gfx12 a sum below one unit vanishes.
inline LineWords sumsInUnits(Line sums, LineWords unit) {
  const LineWords kept = unit > magnitudeOf(sums) ? LineWords(0) : bitsOf(sums);
  return floored(fromBits(kept) * reciprocal(unit));
}

struct Gfx12PairStep {
  TwoProducts pair;

  LineWords measure(long line, Line sums) const { return stepUnit(pair.sizes(line), sums); }

  LineWords count(long line, Line sums, LineWords unit) const {
    return pair.inUnits(line, reciprocal(unit)) + sumsInUnits(sums, unit);
  }

  static constexpr auto round = total;
};

struct Gfx12Step {
  TwoProducts first, second;

  LineWords measure(long line, Line sums) const {
    return stepUnit(larger(first.sizes(line), second.sizes(line)), sums);
  }

  LineWords count(long line, Line sums, LineWords unit) const {
    const Line scale = reciprocal(unit);
    return first.inUnits(line, scale) + second.inUnits(line, scale) + sumsInUnits(sums, unit);
  }

  static constexpr auto round = total;
};

struct Gfx12Fp8Step {
  FourProducts first, second;

  LineWords measure(long line, Line sums) const {
    const LineWords ofProducts = larger(first.unit(line), second.unit(line));
    return larger(ofProducts, unitBelow(bitsOf(sums)));
  }

  LineWords count(long line, Line sums, LineWords unit) const {
    return first.inUnits(line, unit) + second.inUnits(line, unit) + sumsInUnits(sums, unit);
  }

  static constexpr auto round = total;
};
