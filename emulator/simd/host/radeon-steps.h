// The Radeon steps on sums in f32. The method is that of ../wasm/matrix/, which explains each
// trick, but a whole line of sums is one vector. Lanes with values out of range give junk.
#pragma once

#include "formats.h"
#include "heap.h"

using Line = Vector<float, 16>;
using LineWords = Vector<int, 16>;

inline LineWords truncated(Line values) { return convert<int>(values); }
inline LineWords floored(Line values) { return truncated(__builtin_elementwise_floor(values)); }

// Of a power of two, given by its bits. Zero gives 2^127.
inline Line reciprocal(LineWords power) { return fromBits((254 << 23) - power); }

// The factors of one k.
struct Slot {
  Line values;
  // One from each tile add up to the bits of their product's unit, or to at most 0 for a zero.
  LineWords exponents;

  // `least` is the exponent that a subnormal counts as.
  void set(Line factors, int least) {
    constexpr int EXCESS = (127 + 24) << 22;
    const LineWords power = bitsOf(factors) & EXPONENT;
    values = factors;
    exponents =
        power == 0 ? LineWords(-128 << 23) : larger(power, LineWords(powerOfTwo(least))) - EXCESS;
  }
};

// Line n of the sums gets the `across` vectors times entry n of the `down` ones.
struct Tiles {
  Slot across[ZERO_SLOT + 2], down[ZERO_SLOT + 2];

  Tiles() {
    for (int k = ZERO_SLOT; k < ZERO_SLOT + 2; k++)
      across[k] = down[k] = {};
  }
};

class Factors {
public:
  Factors(const Tiles& tiles, int k) : across_(tiles.across[k]), down_(tiles.down[k]) {}

  Line product(int line) const {
    return across_.values * reinterpret_cast<const float*>(&down_.values)[line];
  }

  LineWords unit(int line) const {
    return across_.exponents + reinterpret_cast<const int*>(&down_.exponents)[line];
  }

private:
  // A copy, so that it stays in registers.
  const Slot across_;
  const Slot& down_;
};

struct TwoProducts {
  Factors first, second;

  TwoProducts(const Tiles& tiles, int k) : first(tiles, k), second(tiles, k + 1) {}

  LineWords unit(int line) const { return larger(first.unit(line), second.unit(line)); }

  // The floor of the pair's sum. That may not fit an f32, so whole parts and rests are added apart.
  LineWords inUnits(int line, Line scale) const {
    const Line x = first.product(line) * scale;
    const Line y = second.product(line) * scale;
    const Line wholeX = __builtin_elementwise_roundeven(x);
    const Line wholeY = __builtin_elementwise_roundeven(y);
    return truncated(wholeX) + truncated(wholeY) + floored((x - wholeX) + (y - wholeY));
  }
};

struct FourProducts {
  TwoProducts low, high;

  FourProducts(const Tiles& tiles, int k) : low(tiles, k), high(tiles, k + 2) {}

  LineWords unit(int line) const {
    return larger(larger(low.unit(line), high.unit(line)), LineWords(0));
  }

  // Each product is floored to the group's own unit, and their sum to the step's.
  LineWords inUnits(int line, LineWords stepUnit) const {
    const LineWords ownUnit = unit(line);
    const auto whole = [&](const Factors& factors) {
      return floored(factors.product(line) * reciprocal(ownUnit));
    };
    const LineWords units =
        whole(low.first) + whole(low.second) + whole(high.first) + whole(high.second);
    return units >> __builtin_elementwise_min((stepUnit - ownUnit) >> 23, LineWords(31));
  }
};

// The largest of the products' unit, 2^-26 of the sums' binades, and 0.
inline LineWords stepUnit(LineWords ofProducts, Line sums) {
  return larger(larger(ofProducts, LineWords(0)), (bitsOf(sums) & EXPONENT) - (26 << 23));
}

// Adding +0 turns -0 into +0.
inline Line total(LineWords units, LineWords unit) {
  return __builtin_elementwise_fma(convert<float>(units), fromBits(unit), Line(0));
}

inline LineWords onesComplement(Line units) { return truncated(units) + (bitsOf(units) >> 31); }

inline Line gfx11Step(const TwoProducts& pair, int line, Line sums) {
  const LineWords unit = stepUnit(pair.unit(line), sums) | (bitsOf(sums) & SIGN);
  const Line scale = reciprocal(unit);
  const LineWords products = onesComplement(pair.first.product(line) * scale) +
                             onesComplement(pair.second.product(line) * scale);
  return total(products + truncated(sums * scale), unit);
}

// On gfx12 a sum below one unit vanishes.
inline Line addToSums(LineWords productUnits, LineWords unit, Line sums) {
  const LineWords vanishes = unit > (bitsOf(sums) & ~SIGN);
  return total(productUnits + floored(fromBits(bitsOf(sums) & ~vanishes) * reciprocal(unit)), unit);
}

inline Line gfx12PairStep(const TwoProducts& pair, int line, Line sums) {
  const LineWords unit = stepUnit(pair.unit(line), sums);
  return addToSums(pair.inUnits(line, reciprocal(unit)), unit, sums);
}

inline Line gfx12Step(const TwoProducts& first, const TwoProducts& second, int line, Line sums) {
  const LineWords unit = stepUnit(larger(first.unit(line), second.unit(line)), sums);
  const Line scale = reciprocal(unit);
  return addToSums(first.inUnits(line, scale) + second.inUnits(line, scale), unit, sums);
}

inline Line gfx12Fp8Step(const FourProducts& first, const FourProducts& second, int line,
                         Line sums) {
  const LineWords unit = stepUnit(larger(first.unit(line), second.unit(line)), sums);
  return addToSums(first.inUnits(line, unit) + second.inUnits(line, unit), unit, sums);
}

[[gnu::noinline]] inline void runSteps(const Heap& heap, Record<ProductField> product,
                                       const Tiles& tiles, Line* __restrict sums, int lines) {
  const int* const orders = heap.at<int>(product[ProductField::orders]);
  const int length = product[ProductField::length];
  const int linesPerOrder = product[ProductField::linesPerOrder];
  const auto code = StepCode(product[ProductField::step]);
  for (int index = 0; index < length; index += product[ProductField::stepLength]) {
    for (int first = 0; first < lines; first += linesPerOrder) {
      const auto kAt = [&](int place) {
        return orders[first * length + index + place] / SLOT_BYTES;
      };
      const auto onEachLine = [&](auto step, const auto&... groups) {
        for (int line = first; line < first + linesPerOrder; line++)
          sums[line] = step(groups..., line, sums[line]);
      };
      if (code == StepCode::gfx11)
        onEachLine(gfx11Step, TwoProducts(tiles, kAt(0)));
      else if (code == StepCode::gfx12Pair)
        onEachLine(gfx12PairStep, TwoProducts(tiles, kAt(0)));
      else if (code == StepCode::gfx12TwoPairs)
        onEachLine(gfx12Step, TwoProducts(tiles, kAt(0)), TwoProducts(tiles, kAt(2)));
      else
        onEachLine(gfx12Fp8Step, FourProducts(tiles, kAt(0)), FourProducts(tiles, kAt(4)));
    }
  }
}
