// The Radeon steps on sums in f32. The method is that of ../wasm/matrix/, which explains each
// trick, but a whole line of sums is one vector. Lanes with values out of range give junk.
#pragma once

#include "records.h"
#include "vectors.h"

// The factors of one k.
struct Slot {
  Floats values;
  // One from each tile add up to the bits of their product's unit, or to at most 0 for a zero.
  Words exponents;

  // `least` is the exponent that a subnormal counts as.
  void set(Floats factors, int least) {
    constexpr int EXCESS = (127 + 24) << 22;
    const Words power = bitsOf(factors) & EXPONENT;
    values = factors;
    exponents = power == 0 ? Words(-128 << 23) : larger(power, powerOfTwo(least)) - EXCESS;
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

  Floats product(int line) const {
    return across_.values * reinterpret_cast<const float*>(&down_.values)[line];
  }

  Words unit(int line) const {
    return across_.exponents + reinterpret_cast<const int*>(&down_.exponents)[line];
  }

private:
  // A copy, so that it stays in registers.
  const Slot across_;
  const Slot& down_;
};

struct Pair {
  Factors first, second;

  Pair(const Tiles& tiles, int k) : first(tiles, k), second(tiles, k + 1) {}

  Words unit(int line) const {
    return larger(first.unit(line), second.unit(line));
  }

  // The floor of the pair's sum. That may not fit an f32, so whole parts and rests are added apart.
  Words inUnits(int line, Floats scale) const {
    const Floats x = first.product(line) * scale;
    const Floats y = second.product(line) * scale;
    const Floats wholeX = __builtin_elementwise_roundeven(x);
    const Floats wholeY = __builtin_elementwise_roundeven(y);
    return truncated(wholeX) + truncated(wholeY) + floored((x - wholeX) + (y - wholeY));
  }
};

struct Quad {
  Pair low, high;

  Quad(const Tiles& tiles, int k) : low(tiles, k), high(tiles, k + 2) {}

  Words unit(int line) const {
    return larger(larger(low.unit(line), high.unit(line)), 0);
  }

  // Each product is floored to the group's own unit, and their sum to the step's.
  Words inUnits(int line, Words stepUnit) const {
    const Words ownUnit = unit(line);
    const auto whole = [&](const Factors& factors) {
      return floored(factors.product(line) * reciprocal(ownUnit));
    };
    const Words units =
        whole(low.first) + whole(low.second) + whole(high.first) + whole(high.second);
    return units >> __builtin_elementwise_min((stepUnit - ownUnit) >> 23, Words(31));
  }
};

// The largest of the products' unit, 2^-26 of the sums' binades, and 0.
inline Words stepUnit(Words ofProducts, Floats sums) {
  return larger(larger(ofProducts, 0), (bitsOf(sums) & EXPONENT) - (26 << 23));
}

// Adding +0 turns -0 into +0.
inline Floats total(Words units, Words unit) {
  return __builtin_elementwise_fma(toFloats(units), fromBits(unit), Floats(0));
}

inline Words onesComplement(Floats units) {
  return truncated(units) + (bitsOf(units) >> 31);
}

inline Floats gfx11Step(const Pair& pair, int line, Floats sums) {
  const Words unit = stepUnit(pair.unit(line), sums) | (bitsOf(sums) & SIGN);
  const Floats scale = reciprocal(unit);
  const Words products = onesComplement(pair.first.product(line) * scale) +
                         onesComplement(pair.second.product(line) * scale);
  return total(products + truncated(sums * scale), unit);
}

// On gfx12 a sum below one unit vanishes.
inline Floats addToSums(Words productUnits, Words unit, Floats sums) {
  const Words vanishes = unit > (bitsOf(sums) & ~SIGN);
  return total(productUnits + floored(fromBits(bitsOf(sums) & ~vanishes) * reciprocal(unit)), unit);
}

inline Floats gfx12PairStep(const Pair& pair, int line, Floats sums) {
  const Words unit = stepUnit(pair.unit(line), sums);
  return addToSums(pair.inUnits(line, reciprocal(unit)), unit, sums);
}

inline Floats gfx12Step(const Pair& first, const Pair& second, int line, Floats sums) {
  const Words unit = stepUnit(larger(first.unit(line), second.unit(line)), sums);
  const Floats scale = reciprocal(unit);
  return addToSums(first.inUnits(line, scale) + second.inUnits(line, scale), unit, sums);
}

inline Floats gfx12Fp8Step(const Quad& first, const Quad& second, int line, Floats sums) {
  const Words unit = stepUnit(larger(first.unit(line), second.unit(line)), sums);
  return addToSums(first.inUnits(line, unit) + second.inUnits(line, unit), unit, sums);
}

// `orders` is the product's table of slots.
[[gnu::flatten, gnu::noinline]] static void runSteps(const Product product, const int* orders,
                                                     const Tiles& tiles, Floats* sums, int lines) {
  for (int index = 0; index < product.length; index += product.stepLength) {
    for (int first = 0; first < lines; first += product.linesPerOrder) {
      const auto kAt = [&](int place) {
        return orders[first * product.length + index + place] / SLOT_BYTES;
      };
      const auto onEachLine = [&](auto step, const auto&... groups) {
        for (int line = first; line < first + product.linesPerOrder; line++)
          sums[line] = step(groups..., line, sums[line]);
      };
      if (product.step == Step::gfx11)
        onEachLine(gfx11Step, Pair(tiles, kAt(0)));
      else if (product.step == Step::gfx12Pair)
        onEachLine(gfx12PairStep, Pair(tiles, kAt(0)));
      else if (product.step == Step::gfx12TwoPairs)
        onEachLine(gfx12Step, Pair(tiles, kAt(0)), Pair(tiles, kAt(2)));
      else
        onEachLine(gfx12Fp8Step, Quad(tiles, kAt(0)), Quad(tiles, kAt(4)));
    }
  }
}
