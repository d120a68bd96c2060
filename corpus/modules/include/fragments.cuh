// The register fragments of mma.m16n8k32 with e4m3 operands and f16 accumulators.
//
// Lane 4g + t holds rows g and g + 8. Position p of a 32-deep step carries channel
// 2 * (p >> 2) + (p & 1) + 16 * ((p >> 1) & 1), so results become operands with no lane exchange.
#pragma once

#include "half.cuh"

#define UNROLL _Pragma("unroll")

/** 16x32 e4m3. Word o has row g + 8 * (o & 1), from position 16 * (o >> 1) + 4t. */
struct alignas(16) FragmentA {
  uint32_t word[4];
};

/** 32x8 e4m3. Word o has column g, from position 16 * o + 4t. */
struct FragmentB {
  uint32_t word[2];
};

/** 16x8 f16, as C or D. Pair r has row g + 8r, columns 2t and 2t + 1. */
struct Tile {
  Half2 pair[2];
};

/** Sixteen rows of f16 values, as tiles side by side. */
template <int Columns>
struct Rows {
  static constexpr int tileCount = Columns / 8;
  Tile tile[tileCount];
};

DEVICE int laneIndex() { return threadIdx.x; }
DEVICE int laneGroup() { return threadIdx.x >> 2; }
DEVICE int placeInGroup() { return threadIdx.x & 3; }

/** sum += a * b. The memory clobber keeps loads out of a run, so that a phase stays one run. */
DEVICE void mma(Tile& sum, const FragmentA& a, const FragmentB& b) {
  const Tile c = sum;
  asm volatile(
      "mma.sync.aligned.m16n8k32.row.col.f16.e4m3.e4m3.f16 {%0, %1},\n"
      "\t\t{%2, %3, %4, %5},\n"
      "\t\t{%6, %7},\n"
      "\t\t{%8, %9};"
      : "=r"(sum.pair[0].bits), "=r"(sum.pair[1].bits)
      : "r"(a.word[0]), "r"(a.word[1]), "r"(a.word[2]), "r"(a.word[3]), "r"(b.word[0]),
        "r"(b.word[1]), "r"(c.pair[0].bits), "r"(c.pair[1].bits)
      : "memory");
}

/** One 32-deep step across all columns. */
template <int Columns>
DEVICE void multiplyStep(Rows<Columns>& sum, const FragmentA& a, const FragmentB* b) {
  UNROLL for (int n = 0; n < sum.tileCount; n++) mma(sum.tile[n], a, b[n]);
}

/** Several steps. Each group of 16 columns takes all of them before the next group starts. */
template <int Columns, int Steps>
DEVICE void multiplyDeep(Rows<Columns>& sum, const FragmentA (&a)[Steps],
                         const FragmentB (&b)[Steps][Columns / 8]) {
  UNROLL for (int n = 0; n < sum.tileCount; n += 2) {
    UNROLL for (int step = 0; step < Steps; step++) {
      mma(sum.tile[n], a[step], b[step][n]);
      mma(sum.tile[n + 1], a[step], b[step][n + 1]);
    }
  }
}

/** Four values as e4m3 bytes, `low` first. */
DEVICE uint32_t quantise(Half2 low, Half2 high) {
  uint32_t word;
  asm volatile(
      "{ .reg .b16 low, high;\n"
      "\tcvt.rn.satfinite.e4m3x2.f16x2 low, %1;\n"
      "\tcvt.rn.satfinite.e4m3x2.f16x2 high, %2;\n"
      "\tmov.b32 %0, {low, high}; }"
      : "=r"(word)
      : "r"(low.bits), "r"(high.bits));
  return word;
}

DEVICE Half2 dequantise(uint16_t twoBytes) {
  Half2 pair;
  asm volatile("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair.bits) : "h"(twoBytes));
  return pair;
}

/** Columns 32 * block onwards, quantised, as an A operand. */
template <int Columns>
DEVICE FragmentA pack(const Rows<Columns>& rows, int block) {
  FragmentA a;
  UNROLL for (int o = 0; o < 4; o++) {
    const int n = 4 * block + (o >> 1);
    a.word[o] = quantise(rows.tile[n].pair[o & 1], rows.tile[n + 2].pair[o & 1]);
  }
  return a;
}

template <int Columns>
DEVICE void packAll(FragmentA (&packed)[Columns / 32], const Rows<Columns>& rows) {
  UNROLL for (int block = 0; block < Columns / 32; block++) packed[block] = pack(rows, block);
}

/** The inverse of `pack`, which is exact. */
template <int Columns>
DEVICE void unpack(Rows<Columns>& rows, int block, const FragmentA& a) {
  UNROLL for (int o = 0; o < 4; o++) {
    const int n = 4 * block + (o >> 1);
    rows.tile[n].pair[o & 1] = dequantise(static_cast<uint16_t>(a.word[o]));
    rows.tile[n + 2].pair[o & 1] = dequantise(static_cast<uint16_t>(a.word[o] >> 16));
  }
}

/** Transposes the 8x8 block that the warp holds in one register. */
DEVICE Half2 transpose(Half2 block) {
  Half2 d;
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(d.bits) : "r"(block.bits));
  return d;
}
