// The bits of floats, and conversions between formats, on vectors of any length.
#pragma once

#include "vectors.h"

constexpr int SIGN = 1 << 31;
constexpr int EXPONENT = 0xff << 23;

constexpr int powerOfTwo(int exponent) { return (exponent + 127) << 23; }

template <typename V>
Like<int, V> bitsOf(V floats) {
  return as<Like<int, V>>(floats);
}

template <typename V>
Like<float, V> fromBits(V words) {
  return as<Like<float, V>>(words);
}

template <typename V>
Like<int, V> magnitudeOf(V floats) {
  return bitsOf(floats) & ~SIGN;
}

template <typename V>
bool hasNan(V floats) {
  return any(floats != floats);
}

template <typename V>
V fused(V x, V y, V z) {
  return __builtin_elementwise_fma(x, y, z);
}

// Turns subnormals into the zeros of their signs.
template <typename V>
V flushed(V floats) {
  const auto bits = bitsOf(floats);
  return fromBits((bits & EXPONENT) == 0 ? bits & SIGN : bits);
}

// These two convert the low half of each word.
template <typename V>
Like<float, V> widenF16(V words) {
  return convert<float>(as<Like<_Float16, V>>(convert<unsigned short>(words)));
}

template <typename V>
Like<int, V> narrowToF16(V floats) {
  return convert<int>(as<Like<unsigned short, V>>(convert<_Float16>(floats)));
}

// Of the low byte of each element, by way of the f16 with the same fields. A NaN gives 480.
template <typename V>
Like<float, V> widenE4m3(V elements) {
  return widenF16((elements & 0x80) << 8 | (elements & 0x7f) << 7) * 256.0f;
}

// Saturates. Not for NaNs.
template <typename V>
Like<int, V> narrowToE4m3(V floats) {
  using Bits = Like<int, V>;
  constexpr int DROPPED_BITS = 23 - 3;
  const Bits size = smaller(magnitudeOf(floats), Bits(as<int>(448.0f)));
  const Bits power = larger(size & EXPONENT, Bits(powerOfTwo(-6)));
  // Adding a number this large rounds the value to e4m3's precision.
  const Bits bias = power + (DROPPED_BITS << 23);
  const Bits steps = bitsOf(fromBits(size) + fromBits(bias)) - bias;
  return (steps + ((power - powerOfTwo(-6)) >> DROPPED_BITS)) | (bitsOf(floats) >> 24 & 0x80);
}

// x + y rounded to odd, which a later rounding to fewer bits cannot tell from the exact sum.
template <typename V>
V sumToOdd(V x, V y) {
  using Bits = decltype(x < y);
  const V sum = x + y;
  const V yPart = sum - x;
  const V error = (x - (sum - yPart)) + (y - yPart);
  const Bits overshot = (as<Bits>(sum) ^ as<Bits>(error)) < 0;
  return __builtin_elementwise_abs(error) > 0 ? as<V>((as<Bits>(sum) + overshot) | 1) : sum;
}
