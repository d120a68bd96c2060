// One disturbed WMMA of f16 or e4m3 factors. ../wasm/matrix/ has the same for all types, in
// disturbance-hash.ts, disturbed-results.ts and disturbed-chain.ts.
#pragma once

#include "radeon-steps.h"
#include "specials.h"

using Hashes = Like<unsigned, Line>;

inline Hashes mix(Hashes words) {
  const Hashes product = (words ^ words >> 16) * MIX_MULTIPLIER;
  return product ^ product >> 15;
}

inline Hashes nextDraw(Hashes draws) { return mix(draws + DRAW_INCREMENT); }

inline LineWords biasedExponents(Line values) { return magnitudeOf(values) >> 23; }

// The keys of a WMMA's factors in one tile, in the order of their places. The key of a product is
// the product of two keys.
struct Keys {
  Hashes ofPlaces[WMMA_DEPTH];
  // 1 for a set sign bit.
  Hashes signs[WMMA_DEPTH];

  // `least` is the exponent that a subnormal counts as, and `scale` is added to each exponent.
  void set(int place, Line factors, int least, int scale) {
    const LineWords power = larger(bitsOf(factors) & EXPONENT, LineWords(powerOfTwo(least)));
    Hashes keys = as<Hashes>(truncated(factors * reciprocal(power - (SIGNIFICAND_BITS << 23))));
    const LineWords exponents = (power >> 23) + scale;
    unsigned square = EXPONENT_BASE;
#pragma unroll
    for (int bit = 0; bit < 8; bit++, square *= square)
      keys = (exponents & 1 << bit) != 0 ? keys * square : keys;
    ofPlaces[place] = keys;
    signs[place] = as<Hashes>(factors) >> 31;
  }
};

inline unsigned entryOf(const Hashes& words, int line) {
  return reinterpret_cast<const unsigned*>(&words)[line];
}

class DisturbedWmma {
public:
  DisturbedWmma(const Context& context, Record<ProductField> product, const Tiles& tiles)
      : request_(context.request), product_(product), tiles_(tiles),
        order_(context.at<int>(product[ProductField::orders])),
        isGfx11_(StepCode(product[ProductField::step]) == StepCode::gfx11) {
    const int least = leastExponentOf(ElementCode(product[ProductField::aElement]));
    for (int place = 0; place < WMMA_DEPTH; place++) {
      const int k = kAt(place);
      across_.set(place, tiles.acrossValues(k), least, product[ProductField::scale]);
      down_.set(place, load<Line>(tiles.downValues(k)), least, 0);
    }
  }

  // Turns a line's true sums into disturbed ones.
  Line disturb(int line, Line starts, Line sums, bool hasSpecialFactors) const {
    Hashes hashes = firstHashes(starts);
    // The outputs for which no step counted.
    LineWords idle = -1;
    const auto addStep = [&](Hashes keys, Hashes signs) {
      hashes = keys == 0 ? hashes : mix(hashes + keys + signs);
      idle &= keys == 0;
    };
    if (isGfx11_) {
#pragma unroll
      for (int place = 0; place < WMMA_DEPTH; place += 2)
        addStep(groupKeys<2>(line, place),
                productSigns(line, place) + productSigns(line, place + 1));
    } else {
      for (int place = 0; place < WMMA_DEPTH; place += product_[ProductField::stepLength])
        addStep(gfx12Keys(line, place), 0);
    }
    const Line ordinary = idle | (bitsOf(sums) == 0) ? sums : scrambled(hashes, starts, sums);
    if (!hasSpecialFactors && !any(isSpecial(starts)))
      return ordinary;
    const Line products = roughSum(line), totals = products + starts;
    const Line kept = starts != starts ? Line(as<float>(INVALID_NAN)) : starts;
    const Line special = idle & ~isSpecial(products) ? kept : inPlaceOf(totals);
    return isSpecial(totals) ? special : ordinary;
  }

private:
  int kAt(int place) const { return unsigned(order_[place]) / SLOT_BYTES; }

  Line roughSum(int line) const {
    Line sum = 0;
    for (int place = 0; place < WMMA_DEPTH; place++)
      sum = fused(tiles_.acrossValues(kAt(place)), Line(tiles_.downValues(kAt(place))[line]), sum);
    return sum;
  }

  Line inPlaceOf(Line specials) const {
    const LineWords ofInfinities = (bitsOf(specials) & SIGN) | IN_PLACE_OF_INFINITY;
    const LineWords scaled = specials != specials ? LineWords(IN_PLACE_OF_NAN) : ofInfinities;
    return fromBits(scaled - (product_[ProductField::scale] << 23));
  }

  Hashes firstHashes(Line starts) const {
    constexpr int SUM_BITS = 32;
    const LineWords scaled = bitsOf(starts) + (product_[ProductField::scale] << 23);
    const LineWords keys = starts == 0 ? (isGfx11_ ? bitsOf(starts) : 0) : scaled;
    return mix(nextDraw(request_[HostField::seed]) + SUM_BITS + as<Hashes>(keys));
  }

  template <int LENGTH>
  Hashes groupKeys(int line, int place) const {
    Hashes keys = 0;
#pragma unroll
    for (int at = place; at < place + LENGTH; at++)
      keys += across_.ofPlaces[at] * entryOf(down_.ofPlaces[at], line);
    return mix(keys);
  }

  Hashes gfx12Keys(int line, int place) const {
    if (StepCode(product_[ProductField::step]) == StepCode::gfx12Fp8)
      return groupKeys<4>(line, place) + groupKeys<4>(line, place + 4);
    return groupKeys<2>(line, place) + groupKeys<2>(line, place + 2);
  }

  Hashes productSigns(int line, int place) const {
    return across_.signs[place] ^ entryOf(down_.signs[place], line);
  }

  static LineWords baseExponents(Line starts, Line sums) {
    const LineWords ofSums = biasedExponents(sums), ofProducts = biasedExponents(sums - starts);
    return (ofSums > ofProducts + MOST_LEAD) & (ofProducts > 0) ? ofProducts : ofSums;
  }

  // By the top two bits of each draw: -0, NaN, infinity or its negative.
  static LineWords specials(LineWords draws) {
    const LineWords lower = draws << 1;
    return draws < 0 ? (lower & SIGN) | EXPONENT : (lower >> 31 & 0x7fc00000) | SIGN;
  }

  Line scrambled(Hashes hashes, Line starts, Line sums) const {
    const Hashes first = nextDraw(hashes), second = nextDraw(first), third = nextDraw(second);
    const LineWords rolls = as<LineWords>(first >> (32 - ROLL_BITS));
    const LineWords isRescaled = rolls < request_[HostField::rescaledBelow];
    const LineWords moves = (as<LineWords>((third >> 16) * MOVES >> 16) + LEAST_MOVE) & isRescaled;
    const LineWords noise = as<LineWords>(second);
    const LineWords signs = (isRescaled ? noise : bitsOf(sums)) & SIGN;

    const LineWords drawn = as<LineWords>(third) & 0x7f;
    const LineWords cutBits = smaller(drawn, LineWords(23)) & (drawn < 32);
    const LineWords mantissas = ((bitsOf(sums) ^ noise) & ((1 << 23) - 1)) >> cutBits << cutBits;
    const LineWords ordinary = signs | (baseExponents(starts, sums) + moves) << 23 | mantissas;
    return fromBits(rolls < request_[HostField::specialBelow] ? specials(noise) : ordinary);
  }

  const Record<HostField> request_;
  const Record<ProductField> product_;
  const Tiles& tiles_;
  const int* const order_;
  const bool isGfx11_;
  Keys across_, down_;
};
