// Integer and bit routines on whole registers.
#pragma once

#include "heap.h"

// A 64-bit value of each lane, in two registers in a row.
struct Wide {
  Unsigneds low, high;
};

inline Wide sumOf(Wide a, Wide b) {
  const Unsigneds low = a.low + b.low;
  return {low, a.high + b.high - as<Unsigneds>(low < a.low)};
}

inline Wide productOf(Unsigneds a, Unsigneds b) {
  return {a * b, convert<unsigned>(convert<unsigned long>(a) * convert<unsigned long>(b) >> 32)};
}

inline Words low24(Words words) { return words & 0xffffff; }

// PTX and AMD differ on counts from the width up. Like WebAssembly's, the shifts also decline
// unless all lanes have one count.
template <typename V>
Checked<V> shifted(V words, V counts, auto shift) {
  const auto count = counts[0] & (8 * sizeof(counts[0]) - 1);
  return {shift(words, V(count)), any(counts != V(count))};
}

constexpr auto TO_LEFT = [](auto words, auto counts) { return words << counts; };
constexpr auto TO_RIGHT = [](auto words, auto counts) { return words >> counts; };

using Table = Vector<unsigned, 4>;

// Each selector, below 16, looks up which byte of its own lane to take from `low`, and from `high`.
// From 8 on, it takes that byte's sign.
inline Bytes pickBytes(Bytes low, Bytes high, Bytes selectors, Table inLow, Table inHigh) {
  const auto repeated = [](Table words) {
    return as<Bytes>(shuffle<LANES, [](int n) { return n % 4; }>(words, words));
  };
  const Bytes laneStarts = repeated(Table{0, 0x04040404, 0x08080808, 0x0c0c0c0c});
  const Bytes bytes = lookUp(low, lookUp(repeated(inLow), selectors) | laneStarts) |
                      lookUp(high, lookUp(repeated(inHigh), selectors) | laneStarts);
  return selectors > 7 ? as<Bytes>(bytes > 127) : bytes;
}

constexpr unsigned ALL_FOUR = 0x03020100;
constexpr unsigned NO_BYTES = 0x80808080;

inline Words copy32(Words a) { return a; }
inline Words not32(Words a) { return ~a; }
inline Words absoluteS32(Words a) { return __builtin_elementwise_abs(a); }
inline Words add32(Words a, Words b) { return a + b; }
inline Words sub32(Words a, Words b) { return a - b; }
inline Words mul32(Words a, Words b) { return a * b; }
inline Words and32(Words a, Words b) { return a & b; }
inline Words or32(Words a, Words b) { return a | b; }
inline Words xor32(Words a, Words b) { return a ^ b; }
inline Words minS32(Words a, Words b) { return smaller(a, b); }
inline Words maxS32(Words a, Words b) { return larger(a, b); }
inline Unsigneds minU32(Unsigneds a, Unsigneds b) { return smaller(a, b); }
inline Unsigneds maxU32(Unsigneds a, Unsigneds b) { return larger(a, b); }
inline Words mad32(Words a, Words b, Words c) { return a * b + c; }
inline Words mulU24(Words a, Words b) { return low24(a) * low24(b); }
inline Words madU24(Words a, Words b, Words c) { return low24(a) * low24(b) + c; }
inline Words bitSelect32(Words a, Words b, Words c) { return (a & b) | (~a & c); }
inline Words addThree32(Words a, Words b, Words c) { return a + b + c; }
inline Words orThree32(Words a, Words b, Words c) { return a | b | c; }
inline Words xorThree32(Words a, Words b, Words c) { return a ^ b ^ c; }
inline Words andOr32(Words a, Words b, Words c) { return (a & b) | c; }

inline Shorts addU16x2(Shorts a, Shorts b) { return a + b; }
inline UnsignedShorts minU16x2(UnsignedShorts a, UnsignedShorts b) { return smaller(a, b); }
inline UnsignedShorts maxU16x2(UnsignedShorts a, UnsignedShorts b) { return larger(a, b); }
inline Words withLowHalves(Words old, Words a) { return (old & ~0xffff) | (a & 0xffff); }
inline Words withHighHalves(Words old, Words a) { return (old & 0xffff) | a << 16; }

inline Wide addWide(Wide a, Wide b) { return sumOf(a, b); }
inline Wide madU64U32(Unsigneds a, Unsigneds b, Wide c) { return sumOf(productOf(a, b), c); }
inline Unsigneds mulHighU32(Unsigneds a, Unsigneds b) { return productOf(a, b).high; }

inline Checked<Words> shiftLeft32(Words a, Words b) { return shifted(a, b, TO_LEFT); }
inline Checked<Words> shiftRightS32(Words a, Words b) { return shifted(a, b, TO_RIGHT); }
inline Checked<Shorts> shiftLeftU16x2(Shorts a, Shorts b) { return shifted(a, b, TO_LEFT); }

inline Checked<Unsigneds> shiftRightU32(Unsigneds a, Unsigneds b) {
  return shifted(a, b, TO_RIGHT);
}

inline Checked<UnsignedShorts> shiftRightU16x2(UnsignedShorts a, UnsignedShorts b) {
  return shifted(a, b, TO_RIGHT);
}

inline Checked<Words> shiftLeftOr32(Words a, Words b, Words c) {
  const auto [value, declines] = shiftLeft32(a, b);
  return {value | c, declines};
}

inline Checked<Words> shiftLeftAdd32(Words a, Words b, Words c) {
  const auto [value, declines] = shiftLeft32(a, b);
  return {value + c, declines};
}

// Selectors 8-11 give the signs of the four halves, 12 gives 0, and higher ones give 0xff.
inline Bytes permuteByBytes(Bytes high, Bytes low, Bytes selectors) {
  const Bytes capped = smaller(selectors, Bytes(13));
  const Bytes picked = pickBytes(low, high, capped, Table{ALL_FOUR, NO_BYTES, 0x80800301, NO_BYTES},
                                 Table{NO_BYTES, ALL_FOUR, 0x03018080, NO_BYTES});
  return picked | as<Bytes>(capped == 13);
}

inline Bytes permuteByNibbles(Bytes low, Bytes high, Words nibbles) {
  const Words pairs = (nibbles & 0xff) | (nibbles & 0xff00) << 8;
  const Bytes selectors = as<Bytes>((pairs | pairs << 4) & 0x0f0f0f0f);
  return pickBytes(low, high, selectors, Table{ALL_FOUR, NO_BYTES, ALL_FOUR, NO_BYTES},
                   Table{NO_BYTES, ALL_FOUR, NO_BYTES, ALL_FOUR});
}
