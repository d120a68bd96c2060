// Whole kernels for the conformance recordings. They use no CUDA header, so that clang builds
// them as well as nvcc. Each reads random words and fills up to four words per thread.
#ifdef __clang__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#include <__clang_cuda_builtin_vars.h>
#endif

#define KERNEL(name) extern "C" __global__ void name(const u32 *in, u32 *out)
#define OUT_OF_LINE __device__ __attribute__((noinline))

using u32 = unsigned;
using u64 = unsigned long long;

constexpr int kThreads = 128;

static __device__ u32 thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
static __device__ u32 mix(u32 state, u32 value) { return (state ^ value) * 0x01000193u + 7; }
static __device__ u32 shared_address(const void *pointer) {
  u64 address;
  asm("cvta.to.shared.u64 %0, %1;" : "=l"(address) : "l"(pointer));
  return address;
}

static __device__ u32 exchange(u32 value, int lane_mask) {
  asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(lane_mask));
  return value;
}

KERNEL(divergent_loops) {
  u32 value = in[thread()] % 97 + 1, state = 0;
  while (value != 1) {
    value = value % 2 ? 3 * value + 1 : value / 2;
    if (value % 7 == 0) continue;
    for (u32 inner = 0; inner < value % 3; inner++) state = mix(state, in[inner + value % 64]);
    if (state % 61 == 60) break;
  }
  out[4 * thread()] = state;
  out[4 * thread() + 1] = exchange(state, 5);
}

KERNEL(switch_and_early_exit) {
  __shared__ u32 words[kThreads];
  u32 value = in[thread()];
  switch (value % 9) {
    case 0: value >>= 3; break;
    case 1: value = mix(value, 1);
    case 2: value *= 5; break;
    case 3: value = in[value % 128]; break;
    case 4: value = ~value; break;
    case 5: value /= (value & 255) + 1; break;
    case 6: value = int(value) % 1000; break;
    default: value = 17;
  }
  words[threadIdx.x] = value;
  __syncthreads();
  if (value % 5 == 0) return;
  out[4 * thread()] = words[(threadIdx.x + 37) % kThreads];
}

struct Mixed {
  char small;
  short medium;
  u64 large;
  float numbers[3];
};

OUT_OF_LINE Mixed advance(Mixed mixed, int step) {
  mixed.small += step;
  mixed.medium ^= mixed.small;
  mixed.large = mixed.large * 6364136223846793005ull + mixed.medium;
  mixed.numbers[step % 3] += 0.3f;
  return mixed;
}

OUT_OF_LINE u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
OUT_OF_LINE u32 twice(u32 value) { return 2 * value; }
OUT_OF_LINE u32 squared(u32 value) { return value * value; }
__device__ u32 (*functions[])(u32) = {twice, squared, fibonacci};

KERNEL(calls) {
  const u32 value = in[thread()];
  Mixed mixed = {char(value), short(value >> 8), value, {1, 2, 3}};
  for (u32 step = 0; step < value % 5; step++) mixed = advance(mixed, step);
  out[4 * thread()] = mixed.large >> 20;
  out[4 * thread() + 1] = mixed.numbers[value % 3] * 1000;
  out[4 * thread() + 2] = fibonacci(value % 7);
  out[4 * thread() + 3] = functions[value % 3](value % 5);
}

OUT_OF_LINE void sort(u32 *words, int count) {
  for (int end = 1; end < count; end++) {
    const u32 word = words[end];
    int place = end;
    for (; place > 0 && words[place - 1] > word; place--) words[place] = words[place - 1];
    words[place] = word;
  }
}

// One function sorts local, shared and global memory through generic pointers.
KERNEL(local_arrays) {
  __shared__ u32 rows[kThreads][3];
  u32 own[9];
  for (int i = 0; i < 9; i++) own[i] = in[thread() + i] >> 16;
  sort(own, 9);
  u32 *row = thread() % 3 ? rows[threadIdx.x] : out + 4 * thread();
  for (int i = 0; i < 3; i++) row[i] = own[in[thread() + i] % 9];
  sort(row, 3);
  out[4 * thread() + 3] = mix(row[0], row[2]);
}

__constant__ short primes[] = {2, 3, 5, 7, 11, -13};
__device__ double scales[] = {0.1, -2.5e10, 3};
__device__ const char *greeting = "conformance";

KERNEL(module_variables) {
  const u32 value = in[thread()];
  out[4 * thread()] = primes[value % 6];
  out[4 * thread() + 1] = (long long)(scales[value % 3] * (value >> 12) / 7);
  out[4 * thread() + 2] = greeting[value % 11];
  out[4 * thread() + 3] = (u64(value) << 31) % (in[value % 64] | 1);
}

