// The stand-in of wmma-gemm: wmma_gemm(a, b, c, m, n, k) gives C = A B in f16, with f16
// accumulators.
//
//   A is m x k, with element (row, column) at row * k + column
//   B is k x n, with it at column * k + row
//   C is m x n, with it at column * m + row
//
// m and n are free, and k is a positive multiple of 32. A and B are 16-byte aligned, and each is
// smaller than 4 GiB when rounded up to whole blocks.
//
// Block (x, y) computes 128 rows from 128 x and 64 columns from 64 y. Its four warps take a quarter
// each. cp.async fetches one slice of 32 k ahead, and the loop has a phase for each 16 k of a
// slice.
#include "include/device.cuh"

constexpr int BLOCK_ROWS = 128, BLOCK_COLUMNS = 64, BLOCK_DEPTH = 32;
constexpr int WARP_ROWS = 64, WARP_COLUMNS = 32;
constexpr int THREADS = 128;

/** The shape of one mma. */
constexpr int MMA_ROWS = 16, MMA_COLUMNS = 8, MMA_DEPTH = 16;
constexpr int ROW_TILES = WARP_ROWS / MMA_ROWS, COLUMN_TILES = WARP_COLUMNS / MMA_COLUMNS;

/** What one cp.async moves, and one row of an ldmatrix. */
constexpr int CHUNK = 8;

using HalfBits = uint16_t;

/** 32 k of a row of A or a column of B. The padding spreads neighbours over the banks. */
struct alignas(16) Line {
  HalfBits k[BLOCK_DEPTH + CHUNK];
};

struct Slice {
  Line a[BLOCK_ROWS];
  Line b[BLOCK_COLUMNS];
};

/** Word r has row g + 8r, columns 2t and 2t + 1, in lane 4g + t. */
using Sums = uint32_t[ROW_TILES][COLUMN_TILES][2];

DEVICE uint32_t sharedAddress(const void* pointer) { return __cvta_generic_to_shared(pointer); }

/** Starts to copy 32 k of the lines from `first` on. Lines that the matrix lacks become zeros. */
template <int Lines>
DEVICE void startCopy(Line (&lines)[Lines], const HalfBits* matrix, uint32_t first,
                      uint32_t lineCount, uint32_t depth) {
  constexpr int chunksInLine = BLOCK_DEPTH / CHUNK;
#pragma unroll
  for (int pass = 0; pass < Lines * chunksInLine / THREADS; pass++) {
    const uint32_t chunk = pass * THREADS + threadIdx.x;
    const uint32_t line = chunk / chunksInLine, k = chunk % chunksInLine * CHUNK;
    const bool exists = first + line < lineCount;
    const HalfBits* source = exists ? matrix + size_t(first + line) * depth + k : matrix;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                     sharedAddress(&lines[line].k[k])),
                 "l"(__cvta_generic_to_global(source)), "r"(exists ? 16 : 0)
                 : "memory");
  }
}

/** Four 8x8 matrices. Lanes 8i to 8i + 7 name the rows of matrix i. */
DEVICE void loadMatrices(uint32_t (&words)[4], const HalfBits* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(sharedAddress(row))
               : "memory");
}

DEVICE void mma(uint32_t (&sum)[2], const uint32_t (&a)[4], const uint32_t* b) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1},\n"
               "\t\t{%2, %3, %4, %5}, {%6, %7}, {%0, %1};"
               : "+r"(sum[0]), "+r"(sum[1])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

/** One phase: 16 k of the warp's quarter. */
DEVICE void multiply(Sums& sums, const Line* rows, const Line* columns, int k) {
  const uint32_t lane = threadIdx.x % 32;
  uint32_t a[ROW_TILES][4], b[COLUMN_TILES / 2][4];
#pragma unroll
  for (int tile = 0; tile < ROW_TILES; tile++)
    loadMatrices(a[tile], &rows[16 * tile + lane % 16].k[k + lane / 16 * CHUNK]);
#pragma unroll
  for (int pair = 0; pair < COLUMN_TILES / 2; pair++)
    loadMatrices(b[pair], &columns[16 * pair + lane / 16 * 8 + lane % 8].k[k + (lane & CHUNK)]);
#pragma unroll
  for (int row = 0; row < ROW_TILES; row++) {
#pragma unroll
    for (int column = 0; column < COLUMN_TILES; column++)
      mma(sums[row][column], a[row], &b[column / 2][column % 2 * 2]);
  }
}

DEVICE void store(HalfBits* c, const Sums& sums, uint32_t top, uint32_t left, uint32_t m,
                  uint32_t n) {
  const uint32_t g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
#pragma unroll
  for (int tile = 0; tile < ROW_TILES * COLUMN_TILES; tile++) {
    const int rowTile = tile / COLUMN_TILES, columnTile = tile % COLUMN_TILES;
#pragma unroll
    for (int element = 0; element < 4; element++) {
      const uint32_t row = top + MMA_ROWS * rowTile + g + element / 2 * 8;
      const uint32_t column = left + MMA_COLUMNS * columnTile + 2 * t + element % 2;
      const uint32_t pair = sums[rowTile][columnTile][element / 2];
      if (row < m && column < n) c[size_t(column) * m + row] = pair >> element % 2 * 16;
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    wmma_gemm(const HalfBits* a, const HalfBits* b, HalfBits* c, uint32_t m, uint32_t n,
              uint32_t k) {
  __shared__ Slice slices[2];
  const uint32_t top = blockIdx.x * BLOCK_ROWS, left = blockIdx.y * BLOCK_COLUMNS;
  const uint32_t warp = threadIdx.x / 32;
  const uint32_t warpTop = warp / 2 * WARP_ROWS, warpLeft = warp % 2 * WARP_COLUMNS;
  const uint32_t sliceCount = k / BLOCK_DEPTH;

  const auto startSlice = [&](uint32_t index) {
    startCopy(slices[index % 2].a, a + index * BLOCK_DEPTH, top, m, k);
    startCopy(slices[index % 2].b, b + index * BLOCK_DEPTH, left, n, k);
    asm volatile("cp.async.commit_group;" ::: "memory");
  };

  Sums sums = {};
  startSlice(0);
#pragma unroll 1
  for (uint32_t index = 0; index < sliceCount; index++) {
    asm volatile("cp.async.wait_group 0;" ::: "memory");
    __syncthreads();
    if (index + 1 < sliceCount) startSlice(index + 1);
    const Slice& slice = slices[index % 2];
    multiply(sums, slice.a + warpTop, slice.b + warpLeft, 0);
    multiply(sums, slice.a + warpTop, slice.b + warpLeft, MMA_DEPTH);
  }
  store(c, sums, top + warpTop, left + warpLeft, m, n);
}
