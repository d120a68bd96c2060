"""A CuPy program: two of CuPy's own kernels, and a matrix product of ours. Prints a checksum."""

import zlib

import cupy
import numpy

TILE_PRODUCT = r"""
extern "C" __global__ void tile_product(const unsigned* a, const unsigned* b, int4* product) {
  int thread = blockIdx.x * 32 + threadIdx.x;
  a += 4 * thread;
  b += 2 * thread;
  int4 sum = {0, 0, 0, 0};
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sum.x), "+r"(sum.y), "+r"(sum.z), "+r"(sum.w)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  product[thread] = sum;
}
"""

random = numpy.random.default_rng(1)
a, b = (cupy.asarray(random.integers(-128, 128, 2048, dtype=numpy.int8)) for _ in range(2))
product = cupy.zeros(512, dtype=cupy.int32)
cupy.RawKernel(TILE_PRODUCT, "tile_product")((4,), (32,), (a, b, product))
result = cupy.maximum(product + product, 0)
print(f"checksum {zlib.crc32(result.get().tobytes()):08x}")
