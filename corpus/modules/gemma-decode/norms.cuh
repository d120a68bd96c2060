// The kernels around an RMS norm. A block works on one vector.
#pragma once

#include "lanes.cuh"

constexpr int LAYER_INPUTS = 256;

/** Calls `visit(index, side)` for the thread's share of a vector: lane n has n, n + 256 and so on. */
template <typename Visit>
DEVICE void forOwnValues(int count, Visit visit) {
#pragma unroll
  for (int side = 0; side < SIDES; ++side) {
#pragma unroll 1
    for (int index = blockLane(side); index < count; index += BLOCK_LANES) visit(index, side);
  }
}

template <typename ValueAt>
DEVICE float inverseRmsOf(int count, float epsilon, ValueAt valueAt) {
  float sums[SIDES] = {};
  forOwnValues(count, [&](int index, int side) {
    const float value = valueAt(index);
    sums[side] = fmaf(value, value, sums[side]);
  });
  return inverseRms(sums, count, epsilon);
}

/** A thread reads back only the values of x that it wrote itself. */
DEVICE void writeNormalised(const float* x, const Bf16* norm, float* h, int count, float epsilon) {
  if (!norm) return;
  const float inverse = inverseRmsOf(count, epsilon, [&](int i) { return x[i]; });
  forOwnValues(count, [&](int i, int) { h[i] = x[i] * inverse * toFloat(norm[i]); });
}

KERNEL gemma_embed(const Bf16* table, const int* token, float* x, const Bf16* norm, float* h,
                   int count, float scale, float epsilon) {
  const Bf16* row = table + size_t(*token) * count;
  forOwnValues(count, [&](int i, int) { x[i] = toFloat(row[i]) * scale; });
  writeNormalised(x, norm, h, count, epsilon);
}

KERNEL gemma_resnorm(const float* update, const Bf16* updateNorm, float* x, const Bf16* norm,
                     float* h, int count, float scale, float epsilon) {
  if (update) {
    const float inverse = inverseRmsOf(count, epsilon, [&](int i) { return update[i]; });
    forOwnValues(count, [&](int i, int) {
      x[i] = (x[i] + update[i] * inverse * toFloat(updateNorm[i])) * scale;
    });
  } else {
    forOwnValues(count, [&](int i, int) { x[i] *= scale; });
  }
  writeNormalised(x, norm, h, count, epsilon);
}

/** A block for each layer. */
KERNEL gemma_ple_combine(const float* projected, const Bf16* norm, const Bf16* table,
                         const int* token, float* out, int layers, float projectedScale,
                         float tokenScale, float epsilon) {
  const int first = blockIdx.x * LAYER_INPUTS;
  const Bf16* row = table + size_t(*token) * layers * LAYER_INPUTS + first;
  const auto scaled = [&](int i) { return projected[first + i] * projectedScale; };
  const float inverse = inverseRmsOf(LAYER_INPUTS, epsilon, scaled);
  forOwnValues(LAYER_INPUTS, [&](int i, int) {
    const float context = scaled(i) * inverse * toFloat(norm[i]);
    out[first + i] = (context + toFloat(row[i]) * tokenScale) * 0.70710678f;
  });
}

/**
 * Blocks 0 to 7 take the query heads, 8 the key and 9 the value. A layer that shares a cache
 * launches eight. Heads have at most 512 values, and start `headStride` apart in `projected`.
 */
KERNEL gemma_qkv_post(const float* projected, const Bf16* queryNorm, const Bf16* keyNorm,
                      const int* position, float* queries, float* keys, float* values, int headSize,
                      int headStride, int rotatedPairs, float theta, float epsilon) {
  const int head = blockIdx.x;
  const float* source = projected + head * headStride;
  const float inverse = inverseRmsOf(headSize, epsilon, [&](int i) { return source[i]; });
  const size_t cacheRow = size_t(*position) * headSize;
  if (head > QUERY_HEADS) {
    forOwnValues(headSize, [&](int i, int) { values[cacheRow + i] = source[i] * inverse; });
    return;
  }

  const Bf16* norm = head == QUERY_HEADS ? keyNorm : queryNorm;
  float* out = head == QUERY_HEADS ? keys + cacheRow : queries + head * headSize;
  const int pairs = headSize / 2;
  const auto rotate = [&](int i) {
    const float a = source[i] * inverse * toFloat(norm[i]);
    const float b = source[i + pairs] * inverse * toFloat(norm[i + pairs]);
    if (i >= rotatedPairs) {
      out[i] = a;
      out[i + pairs] = b;
      return;
    }
    const float radians = __fdividef(*position, approximate::pow(theta, float(i) / pairs));
    NAME_F32(angle, radians);
    const float cosine = approximate::cos(radians);
    const float sine = approximate::sin(radians);
    out[i] = a * cosine - b * sine;
    out[i + pairs] = b * cosine + a * sine;
  };
  // A head has at most one pair for each lane.
#pragma unroll
  for (int side = 0; side < SIDES; ++side) {
    if (blockLane(side) < pairs) rotate(blockLane(side));
  }
}
