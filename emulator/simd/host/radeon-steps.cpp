// The Radeon steps on sums in f32, for CPUs with wider vectors than WebAssembly's. The method is
// that of ../wasm/matrix/, which explains the tiles and each trick, but a whole line of sums is one
// vector. Lanes with values out of range give junk, and the caller has marked them.
#if !defined(__AVX2__) || !defined(__FMA__)
#error "this CPU would gain nothing over WebAssembly"
#endif

namespace {

using Floats = float __attribute__((ext_vector_type(16)));
using Words = int __attribute__((ext_vector_type(16)));
using Halves = short __attribute__((ext_vector_type(32)));

// The values of one k, and their exponents in the upper 16 bits of an f32's.
struct Slot {
  Floats values;
  Halves exponents;
};

// `ChainField` in ../tile-codes.ts. Places are byte offsets into the heap.
struct Chain {
  int ownPlace, across, down, sums, orders;
  int step, stepLength, length, lines, linesPerOrder;
};

// The first four of `StepCode`.
enum Step { gfx11, gfx12Pair, gfx12TwoPairs, gfx12Fp8 };

constexpr int SIGN = 1 << 31;
constexpr int EXPONENT = 0xff << 23;

Words bitsOf(Floats values) {
  return __builtin_bit_cast(Words, values);
}
Floats fromBits(Words bits) {
  return __builtin_bit_cast(Floats, bits);
}
Floats toFloats(Words whole) {
  return __builtin_convertvector(whole, Floats);
}
Words truncated(Floats values) {
  return __builtin_convertvector(values, Words);
}
Words floored(Floats values) {
  return truncated(__builtin_elementwise_floor(values));
}
Words larger(Words x, Words y) {
  return __builtin_elementwise_max(x, y);
}

// Of a power of two, given by its bits. Zero gives 2^127.
Floats reciprocal(Words power) {
  return fromBits((254 << 23) - power);
}

// Undoes the packing of the `across` tile. Each exponent fills both halves of its word.
Words spreadExponents(const Slot& slot) {
  const Halves packed = slot.exponents;
  const Halves spread =
      __builtin_shufflevector(packed, packed, 0, 0, 2, 2, 4, 4, 6, 6, 1, 1, 3, 3, 5, 5, 7, 7, 16,
                              16, 18, 18, 20, 20, 22, 22, 17, 17, 19, 19, 21, 21, 23, 23);
  return __builtin_bit_cast(Words, spread);
}

// The factors of one k: a vector from `across`, which every line multiplies by its entry of `down`.
class Factors {
public:
  Factors(const char* heap, const Chain& chain, int slot)
      : across_(slotAt(heap + chain.across + slot).values),
        exponents_(spreadExponents(slotAt(heap + chain.across + slot)) & ~0xffff),
        down_(heap + chain.down + slot) {}

  Floats product(int line) const {
    return across_ * reinterpret_cast<const float*>(down_)[line];
  }

  // The bits of the product's unit, with junk in the low half. Below 2^23 if a factor is zero.
  Words unit(int line) const {
    return exponents_ + reinterpret_cast<const int*>(down_ + sizeof(Floats))[line];
  }

private:
  static const Slot& slotAt(const char* place) {
    return *reinterpret_cast<const Slot*>(place);
  }

  Floats across_;
  Words exponents_;
  const char* down_;
};

// Two consecutive slots.
struct Pair {
  Factors first, second;

  Pair(const char* heap, const Chain& chain, int slot)
      : first(heap, chain, slot), second(heap, chain, slot + sizeof(Slot)) {}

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

// Four consecutive slots.
struct Quad {
  Pair low, high;

  Quad(const char* heap, const Chain& chain, int slot)
      : low(heap, chain, slot), high(heap, chain, slot + 2 * sizeof(Slot)) {}

  Words unit(int line) const {
    return larger(larger(low.unit(line), high.unit(line)), 0) & EXPONENT;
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

// The larger of the products' unit and 2^-26 of the sums' binades.
Words stepUnit(Words ofProducts, Floats sums) {
  const Words ofSums = larger(bitsOf(sums) & EXPONENT, 26 << 23) - (26 << 23);
  return larger(ofProducts, ofSums) & EXPONENT;
}

// Adding +0 turns -0 into +0.
Floats total(Words units, Words unit) {
  return __builtin_elementwise_fma(toFloats(units), fromBits(unit), Floats(0));
}

Words onesComplement(Floats units) {
  return truncated(units) + (bitsOf(units) >> 31);
}

Floats gfx11Step(const Pair& pair, int line, Floats sums) {
  const Words unit = stepUnit(pair.unit(line), sums) | (bitsOf(sums) & SIGN);
  const Floats scale = reciprocal(unit);
  const Words products = onesComplement(pair.first.product(line) * scale) +
                         onesComplement(pair.second.product(line) * scale);
  return total(products + truncated(sums * scale), unit);
}

// On gfx12 a sum below one unit vanishes.
Floats addToSums(Words productUnits, Words unit, Floats sums) {
  const Words vanishes = unit > (bitsOf(sums) & ~SIGN);
  return total(productUnits + floored(fromBits(bitsOf(sums) & ~vanishes) * reciprocal(unit)), unit);
}

Floats gfx12Step(const Pair& pair, int line, Floats sums) {
  const Words unit = stepUnit(pair.unit(line), sums);
  return addToSums(pair.inUnits(line, reciprocal(unit)), unit, sums);
}

Floats gfx12Step(const Pair& first, const Pair& second, int line, Floats sums) {
  const Words unit = stepUnit(larger(first.unit(line), second.unit(line)), sums);
  const Floats scale = reciprocal(unit);
  return addToSums(first.inUnits(line, scale) + second.inUnits(line, scale), unit, sums);
}

Floats gfx12Fp8Step(const Quad& first, const Quad& second, int line, Floats sums) {
  const Words unit = stepUnit(larger(first.unit(line), second.unit(line)), sums);
  return addToSums(first.inUnits(line, unit) + second.inUnits(line, unit), unit, sums);
}

// One step on the lines from `firstLine` that share an order. `slots` lists its products' slots.
void runStep(char* heap, const Chain& chain, const int* slots, int firstLine) {
  Floats* const sums = reinterpret_cast<Floats*>(heap + chain.sums);
  const auto onEachLine = [&](auto step, auto... groups) {
    for (int line = firstLine; line < firstLine + chain.linesPerOrder; line++) {
      sums[line] = step(groups..., line, sums[line]);
    }
  };
  const auto gfx12 = [](const auto&... terms) { return gfx12Step(terms...); };
  const auto pairAt = [&](int index) { return Pair(heap, chain, slots[index]); };
  const auto quadAt = [&](int index) { return Quad(heap, chain, slots[index]); };
  if (chain.step == gfx11)
    onEachLine(gfx11Step, pairAt(0));
  else if (chain.step == gfx12Pair)
    onEachLine(gfx12, pairAt(0));
  else if (chain.step == gfx12TwoPairs)
    onEachLine(gfx12, pairAt(0), pairAt(2));
  else
    onEachLine(gfx12Fp8Step, quadAt(0), quadAt(4));
}

} // namespace

extern "C" [[gnu::flatten]] void runChain(Chain* request) {
  const Chain chain = *request;
  char* const heap = reinterpret_cast<char*>(request) - chain.ownPlace;
  const int* const orders = reinterpret_cast<const int*>(heap + chain.orders);
  for (int index = 0; index < chain.length; index += chain.stepLength) {
    for (int line = 0; line < chain.lines; line += chain.linesPerOrder) {
      runStep(heap, chain, orders + line * chain.length + index, line);
    }
  }
}
