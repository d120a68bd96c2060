// Vectors of 16 lanes: one line of a tile, or half of a register.
#pragma once

#if !defined(__AVX2__) || !defined(__FMA__) || !defined(__F16C__)
#error "this CPU would gain nothing over WebAssembly"
#endif

using Floats = float __attribute__((ext_vector_type(16), aligned(4)));
using Words = int __attribute__((ext_vector_type(16), aligned(4)));
using Halves = _Float16 __attribute__((ext_vector_type(16)));
using Shorts = unsigned short __attribute__((ext_vector_type(16)));

constexpr int SIGN = 1 << 31;
constexpr int EXPONENT = 0xff << 23;

constexpr int powerOfTwo(int exponent) {
  return (exponent + 127) << 23;
}

inline Words bitsOf(Floats values) {
  return __builtin_bit_cast(Words, values);
}
inline Floats fromBits(Words bits) {
  return __builtin_bit_cast(Floats, bits);
}
inline Floats toFloats(Words whole) {
  return __builtin_convertvector(whole, Floats);
}
inline Words truncated(Floats values) {
  return __builtin_convertvector(values, Words);
}
inline Words floored(Floats values) {
  return truncated(__builtin_elementwise_floor(values));
}
inline Words larger(Words x, Words y) {
  return __builtin_elementwise_max(x, y);
}

// Of a power of two, given by its bits. Zero gives 2^127.
inline Floats reciprocal(Words power) {
  return fromBits((254 << 23) - power);
}

// These two convert the low half of each word.
inline Floats widenF16(Words words) {
  const Halves halves = __builtin_bit_cast(Halves, __builtin_convertvector(words, Shorts));
  return __builtin_convertvector(halves, Floats);
}

inline Words narrowToF16(Floats values) {
  const Halves halves = __builtin_convertvector(values, Halves);
  return __builtin_convertvector(__builtin_bit_cast(Shorts, halves), Words);
}

// Of the low byte of each word, by way of the f16 with the same fields. A NaN gives 480.
inline Floats widenE4m3(Words words) {
  return widenF16((words & 0x80) << 8 | (words & 0x7f) << 7) * 256.0f;
}

// Every other lane of two vectors, and the reverse.
inline Words evens(Words x, Words y) {
  return __builtin_shufflevector(x, y, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
}

inline Words odds(Words x, Words y) {
  return __builtin_shufflevector(x, y, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
}

inline Words zipLow(Words x, Words y) {
  return __builtin_shufflevector(x, y, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

inline Words zipHigh(Words x, Words y) {
  return __builtin_shufflevector(x, y, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15,
                                 31);
}
