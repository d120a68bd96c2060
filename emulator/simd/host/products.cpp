// Matrix products in the host's own vectors. The common ones go from registers to registers, and
// are declined, with nothing changed, if a value is out of range. ../wasm/matrix/ then unpacks and
// marks them, and asks only for the steps.
#include "radeon-steps.h"

namespace {

constexpr int SUM_RANGE = 64;

// Of f16 or e4m3 factors.
class WholeProduct {
public:
  WholeProduct(const Heap& heap, const Product& product) : heap_(heap), product_(product) {}

  bool wmma() {
    const int* const words = heap_.at<int>(product_.words);
    const int* const rows = heap_.at<int>(product_.rows);
    for (int word = 0; word * perWord() < product_.depth; word++) {
      unpack(tiles_.down, word, *lineOf(product_.a[0], words[word]));
      unpack(tiles_.across, word, *lineOf(product_.b[0], words[word]));
    }
    for (int line = 0; line < 16; line++)
      start(line, fromBits(*lineOf(product_.c[0], rows[line])));
    if (!add(16))
      return false;
    for (int line = 0; line < 16; line++)
      *lineOf(product_.d[0], rows[line]) = bitsOf(sums_[line]);
    return true;
  }

  // Thread t of each group holds word t of a register's k, and columns 2t and 2t + 1 of C.
  bool mma() {
    const auto &a = product_.a, &b = product_.b;
    for (int block = 0; 4 * block * perWord() < product_.depth; block++) {
      const ByThread ofA = load(a[2 * block], a[2 * block + 1]);
      const ByThread ofB = load(b[block], b[block]);
      for (int thread = 0; thread < 4; thread++) {
        unpack(tiles_.across, 4 * block + thread, ofA.words[thread]);
        unpack(tiles_.down, 4 * block + thread, ofB.words[thread]);
      }
    }
    return product_.sumElement == Element::f16 ? mmaOnHalves() : mmaOnSingles();
  }

private:
  // Two registers, with rows 0-7 and 8-15, as one vector for each thread of a group.
  struct ByThread {
    Words words[4];
  };

  int perWord() const {
    return product_.aElement == Element::f16 ? 2 : 4;
  }

  Words* lineOf(int operand, int offset = 0) const {
    return heap_.at<Words>(heap_.placeOf(operand) + offset);
  }

  ByThread load(int upperRows, int lowerRows) const {
    const Words *upper = lineOf(upperRows), *lower = lineOf(lowerRows);
    const Words evenUpper = evens(upper[0], upper[1]), oddUpper = odds(upper[0], upper[1]);
    const Words evenLower = evens(lower[0], lower[1]), oddLower = odds(lower[0], lower[1]);
    return {evens(evenUpper, evenLower), evens(oddUpper, oddLower), odds(evenUpper, evenLower),
            odds(oddUpper, oddLower)};
  }

  void store(int upperRows, int lowerRows, const ByThread& sorted) const {
    const auto zipInto = [](Words* to, Words even, Words odd) {
      to[0] = zipLow(even, odd);
      to[1] = zipHigh(even, odd);
    };
    const auto& words = sorted.words;
    zipInto(lineOf(upperRows), zipLow(words[0], words[2]), zipLow(words[1], words[3]));
    zipInto(lineOf(lowerRows), zipHigh(words[0], words[2]), zipHigh(words[1], words[3]));
  }

  bool mmaOnHalves() {
    ByThread pairs = load(product_.c[0], product_.c[1]);
    for (int line = 0; line < 8; line++)
      start(line, widenF16(pairs.words[line / 2] >> 16 * (line % 2)));
    if (!add(8))
      return false;
    for (int thread = 0; thread < 4; thread++)
      pairs.words[thread] = narrowToF16(sums_[2 * thread]) | narrowToF16(sums_[2 * thread + 1])
                                                                 << 16;
    store(product_.d[0], product_.d[1], pairs);
    return true;
  }

  bool mmaOnSingles() {
    const auto &c = product_.c, &d = product_.d;
    ByThread columns[] = {load(c[0], c[2]), load(c[1], c[3])};
    for (int line = 0; line < 8; line++)
      start(line, fromBits(columns[line % 2].words[line / 2]));
    if (!add(8))
      return false;
    for (int line = 0; line < 8; line++)
      columns[line % 2].words[line / 2] = bitsOf(sums_[line]);
    store(d[0], d[2], columns[0]);
    store(d[1], d[3], columns[1]);
    return true;
  }

  // Takes the factors of one word of each row. Only a NaN or an infinity is out of range.
  void unpack(Slot* tile, int word, Words words) {
    if (product_.aElement == Element::f16) {
#pragma unroll
      for (int part = 0; part < 2; part++)
        tile[2 * word + part].set(widenF16(words >> 16 * part), -14);
      // Adding one to an exponent of all ones carries into the sign.
      outOfRange_ |= ((words & 0x7c007c00) + 0x04000400) & 0x80008000;
    } else {
#pragma unroll
      for (int part = 0; part < 4; part++)
        tile[4 * word + part].set(widenE4m3(words >> 8 * part), -6);
      outOfRange_ |= ((words & 0x7f7f7f7f) + 0x01010101) & 0x80808080;
    }
  }

  void start(int line, Floats sums) {
    const Words size = bitsOf(sums) & ~SIGN;
    outOfRange_ |= (size > powerOfTwo(SUM_RANGE)) | ((size != 0) & (size < powerOfTwo(-SUM_RANGE)));
    sums_[line] = sums;
  }

  bool add(int lines) {
    if (__builtin_reduce_or(outOfRange_) != 0)
      return false;
    runSteps(product_, heap_.at<int>(product_.orders), tiles_, sums_, lines);
    return true;
  }

  const Heap heap_;
  const Product product_;
  alignas(64) Tiles tiles_;
  alignas(64) Floats sums_[16];
  Words outOfRange_ = 0;
};

void stepsOnTiles(const Heap& heap, const Product& product, const Request& request) {
  alignas(64) Tiles tiles;
  for (int k = 0; k < product.depth; k++) {
    tiles.across[k].set(*heap.at<Floats>(request.across + k * SLOT_BYTES), request.leastAcross);
    tiles.down[k].set(*heap.at<Floats>(request.down + k * SLOT_BYTES), request.leastDown);
  }
  runSteps(product, heap.at<int>(product.orders), tiles, heap.at<Floats>(request.sums),
           request.lines);
}

} // namespace

extern "C" void multiply(Request& request) {
  const Heap heap(request);
  const Product& product = *heap.at<Product>(request.record);
  if (request.work == Work::steps)
    return stepsOnTiles(heap, product, request);
  WholeProduct whole(heap, product);
  request.isDone = request.work == Work::wmma ? whole.wmma() : whole.mma();
}
