// PTX's integer instructions, where a C++ operator would be undefined or does not exist. A
// template's T is the instruction's type, so its sign chooses between the signed and the unsigned
// form.
#pragma once

#include <splice/half.h>

namespace splice::ptx {

// The same bits as another type. Registers have no type, so translated source needs many of these.
template <typename To, typename From>
SPLICE_INLINE To as(From value) {
  return __builtin_bit_cast(To, value);
}

template <typename T>
using Unsigned = __make_unsigned(T);

template <typename T>
constexpr uint32_t width = 8 * sizeof(T);

template <typename T>
constexpr bool is_signed = __is_signed(T);

// The first argument goes to the low bits.
SPLICE_INLINE uint16_t join(uint8_t low, uint8_t high) {
  return low | high << 8;
}

SPLICE_INLINE uint32_t join(uint16_t low, uint16_t high) {
  return as<uint32_t>(Vector<uint16_t, 2>{low, high});
}

SPLICE_INLINE uint64_t join(uint32_t low, uint32_t high) {
  return as<uint64_t>(u32x2{low, high});
}

template <typename T>
SPLICE_INLINE T least(T a, T b) {
  return a < b ? a : b;
}

template <typename T>
SPLICE_INLINE T greatest(T a, T b) {
  return a > b ? a : b;
}

template <typename T>
SPLICE_INLINE T absolute(T value) {
  return value < 0 ? -Unsigned<T>(value) : value;
}

template <typename T>
SPLICE_INLINE T saturated_sum(T a, T b) {
  return __builtin_elementwise_add_sat(a, b);
}

template <typename T>
SPLICE_INLINE T saturated_difference(T a, T b) {
  return __builtin_elementwise_sub_sat(a, b);
}

template <typename T>
SPLICE_INLINE T high_product(T a, T b) {
  if constexpr (sizeof(T) < 8)
    return (uint64_t(a) * uint64_t(b)) >> width<T>;
  else
    return (static_cast<unsigned __int128>(a) * static_cast<unsigned __int128>(b)) >> 64;
}

// sad
template <typename T>
SPLICE_INLINE T plus_distance(T a, T b, Unsigned<T> sum) {
  return sum + Unsigned<T>(greatest(a, b)) - Unsigned<T>(least(a, b));
}

// PTX leaves a division by zero open. These set every bit, as NVIDIA's cards do.
template <typename T>
SPLICE_INLINE T quotient(T a, T b) {
  const bool negates = is_signed<T> && b == T(-1);
  const T divided = a / (b == 0 || negates ? 1 : b);
  return b == 0 ? T(-1) : negates ? T(-Unsigned<T>(a)) : divided;
}

template <typename T>
SPLICE_INLINE T remainder(T a, T b) {
  const bool negates = is_signed<T> && b == T(-1);
  const T rest = a % (b == 0 || negates ? 1 : b);
  return b == 0 ? T(-1) : rest;
}

// Whether a + b + carry overflows.
template <typename T>
SPLICE_INLINE bool carries(T a, T b, bool carry) {
  const T sum = a + b;
  return sum < a || (carry && sum == T(-1));
}

// dp4a
template <bool SignedA, bool SignedB>
SPLICE_INLINE uint32_t dot_bytes(uint32_t a, uint32_t b, uint32_t sum) {
  return __builtin_amdgcn_sudot4(SignedA, a, SignedB, b, sum, false);
}

// dp2a, on the two low bytes of b.
template <bool SignedA, bool SignedB>
SPLICE_INLINE uint32_t dot_halves(uint32_t a, uint32_t b, uint32_t sum) {
  for (int index = 0; index < 2; ++index) {
    const int32_t half = SignedA ? int16_t(a >> 16 * index) : uint16_t(a >> 16 * index);
    const int32_t byte = SignedB ? int8_t(b >> 8 * index) : uint8_t(b >> 8 * index);
    sum += half * byte;
  }
  return sum;
}

// A count beyond the width shifts all bits out.
template <typename T>
SPLICE_INLINE T shift_left(T value, uint32_t count) {
  return count < width<T> ? value << count : 0;
}

template <typename T>
SPLICE_INLINE T shift_right(T value, uint32_t count) {
  if constexpr (is_signed<T>)
    return value >> least(count, width<T> - 1);
  else
    return count < width<T> ? value >> count : 0;
}

template <typename T>
SPLICE_INLINE uint32_t count_ones(T value) {
  return __builtin_popcountg(value);
}

template <typename T>
SPLICE_INLINE uint32_t leading_zeros(T value) {
  return __builtin_clzg(value, int(width<T>));
}

// bfind: the highest bit that differs from the sign, or all ones.
template <typename T, bool AsShift>
SPLICE_INLINE uint32_t highest_bit(T value) {
  const uint32_t zeros = leading_zeros(Unsigned<T>(value < 0 ? ~value : value));
  return AsShift && zeros < width<T> ? zeros : width<T> - 1 - zeros;
}

// fns
SPLICE_INLINE uint32_t nth_set_bit(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0)
    return shift_right(mask, base) & 1 ? base : ~0u;
  uint32_t remaining = absolute(offset);
  for (uint32_t position = base; position < 32; position += offset > 0 ? 1 : -1) {
    if (mask >> position & 1 && --remaining == 0)
      return position;
  }
  return ~0u;
}

