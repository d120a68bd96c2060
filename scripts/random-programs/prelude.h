// What a random program needs to mean one thing on the host and on a Radeon. Each operation that C
// leaves undefined or open (division, shifts, NaN payloads, the sign of a zero minimum) is guarded.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef _Float16 f16;
typedef float f32;
typedef double f64;

#define VECTOR(T, N) typedef T T##x##N __attribute__((ext_vector_type(N)));
VECTOR(u8, 4) VECTOR(i8, 4) VECTOR(u16, 2) VECTOR(i16, 2) VECTOR(u16, 4) VECTOR(u32, 4)
VECTOR(u32, 8) VECTOR(u64, 2) VECTOR(f16, 2) VECTOR(f16, 4) VECTOR(f32, 4) VECTOR(f64, 2)

// The generator defines THREADS, INPUTS, SLOTS, CELLS and COUNTERS.
typedef struct {
  u64 u64s[INPUTS];
  i64 i64s[INPUTS];
  f64 f64s[INPUTS];
  u32 u32s[INPUTS];
  i32 i32s[INPUTS];
  f32 f32s[INPUTS];
  u16 u16s[INPUTS];
  i16 i16s[INPUTS];
  f16 f16s[INPUTS];
  u8 u8s[INPUTS];
  i8 i8s[INPUTS];
} Inputs;

#define EACH_TYPE(X) X(u8) X(i8) X(u16) X(i16) X(u32) X(i32) X(u64) X(i64) X(f16) X(f32) X(f64)
#define MEMBER(T) T T##v;
typedef union { EACH_TYPE(MEMBER) } Slot;

typedef struct {
  u32 u32s[COUNTERS];
  i32 i32s[COUNTERS];
  u64 u64s[COUNTERS];
  i64 i64s[COUNTERS];
} Counters;

typedef struct {
  Slot slots[THREADS][SLOTS];
  Counters counters;
} Outputs;

#define CELL_ARRAY(T) T T##s[THREADS * CELLS];
typedef struct {
  EACH_TYPE(CELL_ARRAY)
  Counters counters;
} Shared;

#ifdef __AMDGCN__
#define GLOBAL __attribute__((address_space(1)))
#define BARRIER()                                        \
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
  __builtin_amdgcn_s_barrier();                          \
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")
#define PROGRAM(name)                                                                  \
  static __attribute__((address_space(3), loader_uninitialized)) Shared name##_shared; \
  __attribute__((amdgpu_kernel, visibility("protected"))) void name(                   \
      const GLOBAL Inputs *restrict in, GLOBAL Outputs *restrict out) {                \
    Shared *shared = (Shared *)&name##_shared;                                         \
    u32 thread = __builtin_amdgcn_workitem_id_x();                                     \
    clear(shared, thread);                                                             \
    BARRIER();                                                                         \
    name##_produce(in, out, shared, thread);                                           \
    BARRIER();                                                                         \
    name##_consume(in, out, shared, thread);                                           \
  }
#define fma_f16 __builtin_elementwise_fma
#else
#define GLOBAL
#define PROGRAM(name)                                                                          \
  void name(const Inputs *in, Outputs *out) {                                                  \
    Shared shared;                                                                             \
    for (u32 thread = 0; thread < THREADS; thread++) clear(&shared, thread);                   \
    for (u32 thread = 0; thread < THREADS; thread++) name##_produce(in, out, &shared, thread); \
    for (u32 thread = 0; thread < THREADS; thread++) name##_consume(in, out, &shared, thread); \
  }
// Hosts without f16 arithmetic would round through f32 first.
#define fma_f16(a, b, c) ((f16)__builtin_fma(a, b, c))
#endif
#define fma_f32 __builtin_elementwise_fma
#define fma_f64 __builtin_elementwise_fma

#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline))

// On gfx11, LLVM 22 can lose a uniform 16-bit value that becomes the high half of a vector. Passing
// it through a vector register keeps that from happening.
#ifdef __AMDGCN__
#define IN_VECTOR_REGISTER(word) __asm__("" : "+v"(word))
#else
#define IN_VECTOR_REGISTER(word)
#endif
#define ELEMENT(T)                                   \
  INLINE T element_##T(T a) {                        \
    if (sizeof a > 2) return a;                      \
    union { T value; u32 word; } both = {.word = 0}; \
    both.value = a;                                  \
    IN_VECTOR_REGISTER(both.word);                   \
    return both.value;                               \
  }
EACH_TYPE(ELEMENT)

// At -O0 on gfx11, LLVM 22 loses half of each word of a __builtin_bswap64.
#define byte_swap16 __builtin_bswap16
#define byte_swap32 __builtin_bswap32
INLINE u64 byte_swap64(u64 a) { return (u64)byte_swap32(a) << 32 | byte_swap32(a >> 32); }

INLINE void clear(Shared *shared, u32 thread) {
  if (thread >= COUNTERS) return;
  shared->counters.u32s[thread] = thread;
  shared->counters.i32s[thread] = -thread;
  shared->counters.u64s[thread] = thread;
  shared->counters.i64s[thread] = -(i64)thread;
}

#define INTEGER_HELPERS(T, LEAST)                                                      \
  INLINE int divides_##T(T a, T b) { return b != 0 && !(a == (LEAST) && b == (T)-1); } \
  INLINE T div_##T(T a, T b) { return divides_##T(a, b) ? (T)(a / b) : a; }            \
  INLINE T rem_##T(T a, T b) { return divides_##T(a, b) ? (T)(a % b) : b; }            \
  INLINE T settled_##T(T a) { return a; }                                              \
  INLINE T overflows_##T(T a, T b, int operation) {                                    \
    T result;                                                                          \
    if (operation == 0) return __builtin_add_overflow(a, b, &result) ? b : result;     \
    if (operation == 1) return __builtin_sub_overflow(a, b, &result) ? b : result;     \
    return __builtin_mul_overflow(a, b, &result) ? b : result;                         \
  }
INTEGER_HELPERS(u8, 0) INTEGER_HELPERS(u16, 0) INTEGER_HELPERS(u32, 0) INTEGER_HELPERS(u64, 0)
INTEGER_HELPERS(i8, -128) INTEGER_HELPERS(i16, -32768) INTEGER_HELPERS(i32, -2147483647 - 1)
INTEGER_HELPERS(i64, -9223372036854775807 - 1)

// `settled` replaces a NaN, whose bits differ by machine. `within` makes a cast to an integer safe.
#define FLOAT_HELPERS(T, BITS, SUFFIX)                                                \
  INLINE T settled_##T(T a) { return a != a ? (T)-77.25 : a; }                        \
  INLINE T within_##T(T a, T least, T most) { return a > least && a < most ? a : 1; } \
  INLINE BITS bits_##T(T a) { return __builtin_bit_cast(BITS, settled_##T(a)); }      \
  INLINE T from_bits_##T(BITS a) { return settled_##T(__builtin_bit_cast(T, a)); }    \
  INLINE T ldexp_##T(T a, i32 b) { return __builtin_ldexp##SUFFIX(a, b); }            \
  INLINE T frexp_##T(T a) {                                                           \
    int exponent;                                                                     \
    T mantissa = __builtin_frexp##SUFFIX(a, &exponent);                               \
    return __builtin_isfinite(a) ? mantissa + (T)(exponent & 3) : a;                  \
  }
FLOAT_HELPERS(f16, u16, f16) FLOAT_HELPERS(f32, u32, f) FLOAT_HELPERS(f64, u64, )
