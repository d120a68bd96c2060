// Memory as PTX sees it: an address is an integer, and each access names its space.
#pragma once

#include <splice/translated/floats.h>

namespace splice::ptx {

// The offset is added to a pointer, which lets it become a part of the instruction.
#define SPLICE_DEFINE_SPACE(space, number, Address)                                                \
  template <typename T>                                                                            \
  SPLICE_INLINE auto* space##_at(Address address, int64_t offset = 0) {                            \
    auto* bytes =                                                                                  \
        reinterpret_cast<__attribute__((address_space(number))) char*>(uintptr_t{address});        \
    return reinterpret_cast<__attribute__((address_space(number))) T*>(bytes + offset);            \
  }                                                                                                \
  template <typename T>                                                                            \
  SPLICE_INLINE T load_##space(Address address, int64_t offset = 0) {                              \
    return *space##_at<T>(address, offset);                                                        \
  }                                                                                                \
  template <typename T>                                                                            \
  SPLICE_INLINE void store_##space(Address address, int64_t offset, T value) {                     \
    *space##_at<T>(address, offset) = value;                                                       \
  }                                                                                                \
  static_assert(true)

SPLICE_DEFINE_SPACE(generic, 0, uint64_t);
SPLICE_DEFINE_SPACE(global, 1, uint64_t);
SPLICE_DEFINE_SPACE(shared, 3, uint32_t);
SPLICE_DEFINE_SPACE(constant, 4, uint64_t);
SPLICE_DEFINE_SPACE(local, 5, uint32_t);

#undef SPLICE_DEFINE_SPACE

// A kernel's parameter, or a variable.
template <int Size, int Alignment>
struct alignas(Alignment) Bytes {
  uint8_t bytes[Size];
};

SPLICE_INLINE uint64_t parameter_block() {
  return reinterpret_cast<uint64_t>(__builtin_amdgcn_kernarg_segment_ptr());
}

SPLICE_INLINE uint32_t shared_address(const void* variable) {
  return reinterpret_cast<uintptr_t>((SPLICE_LDS const void*)variable);
}

SPLICE_INLINE uint32_t local_address(const void* variable) {
  return reinterpret_cast<uintptr_t>((__attribute__((address_space(5))) const void*)variable);
}

// cvta
SPLICE_INLINE uint64_t generic_of_shared(uint32_t address) {
  return reinterpret_cast<uint64_t>((char*)shared_at<char>(address));
}

SPLICE_INLINE uint64_t generic_of_local(uint32_t address) {
  return reinterpret_cast<uint64_t>((char*)local_at<char>(address));
}

// isspacep
SPLICE_INLINE bool is_shared(uint64_t address) {
  return __builtin_amdgcn_is_shared(generic_at<char>(address));
}

SPLICE_INLINE bool is_local(uint64_t address) {
  return __builtin_amdgcn_is_private(generic_at<char>(address));
}

SPLICE_INLINE bool is_global(uint64_t address) {
  return !is_shared(address) && !is_local(address);
}

// The sources of cp.async. What they do not read is zeros.
template <typename T>
SPLICE_INLINE T load_global_if(bool reads, uint64_t address) {
  return reads ? load_global<T>(address) : T(0);
}

template <typename T>
SPLICE_INLINE T load_first_bytes(uint64_t address, uint32_t count) {
  if (count >= sizeof(T))
    return load_global<T>(address);
  Vector<uint8_t, sizeof(T)> bytes = 0;
  #pragma nounroll
  for (uint32_t index = 0; index < count; ++index)
    bytes[index] = load_global<uint8_t>(address, index);
  return as<T>(bytes);
}

// Volatile, relaxed, acquiring and releasing accesses. Those of a vector go word by word.
template <int Order, int Scope, typename T>
SPLICE_INLINE auto load_strong(T* pointer) {
  if constexpr (__is_integral(T)) {
    return __scoped_atomic_load_n(pointer, Order, Scope);
  } else {
    Vector<uint32_t, sizeof(T) / 4> words;
    for (uint32_t word = 0; word < sizeof(T) / 4; ++word)
      words[word] = __scoped_atomic_load_n((uint32_t*)pointer + word, Order, Scope);
    return words;
  }
}

