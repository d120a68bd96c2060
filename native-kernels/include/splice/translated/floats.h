// PTX's float arithmetic, beyond C++'s operators. T is f16, f16x2, bf16, float or double.
#pragma once

#include <splice/ptx-math.h>
#include <splice/translated/integers.h>

namespace splice::ptx {

using bf16 = __bf16;

template <typename T>
struct Format;

template <>
struct Format<f16> {
  using Bits = uint16_t;
  static constexpr Bits sign = 0x8000, exponent = 0x7c00;
};

template <>
struct Format<bf16> {
  using Bits = uint16_t;
  static constexpr Bits sign = 0x8000, exponent = 0x7f80;
};

template <>
struct Format<float> {
  using Bits = uint32_t;
  static constexpr Bits sign = 1u << 31, exponent = 0xffu << 23;
};

template <>
struct Format<double> {
  using Bits = uint64_t;
  static constexpr Bits sign = 1ull << 63, exponent = 0x7ffull << 52;
};

template <typename T>
using BitsOf = typename Format<T>::Bits;

// Hides how a value was made. LLVM merges some pairs of operations into one that rounds otherwise.
template <typename T>
SPLICE_INLINE T hidden(T value) {
  asm("" : "+v"(value));
  return value;
}

template <typename T>
SPLICE_INLINE T magnitude(T value) {
  return __builtin_elementwise_abs(value);
}

// LLVM would take the pair apart, since packed instructions have no modifier for this.
SPLICE_INLINE f16x2 magnitude(f16x2 pair) {
  return as<f16x2>(hidden(as<uint32_t>(pair) & 0x7fff7fff));
}

// These two look at bits, so they hold in any denormal mode.
template <typename T>
SPLICE_INLINE bool is_nan(T value) {
  return as<BitsOf<T>>(magnitude(value)) > Format<T>::exponent;
}

template <typename T>
SPLICE_INLINE bool is_subnormal(T value) {
  const auto bits = as<BitsOf<T>>(magnitude(value));
  return bits != 0 && (bits & Format<T>::exponent) == 0;
}

// .ftz
template <typename T>
SPLICE_INLINE T flush(T value) {
  const auto bits = as<BitsOf<T>>(value);
  return as<T>(BitsOf<T>(bits & Format<T>::exponent ? bits : bits & Format<T>::sign));
}

// .relu, which keeps a NaN.
template <typename T>
SPLICE_INLINE T relu(T value) {
  return as<BitsOf<T>>(value) & Format<T>::sign && !is_nan(value) ? T(0) : value;
}

// .sat, which makes a NaN zero.
template <typename T>
SPLICE_INLINE T saturate(T value) {
  return is_nan(value) ? T(0) : value > T(1) ? T(1) : relu(value);
}

// min.xorsign.abs and max.xorsign.abs
template <typename T>
SPLICE_INLINE T with_sign_of_product(T value, T a, T b) {
  const BitsOf<T> sign = (as<BitsOf<T>>(a) ^ as<BitsOf<T>>(b)) & Format<T>::sign;
  return is_nan(value) ? value : as<T>(BitsOf<T>(as<BitsOf<T>>(value) | sign));
}

SPLICE_INLINE f16x2 flush(f16x2 pair) {
  return {flush(pair.x), flush(pair.y)};
}

SPLICE_INLINE f16x2 relu(f16x2 pair) {
  return {relu(pair.x), relu(pair.y)};
}

SPLICE_INLINE f16x2 saturate(f16x2 pair) {
  return {saturate(pair.x), saturate(pair.y)};
}

SPLICE_INLINE f16x2 with_sign_of_product(f16x2 pair, f16x2 a, f16x2 b) {
  return {with_sign_of_product(pair.x, a.x, b.x), with_sign_of_product(pair.y, a.y, b.y)};
}

template <typename T>
SPLICE_INLINE T fused(T a, T b, T c) {
  return __builtin_elementwise_fma(a, b, c);
}

// Rounds once. ZLUDA's build does this to a product that is only ever converted to f16.
SPLICE_INLINE f16 fused_to_half(float a, float b, float c) {
  uint32_t word;
  asm("v_fma_mixlo_f16 %0, %1, %2, %3" : "=v"(word) : "v"(a), "v"(b), "v"(c));
  return as<f16>(uint16_t(word));
}

// The test of slct, on the bits of an f32, so that it holds in any denormal mode.
template <bool Flushes>
SPLICE_INLINE bool is_not_negative(uint32_t bits) {
  const uint32_t size = bits & ~Format<float>::sign;
  const bool is_zero = Flushes ? size < 0x800000 : size == 0;
  return is_zero || bits <= Format<float>::exponent;
}

// LLVM subtracts pairs one value at a time. This is one instruction, with the same bits.
SPLICE_INLINE f16x2 subtract(f16x2 a, f16x2 b) {
  uint32_t minus_ones = 0xbc00bc00;
  asm("" : "+s"(minus_ones));
  return fused(b, as<f16x2>(minus_ones), a);
}

// One NaN yields the other operand.
template <typename T>
SPLICE_INLINE T min_number(T a, T b) {
  return __builtin_elementwise_minimumnum(a, b);
}

template <typename T>
SPLICE_INLINE T max_number(T a, T b) {
  return __builtin_elementwise_maximumnum(a, b);
}

// min.NaN and max.NaN
template <typename T>
SPLICE_INLINE T min_or_nan(T a, T b) {
  return __builtin_elementwise_minimum(a, b);
}

template <typename T>
SPLICE_INLINE T max_or_nan(T a, T b) {
  return __builtin_elementwise_maximum(a, b);
}

SPLICE_INLINE f16 ex2_approx(f16 x) {
  return __builtin_elementwise_exp2(x);
}

SPLICE_INLINE f16x2 ex2_approx(f16x2 pair) {
  return {f16(hidden(ex2_approx_ftz(pair.x))), f16(hidden(ex2_approx_ftz(pair.y)))};
}

// sin.approx.ftz, in a kernel that keeps subnormals.
SPLICE_INLINE float sin_approx_flushing(float radians) {
  return __builtin_amdgcn_sinf(flush(detail::to_turns(radians)));
}

// The numbers are those of the hardware's MODE register.
enum class Round { nearest, up, down, to_zero };

// The compiler knows of one rounding mode only, so each of these sets the mode, computes and sets
// it back, all in one piece of assembly.
#define SPLICE_ROUNDED(instruction, ...)                                                           \
  T result;                                                                                        \
  asm("s_round_mode %[mode]\n\t" instruction "\n\ts_round_mode 0"                                  \
      : "=v"(result)                                                                               \
      : __VA_ARGS__, [mode] "n"(5 * int(Rounding)));                                               \
  return result

template <Round Rounding, typename T>
SPLICE_INLINE T add(T a, T b) {
  if constexpr (sizeof(T) == 4) {
    SPLICE_ROUNDED("v_add_f32 %0, %1, %2", "v"(a), "v"(b));
  } else {
    SPLICE_ROUNDED("v_add_f64 %0, %1, %2", "v"(a), "v"(b));
  }
}

template <Round Rounding, typename T>
SPLICE_INLINE T subtract(T a, T b) {
  return add<Rounding>(a, is_nan(b) ? b : -b);
}

template <Round Rounding, typename T>
SPLICE_INLINE T multiply(T a, T b) {
  if constexpr (sizeof(T) == 4) {
    SPLICE_ROUNDED("v_mul_f32 %0, %1, %2", "v"(a), "v"(b));
  } else {
    SPLICE_ROUNDED("v_mul_f64 %0, %1, %2", "v"(a), "v"(b));
  }
}

template <Round Rounding, typename T>
SPLICE_INLINE T fused(T a, T b, T c) {
  if constexpr (sizeof(T) == 4) {
    SPLICE_ROUNDED("v_fma_f32 %0, %1, %2, %3", "v"(a), "v"(b), "v"(c));
  } else {
    SPLICE_ROUNDED("v_fma_f64 %0, %1, %2, %3", "v"(a), "v"(b), "v"(c));
  }
}

#undef SPLICE_ROUNDED

// A sum that keeps subnormals in a kernel that flushes them. `Mode` is the kernel's, to return to.
template <int Mode, typename T>
SPLICE_INLINE T add_keeping_subnormals(T a, T b) {
#define SPLICE_KEEPING(instruction)                                                                \
  asm("s_denorm_mode 15\n\t" instruction " %0, %1, %2\n\ts_denorm_mode %3"                         \
      : "=v"(sum)                                                                                  \
      : "v"(a), "v"(b), "n"(Mode))
  T sum;
  if constexpr (__is_same(T, float))
    SPLICE_KEEPING("v_add_f32");
  else if constexpr (__is_same(T, double))
    SPLICE_KEEPING("v_add_f64");
  else
    SPLICE_KEEPING("v_pk_add_f16");
  return sum;
#undef SPLICE_KEEPING
}

template <int Mode>
SPLICE_INLINE f16 add_keeping_subnormals(f16 a, f16 b) {
  return add_keeping_subnormals<Mode>(f16x2(a), f16x2(b)).x;
}

} // namespace splice::ptx
