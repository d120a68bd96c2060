// One disturbed WMMA on unpacked tiles, for finite terms in range. ../wasm/matrix/ has the same in
// disturbance-hash.ts and disturbed-results.ts, and settles the other outputs afterwards.
#pragma once

#include "radeon-steps.h"

using Hashes = Like<unsigned, Line>;

inline Hashes mix(Hashes words) {
  const Hashes product = (words ^ words >> 16) * MIX_MULTIPLIER;
  return product ^ product >> 15;
}

inline Hashes nextDraw(Hashes draws) { return mix(draws + DRAW_INCREMENT); }

inline LineWords biasedExponents(Line values) { return magnitudeOf(values) >> 23; }

// The keys of one tile, such that the key of a product is the product of two keys.
struct Keys {
  Hashes ofSlots[ZERO_SLOT + 2];

  Keys() { ofSlots[ZERO_SLOT] = ofSlots[ZERO_SLOT + 1] = 0; }

  // `least` is the exponent that a subnormal counts as, and `scale` is added to each exponent.
  void set(int k, Line factors, int least, int scale) {
    const LineWords power = larger(bitsOf(factors) & EXPONENT, LineWords(powerOfTwo(least)));
    // By way of half the power, since the reciprocal of 2^127 is no normal f32.
    const Line doubled = factors * reciprocal(power - (1 << 23));
    Hashes keys = as<Hashes>(truncated(doubled * float(1 << (SIGNIFICAND_BITS - 1))));
    const LineWords exponents = (power >> 23) + scale;
    unsigned square = EXPONENT_BASE;
#pragma unroll
    for (int bit = 0; bit < 8; bit++, square *= square)
      keys = (exponents & 1 << bit) != 0 ? keys * square : keys;
    ofSlots[k] = keys;
  }
};

class DisturbedWmma {
public:
  DisturbedWmma(const Context& context, Record<ProductField> product)
      : context_(context), request_(context.request), product_(product),
        order_(context.at<int>(product[ProductField::orders])),
        isGfx11_(StepCode(product[ProductField::step]) == StepCode::gfx11) {
    const auto setKeys = [&](Keys& keys, HostField tile, int k, HostField least, int scale) {
      const Line factors = factorsAt(context, tile, k);
      keys.set(k, isGfx11_ ? flushed(factors) : factors, larger(request_[least], -126), scale);
    };
    for (int place = 0; place < WMMA_DEPTH; place++) {
      const int k = kAt(place);
      setKeys(across_, HostField::across, k, HostField::leastAcross, product[ProductField::scale]);
      setKeys(down_, HostField::down, k, HostField::leastDown, 0);
    }
  }

  // Turns a line's true sums into disturbed ones. `idle` gets the outputs for which no step
  // counted.
  void disturb(int line, Line starts, Line& sums, LineWords& idle) const {
    Hashes hashes = firstHashes(starts);
    idle = -1;
    for (int place = 0; place < WMMA_DEPTH; place += product_[ProductField::stepLength]) {
      const Hashes keys = stepKeys(line, place);
      const Hashes signs = isGfx11_ ? productSigns(line, place) + productSigns(line, place + 1) : 0;
      hashes = keys == 0 ? hashes : mix(hashes + keys + signs);
      idle &= keys == 0;
    }
    sums = idle | (bitsOf(sums) == 0) ? sums : scrambled(hashes, starts, sums);
  }

private:
  int kAt(int place) const { return unsigned(order_[place]) / SLOT_BYTES; }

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
    for (int index = 0; index < LENGTH; index++) {
      const int k = kAt(place) + index;
      keys += across_.ofSlots[k] * reinterpret_cast<const unsigned*>(&down_.ofSlots[k])[line];
    }
    return mix(keys);
  }

  Hashes stepKeys(int line, int place) const {
    if (isGfx11_)
      return groupKeys<2>(line, place);
    if (StepCode(product_[ProductField::step]) == StepCode::gfx12Fp8)
      return groupKeys<4>(line, place) + groupKeys<4>(line, place + 4);
    return groupKeys<2>(line, place) + groupKeys<2>(line, place + 2);
  }

  Hashes productSigns(int line, int place) const {
    const int k = kAt(place);
    const unsigned down =
        reinterpret_cast<const unsigned*>(&factorsAt(context_, HostField::down, k))[line];
    return (as<Hashes>(factorsAt(context_, HostField::across, k)) ^ down) >> 31;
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

  const Context& context_;
  const Record<HostField> request_;
  const Record<ProductField> product_;
  const int* const order_;
  const bool isGfx11_;
  Keys across_, down_;
};
