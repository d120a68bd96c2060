// The kernel that docs/tutorial.md ports: y = relu(x * w1 + bias) * w2, on 16x16 f16 tiles.
// Each warp takes one tile of x. All matrices are stored as mma fragments, 16 bytes for each lane.
#include <cstdint>

// Two 16x8 results side by side, which is also the layout of a 16x16 A operand.
struct alignas(16) Fragment {
  uint32_t word[4];
};

// Volatile, like the mma, so that all loads stay ahead of the first one.
__device__ Fragment load(const Fragment* address) {
  Fragment loaded;
  asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(loaded.word[0]), "=r"(loaded.word[1]), "=r"(loaded.word[2]),
                 "=r"(loaded.word[3])
               : "l"(__cvta_generic_to_global(address)));
  return loaded;
}

__device__ Fragment multiplyAdd(Fragment a, Fragment b, Fragment c) {
  Fragment d;
  for (int first = 0; first < 4; first += 2) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1},\n"
                 "\t\t{%2, %3, %4, %5}, {%6, %7}, {%8, %9};"
                 : "=r"(d.word[first]), "=r"(d.word[first + 1])
                 : "r"(a.word[0]), "r"(a.word[1]), "r"(a.word[2]), "r"(a.word[3]),
                   "r"(b.word[first]), "r"(b.word[first + 1]), "r"(c.word[first]),
                   "r"(c.word[first + 1]));
  }
  return d;
}

__device__ Fragment relu(Fragment tile) {
  for (uint32_t& pair : tile.word) asm("max.f16x2 %0, %0, %1;" : "+r"(pair) : "r"(0));
  return tile;
}

extern "C" __global__ void two_layers(const Fragment* x, const Fragment* w1, const Fragment* bias,
                                      const Fragment* w2, Fragment* y) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned lane = threadIdx.x % 32;
  const Fragment input = load(x + thread);
  const Fragment first = load(w1 + lane);
  const Fragment seed = load(bias + lane);
  const Fragment second = load(w2 + lane);
  const Fragment hidden = relu(multiplyAdd(input, first, seed));
  y[thread] = multiplyAdd(hidden, second, Fragment{});
}
