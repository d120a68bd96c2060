// Adds the products of unpacked tiles of f16 or e4m3 to their sums.
#pragma once

#include "chains.h"
#include "disturbance.h"
#include "specials.h"

class Sums {
public:
  Sums(const Context& context, Record<ProductField> product, const Tiles& tiles, Line* sums,
       int lines)
      : context_(context), product_(product), tiles_(tiles), sums_(sums), lines_(lines) {}

  // Returns false if a sum is finite, but too large or too small for the steps.
  bool add(bool hasSpecialFactors) const {
    const bool isDisturbed =
        context_.request[HostField::disturbs] && product_[ProductField::onWmma];
    if (isDisturbed)
      return addDisturbed(hasSpecialFactors);
    if (hasSpecialFactors || !areInRange([](Line sums) { return sums; }))
      return addWithSpecials();
    runSteps(context_, product_, tiles_, sums_, lines_);
    return true;
  }

private:
  using Sizes = Like<unsigned, Line>;

  static constexpr int SUM_RANGE = 64;

  bool areInRange(auto counted) const {
    LineWords largest = 0;
    // Taking one off turns zero into the largest value, which the minimum passes over.
    Sizes leastLessOne = ~0u;
#pragma unroll 8
    for (int line = 0; line < lines_; line++) {
      const LineWords sizes = magnitudeOf(counted(sums_[line]));
      largest = larger(largest, sizes);
      leastLessOne = smaller(leastLessOne, as<Sizes>(sizes - 1));
    }
    return !any((leastLessOne < powerOfTwo(-SUM_RANGE) - 1) | (largest > powerOfTwo(SUM_RANGE)));
  }

  // Runs the steps of `part`, and then `finish(line, starts)` gives each line's sums.
  bool addThen(Record<ProductField> part, auto finish) const {
    if (!areInRange([](Line sums) { return isSpecial(sums) ? Line(0) : sums; }))
      return false;
    Line starts[16];
    for (int line = 0; line < lines_; line++)
      starts[line] = sums_[line];
    runSteps(context_, part, tiles_, sums_, lines_);
    for (int line = 0; line < lines_; line++)
      sums_[line] = finish(line, starts[line]);
    return true;
  }

  [[gnu::noinline]] bool addWithSpecials() const {
    const int* const orders = context_.at<int>(product_[ProductField::orders]);
    return addThen(product_, [&](int line, Line starts) {
      const int* const order = orders + line * product_[ProductField::length];
      return withSpecials(product_, order, tiles_, line, starts, sums_[line]);
    });
  }

  // Each WMMA of the product is disturbed by itself. All its lines take their k in one order.
  [[gnu::noinline]] bool addDisturbed(bool hasSpecialFactors) const {
    int words[int(ProductField::count)];
    __builtin_memcpy(words, product_.words, sizeof words);
    const Record<ProductField> part = {words};
    part[ProductField::length] = WMMA_DEPTH;
    for (int first = 0; first < product_[ProductField::length]; first += WMMA_DEPTH) {
      part[ProductField::orders] = product_[ProductField::orders] + sizeof(int) * first;
      const DisturbedWmma wmma(context_, part, tiles_);
      const auto disturb = [&](int line, Line starts) {
        return wmma.disturb(line, starts, sums_[line], hasSpecialFactors);
      };
      if (!addThen(part, disturb))
        return false;
    }
    return true;
  }

  const Context context_;
  const Record<ProductField> product_;
  const Tiles& tiles_;
  Line* const sums_;
  const int lines_;
};
