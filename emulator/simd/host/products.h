// The common matrix products, from registers to registers. ../wasm/matrix/ unpacks and marks the
// others, and asks only for the steps.
#pragma once

#include "sums.h"

using Product = Record<ProductField>;

// Of f16 or e4m3 factors.
template <ElementCode ELEMENT>
class WholeProduct {
public:
  WholeProduct(const Context& context, Product product, Tiles& tiles, Line* sums)
      : context_(context), product_(product), tiles_(tiles), sums_(sums) {}

  bool wmma() {
    const int* const words = context_.at<int>(product_[ProductField::words]);
    const int* const rows = context_.at<int>(product_[ProductField::rows]);
    const char *a = operand(ProductField::a), *b = operand(ProductField::b);
#pragma unroll 4
    for (int word = 0; word * PER_WORD < product_[ProductField::depth]; word++) {
      unpack<&Tiles::setDown>(word, load<LineWords>(a + words[word]));
      unpack<&Tiles::setAcross>(word, load<LineWords>(b + words[word]));
    }
    const char* const c = operand(ProductField::c);
#pragma unroll
    for (int line = 0; line < 16; line++)
      sums_[line] = load<Line>(c + rows[line]);
    if (!add(16))
      return false;
    char* const d = operand(ProductField::d);
#pragma unroll
    for (int line = 0; line < 16; line++)
      store(d + rows[line], sums_[line]);
    return true;
  }

  // Thread t of each group holds word t of a register's k, and columns 2t and 2t + 1 of C.
  bool mma() {
    // A register holds a block of k, and there are one or two blocks.
    const int blockDepth = 4 * PER_WORD, blocks = product_[ProductField::depth] / blockDepth;
    for (int block = 0; block < blocks; block++) {
      const ByThread ofA = sorted(ProductField::a, 2 * block, 2 * block + 1);
#pragma unroll
      for (int thread = 0; thread < 4; thread++)
        unpack<&Tiles::setAcross>(4 * block + thread, ofA.words[thread]);
    }
    const ByThread ofB = sorted(ProductField::b, 0, blocks - 1);
#pragma unroll
    for (int thread = 0; thread < 4; thread++)
      unpack<&Tiles::setDown>(thread, ofB.words[thread]);
    tiles_.shareDownFrom(blockDepth);
    const bool onHalves = ElementCode(product_[ProductField::sumElement]) == ElementCode::f16;
    return onHalves ? mmaOnHalves() : mmaOnSingles();
  }

private:
  static constexpr int PER_WORD = ELEMENT == ElementCode::f16 ? 2 : 4;
  static constexpr int LEAST = leastExponentOf(ELEMENT);

  // Two registers, with rows 0-7 and 8-15, as one vector for each thread of a group.
  struct ByThread {
    LineWords words[4];
  };

  char* operand(ProductField field, int index = 0) const {
    return context_.operand(product_(field, index));
  }

  ByThread sorted(ProductField field, int upperRows, int lowerRows) const {
    const auto both =
        joined(load<Words>(operand(field, upperRows)), load<Words>(operand(field, lowerRows)));
    return {slice<16, 0, 4>(both), slice<16, 1, 4>(both), slice<16, 2, 4>(both),
            slice<16, 3, 4>(both)};
  }

  void storeResult(int upperRows, int lowerRows, const ByThread& result) const {
    const auto& words = result.words;
    const auto both = zipped(zipped(words[0], words[2]), zipped(words[1], words[3]));
    store(operand(ProductField::d, upperRows), slice<LANES, 0>(both));
    store(operand(ProductField::d, lowerRows), slice<LANES, LANES>(both));
  }

  bool mmaOnHalves() {
    ByThread pairs = sorted(ProductField::c, 0, 1);
#pragma unroll
    for (int line = 0; line < 8; line++)
      sums_[line] = widenF16(pairs.words[line / 2] >> 16 * (line % 2));
    if (!add(8))
      return false;
#pragma unroll
    for (int thread = 0; thread < 4; thread++) {
      const LineWords high = narrowToF16(sums_[2 * thread + 1]);
      pairs.words[thread] = narrowToF16(sums_[2 * thread]) | high << 16;
    }
    storeResult(0, 1, pairs);
    return true;
  }

  bool mmaOnSingles() {
    ByThread columns[] = {sorted(ProductField::c, 0, 2), sorted(ProductField::c, 1, 3)};
#pragma unroll
    for (int line = 0; line < 8; line++)
      sums_[line] = fromBits(columns[line % 2].words[line / 2]);
    if (!add(8))
      return false;
#pragma unroll
    for (int line = 0; line < 8; line++)
      columns[line % 2].words[line / 2] = bitsOf(sums_[line]);
    storeResult(0, 2, columns[0]);
    storeResult(1, 3, columns[1]);
    return true;
  }

  // The upper byte of each half, times 2^-8. A NaN carries into the exponent's top bit.
  static LineWords e4m3AsF16(LineWords words) {
    const LineWords fields = words >> 1 & 0x3f803f80;
    return (words & int(0x80008000)) | fields | ((fields + 0x00800080) & 0x40004000);
  }

  // Takes the factors of one word of each row.
  template <auto SET>
  void unpack(int word, LineWords words) {
    if constexpr (ELEMENT == ElementCode::f16) {
      (tiles_.*SET)(2 * word, widenF16(words), widenF16(words >> 16), LEAST);
      // Adding one to an exponent of all ones carries into the sign.
      specialFactors_ |= ((words & 0x7c007c00) + 0x04000400) & 0x80008000;
    } else {
      const LineWords even = e4m3AsF16(words << 8), odd = e4m3AsF16(words);
      (tiles_.*SET)(4 * word, widenF16(even) * 256, widenF16(odd) * 256, LEAST);
      (tiles_.*SET)(4 * word + 2, widenF16(even >> 16) * 256, widenF16(odd >> 16) * 256, LEAST);
      specialFactors_ |= ((words & 0x7f7f7f7f) + 0x01010101) & 0x80808080;
    }
  }

  bool add(int lines) {
    return Sums(context_, product_, tiles_, sums_, lines).add(any(specialFactors_));
  }

  const Context context_;
  const Product product_;
  Tiles& tiles_;
  Line* const sums_;
  LineWords specialFactors_ = 0;
};

// Calls `multiply` with a `WholeProduct`, if there is one for this form.
bool onWholeProduct(const Context& context, Product product, auto multiply) {
  if (StepCode(product[ProductField::step]) > StepCode::gfx12Fp8 ||
      product[ProductField::aElement] != product[ProductField::bElement] ||
      product[ProductField::flushesResult])
    return false;
  Tiles tiles;
  Line sums[16];
  const auto element = ElementCode(product[ProductField::aElement]);
  if (element == ElementCode::f16)
    return multiply(WholeProduct<ElementCode::f16>(context, product, tiles, sums));
  return element == ElementCode::e4m3 &&
         multiply(WholeProduct<ElementCode::e4m3>(context, product, tiles, sums));
}

inline bool wmma(const Context& context, Product product) {
  return onWholeProduct(context, product, [](auto&& whole) { return whole.wmma(); });
}

inline bool mma(const Context& context, Product product) {
  return onWholeProduct(context, product, [](auto&& whole) { return whole.mma(); });
}

// Of wave32 only.
inline bool operandHalvesAgree(Ref<LineWords> operand, Number registers, Number waveSize) {
  LineWords differences = 0;
  for (int at = 0; at < registers.value * int(sizeof(Words)); at += sizeof(Words))
    differences |= operand.get(at) ^ operand.get(at + sizeof(LineWords));
  return waveSize.value == LANES && !any(differences);
}