// Positions and lengths have 8 bits, but cards take the whole register for a 64-bit field.
template <typename T>
SPLICE_INLINE uint32_t field_count(uint32_t count) {
  return sizeof(T) == 8 ? count : count & 0xff;
}

// bfe
template <typename T>
SPLICE_INLINE T extract_field(T value, uint32_t position, uint32_t length) {
  position = field_count<T>(position);
  length = field_count<T>(length);
  if (length == 0)
    return 0;
  const uint32_t above = width<T> - least<uint32_t>(length, width<T>);
  return T(Unsigned<T>(shift_right(value, position)) << above) >> above;
}

// bfi
template <typename T>
SPLICE_INLINE T insert_field(T field, T rest, uint32_t position, uint32_t length) {
  position = field_count<T>(position);
  length = field_count<T>(length);
  const T mask = shift_left<T>(shift_left<T>(1, length) - 1, position);
  return (rest & ~mask) | (shift_left(field, position) & mask);
}

// prmt: each of the four low nibbles picks a byte of b:a, or with its top bit that byte's sign.
SPLICE_INLINE uint32_t permute(uint32_t a, uint32_t b, uint32_t selectors) {
  const uint32_t in_halves = (selectors & 0xff) | (selectors & 0xff00) << 8;
  const uint32_t in_bytes = (in_halves | in_halves << 4) & 0x0f0f0f0f;
  const uint32_t picked = __builtin_amdgcn_perm(b, a, in_bytes & 0x07070707);
  const uint32_t wants_sign = (in_bytes >> 3 & 0x01010101) * 0xff;
  const uint32_t signs = (picked >> 7 & 0x01010101) * 0xff;
  return (picked & ~wants_sign) | (signs & wants_sign);
}

// cvt.sat between integers.
template <typename To, typename From>
SPLICE_INLINE To clamp_to(From value) {
  constexpr To most = Unsigned<To>(-1) >> is_signed<To>;
  constexpr int64_t fewest = is_signed<To> ? -int64_t(most) - 1 : 0;
  if (value < 0)
    return greatest<int64_t>(value, fewest);
  return least<uint64_t>(value, most);
}

// One field of cvt.pack.
template <int Bits, bool Signed>
SPLICE_INLINE uint32_t clamp_to_field(int32_t value) {
  constexpr int32_t mask = (1 << Bits) - 1;
  constexpr int32_t fewest = Signed ? -(1 << (Bits - 1)) : 0;
  return least(greatest(value, fewest), fewest + mask) & mask;
}

} // namespace splice::ptx