template <int Order, int Scope, typename T, typename Value>
SPLICE_INLINE void store_strong(T* pointer, Value value) {
  if constexpr (__is_integral(T)) {
    __scoped_atomic_store_n(pointer, value, Order, Scope);
  } else {
    for (uint32_t word = 0; word < sizeof(T) / 4; ++word)
      __scoped_atomic_store_n((uint32_t*)pointer + word, value[word], Order, Scope);
  }
}

// atom and red. Each gives the old value.
#define SPLICE_DEFINE_ATOMIC(name, builtin)                                                        \
  template <int Order, int Scope, typename T, typename Value>                                      \
  SPLICE_INLINE Value atomic_##name(T* pointer, Value value) {                                     \
    [[clang::atomic(no_remote_memory, no_fine_grained_memory, ignore_denormal_mode)]] {            \
      return builtin(pointer, value, Order, Scope);                                                \
    }                                                                                              \
  }                                                                                                \
  static_assert(true)

SPLICE_DEFINE_ATOMIC(and, __scoped_atomic_fetch_and);
SPLICE_DEFINE_ATOMIC(or, __scoped_atomic_fetch_or);
SPLICE_DEFINE_ATOMIC(xor, __scoped_atomic_fetch_xor);
SPLICE_DEFINE_ATOMIC(add, __scoped_atomic_fetch_add);
SPLICE_DEFINE_ATOMIC(min, __scoped_atomic_fetch_min);
SPLICE_DEFINE_ATOMIC(max, __scoped_atomic_fetch_max);
SPLICE_DEFINE_ATOMIC(inc, __scoped_atomic_fetch_uinc);
SPLICE_DEFINE_ATOMIC(dec, __scoped_atomic_fetch_udec);
SPLICE_DEFINE_ATOMIC(exch, __scoped_atomic_exchange_n);

#undef SPLICE_DEFINE_ATOMIC

template <int Order, int Scope, typename T, typename Value>
SPLICE_INLINE Value atomic_cas(T* pointer, Value expected, Value desired) {
  constexpr bool acquires = Order == __ATOMIC_ACQUIRE || Order == __ATOMIC_ACQ_REL;
  __scoped_atomic_compare_exchange_n(pointer, &expected, desired, false, Order,
                                     acquires ? __ATOMIC_ACQUIRE : __ATOMIC_RELAXED, Scope);
  return expected;
}

// For the sums that no builtin has. `word` points to an integer of the value's size.
template <int Order, int Scope, typename Pointee, typename Update>
SPLICE_INLINE auto atomic_update(Pointee* word, Update update) {
  auto old = load_strong<__ATOMIC_RELAXED, Scope>(word);
  for (;;) {
    const auto found = atomic_cas<Order, Scope>(word, old, as<decltype(old)>(update(old)));
    if (found == old)
      return old;
    old = found;
  }
}

template <int Order, int Scope, typename Pointee>
SPLICE_INLINE f16x2 atomic_add_pair(Pointee* word, f16x2 value) {
  const auto sum = [&](uint32_t old) { return as<f16x2>(old) + value; };
  return as<f16x2>(atomic_update<Order, Scope>(word, sum));
}

// PTX's atomic sums keep subnormals, whatever `Mode` the kernel runs in.
template <int Mode, int Order, int Scope, typename Pointee, typename T>
SPLICE_INLINE T atomic_add_keeping(Pointee* word, T value) {
  const auto sum = [&](auto old) { return add_keeping_subnormals<Mode>(as<T>(old), value); };
  return as<T>(atomic_update<Order, Scope>(word, sum));
}

// st.bulk
SPLICE_INLINE void zero_shared(uint32_t address, uint32_t bytes) {
  for (uint32_t offset = 0; offset < bytes; offset += sizeof(uint64_t))
    store_shared<uint64_t>(address + offset, 0, 0);
}

// Calls the native function of a cut, through the wrapper that splice links in.
template <int Results, typename Function, typename... Words>
SPLICE_INLINE auto call_cut(Function function, Words... words) {
  const uint32_t arguments[] = {words..., 0};
  Array<uint32_t, Results + (Results == 0)> results;
  function(arguments, results.items);
  return results;
}

} // namespace splice::ptx