// Two warps produce and two consume, handing a buffer back and forth.
KERNEL(named_barriers) {
  __shared__ u32 buffer[64];
  u32 state = 0;
  for (int round = 0; round < 3; round++) {
    if (threadIdx.x < 64) {
      buffer[threadIdx.x] = in[thread() + round];
      asm volatile("bar.arrive 1, 128;" ::: "memory");
      asm volatile("bar.sync 2, 128;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 128;" ::: "memory");
      state = mix(state, buffer[(threadIdx.x + 9) % 64]);
      asm volatile("bar.arrive 2, 128;" ::: "memory");
    }
  }
  u32 count, any;
  asm volatile(
      "{ .reg .pred p, q; setp.ne.u32 p, %2, 0; bar.red.popc.u32 %0, 3, p;"
      "  bar.red.or.pred q, 3, !p; selp.u32 %1, 1, 0, q; }"
      : "=r"(count), "=r"(any)
      : "r"(state & 1));
  out[4 * thread()] = state;
  out[4 * thread() + 1] = count;
  out[4 * thread() + 2] = any;
}

KERNEL(async_copies) {
  extern __shared__ u32 stages[] __attribute__((aligned(16)));
  u32 *own = stages + 4 * threadIdx.x;
  const u32 *source = in + 4 * threadIdx.x;
  const u32 kept_bytes = in[thread()] % 5 * 4;
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.commit_group;"
               :: "r"(shared_address(own)), "l"(source) : "memory");
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2; cp.async.commit_group;"
               :: "r"(shared_address(own + 4 * kThreads)), "l"(source), "r"(kept_bytes) : "memory");
  asm volatile("cp.async.wait_group 1;" ::: "memory");
  __syncthreads();
  out[4 * thread()] = stages[in[thread()] % (4 * kThreads)];
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  out[4 * thread() + 1] = stages[4 * kThreads + in[thread()] % (4 * kThreads)];
}

// Each round's copies and stores become visible when the barrier's phase completes.
KERNEL(memory_barriers) {
  __shared__ u64 barrier;
  __shared__ u32 copied[3][kThreads], stored[3][kThreads];
  const u32 address = shared_address(&barrier);
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 128;" :: "r"(address) : "memory");
  __syncthreads();
  u32 state = 0;
  for (int round = 0; round < 3; round++) {
    stored[round][threadIdx.x] = mix(state, in[thread()]);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.mbarrier.arrive.shared.b64 [%2];"
                 :: "r"(shared_address(&copied[round][threadIdx.x])), "l"(in + thread() + round),
                    "r"(address) : "memory");
    u64 token;
    asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(token) : "r"(address) : "memory");
    for (u32 done = 0; !done;) {
      asm volatile("{ .reg .pred p; mbarrier.test_wait.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(done) : "r"(address), "l"(token) : "memory");
    }
    const u32 other = (threadIdx.x + 45) % kThreads;
    state = mix(copied[round][other], stored[round][other]);
  }
  out[4 * thread()] = state;
}

static __device__ u32 compare_and_swap(u32 *word, u32 expected, u32 value) {
  asm volatile("atom.cas.b32 %0, [%1], %0, %2;" : "+r"(expected) : "l"(word), "r"(value) : "memory");
  return expected;
}

static __device__ void add_atomically(u32 *word, u32 value) {
  asm volatile("red.add.u32 [%0], %1;" :: "l"(word), "r"(value) : "memory");
}

// The lanes of a warp take a lock in turn, which needs each to make progress on its own.
KERNEL(contended_atomics) {
  __shared__ u32 bins[16], lock, total;
  if (threadIdx.x < 16) bins[threadIdx.x] = 0;
  if (threadIdx.x == 0) lock = total = 0;
  __syncthreads();
  const u32 value = in[thread()];
  add_atomically(&bins[value % 16], 1);
  if (value % 8 == 0) {
    while (compare_and_swap(&lock, 0, 1) != 0) continue;
    add_atomically(&total, value);
    compare_and_swap(&lock, 1, 0);
  }
  __syncthreads();
  if (threadIdx.x < 16) add_atomically(&out[threadIdx.x], bins[threadIdx.x]);
  if (threadIdx.x == 0) add_atomically(&out[16], total);
}

// The halves of a warp meet at two different shuffle instructions.
KERNEL(shuffles_across_branches) {
  u32 value = in[thread()];
  if (value & 1) {
    value = mix(exchange(value, 1), in[value % 32]);
  } else {
    value = exchange(value + 1, 2) / 3;
  }
  for (int distance = 16; distance > 0; distance /= 2) value += exchange(value, distance) >> 1;
  out[4 * thread()] = value;
}
