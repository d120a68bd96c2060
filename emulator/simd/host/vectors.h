// Vectors of any length. Clang splits them into those that the CPU has.
#pragma once

template <typename T, int LENGTH>
using Vector = T __attribute__((ext_vector_type(LENGTH)));

template <typename V>
constexpr int lengthOf = __builtin_vectorelements(V);

// A vector of `T` that is as long as `V`.
template <typename T, typename V>
using Like = Vector<T, lengthOf<V>>;

// Without it the CPU has AVX2, with registers half as wide and none for masks.
#ifdef __AVX512BW__
constexpr bool HAS_AVX512 = true;
#else
constexpr bool HAS_AVX512 = false;
#endif

constexpr int LANES = 32;
constexpr int ALL_LANES = -1;

// The ways to see a register.
using Words = Vector<int, LANES>;
using Unsigneds = Vector<unsigned, LANES>;
using Floats = Vector<float, LANES>;
using Shorts = Vector<short, 2 * LANES>;
using UnsignedShorts = Vector<unsigned short, 2 * LANES>;
using Halves = Vector<_Float16, 2 * LANES>;
using Bytes = Vector<unsigned char, 4 * LANES>;

// The same bits as another type.
template <typename To, typename From>
To as(From value) {
  return __builtin_bit_cast(To, value);
}

// The same values as another type of element.
template <typename T, typename V>
Like<T, V> convert(V values) {
  return __builtin_convertvector(values, Like<T, V>);
}

template <typename V>
V larger(V x, V y) {
  return __builtin_elementwise_max(x, y);
}

template <typename V>
V smaller(V x, V y) {
  return __builtin_elementwise_min(x, y);
}

// A bit for each lane that is not zero, and the reverse.
inline int maskOf(Words lanes) { return as<int>(convert<bool>(lanes)); }

inline Words lanesIn(int mask) { return convert<int>(as<Vector<bool, LANES>>(mask)) != 0; }

template <typename T, T... INDEXES>
struct Indexes {};

// Element n of the result is element `PICK(n)` of `x` and `y` in a row.
template <int LENGTH, auto PICK, typename V>
auto shuffle(V x, V y) {
  return [&]<int... N>(Indexes<int, N...>) {
    return __builtin_shufflevector(x, y, PICK(N)...);
  }(__make_integer_seq<Indexes, int, LENGTH>());
}

template <typename V>
auto joined(V first, V second) {
  return shuffle<2 * lengthOf<V>, [](int n) { return n; }>(first, second);
}

// `LENGTH` elements from `FIRST` on, at distances of `STEP`.
template <int LENGTH, int FIRST, int STEP = 1, typename V>
auto slice(V elements) {
  return shuffle<LENGTH, [](int n) { return FIRST + STEP * n; }>(elements, elements);
}

// Whether any integer is not zero. Left to itself, clang would pack AVX2's registers into a mask.
template <typename V>
bool any(V elements) {
  constexpr int HALF = lengthOf<V> / 2;
  using Register = long long __attribute__((vector_size(32)));
  if constexpr (HAS_AVX512 || sizeof(V) < sizeof(Register))
    return __builtin_reduce_or(convert<bool>(elements));
  else if constexpr (sizeof(V) == sizeof(Register))
    return !__builtin_ia32_ptestz256(as<Register>(elements), as<Register>(elements));
  else
    return any(slice<HALF, 0>(elements) | slice<HALF, HALF>(elements));
}

// The elements of both in turn.
template <typename V>
auto zipped(V even, V odd) {
  return shuffle<2 * lengthOf<V>, [](int n) { return n / 2 + n % 2 * lengthOf<V>; }>(even, odd);
}

// Each index picks one of the 16 bytes at its own place in `tables`, or with its top bit a zero.
template <typename V>
V lookUp(V tables, V indexes) {
  constexpr int LENGTH = lengthOf<V>;
  using Chars = char __attribute__((vector_size(LENGTH)));
#ifdef __AVX512BW__
  if constexpr (LENGTH == 64)
    return as<V>(__builtin_ia32_pshufb512(as<Chars>(tables), as<Chars>(indexes)));
#else
  if constexpr (LENGTH == 32)
    return as<V>(__builtin_ia32_pshufb256(as<Chars>(tables), as<Chars>(indexes)));
#endif
  else {
    constexpr int HALF = LENGTH / 2;
    return joined(lookUp(slice<HALF, 0>(tables), slice<HALF, 0>(indexes)),
                  lookUp(slice<HALF, HALF>(tables), slice<HALF, HALF>(indexes)));
  }
}
