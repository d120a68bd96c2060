// Attention of one token. The keys are shared out in splits of eight, which are merged afterwards.
#pragma once

#include <math_constants.h>

#include "lanes.cuh"

constexpr int SPLIT_KEYS = 8;
constexpr int HEAD_LANES = 8;

/** A window of 0 holds every key. */
DEVICE int firstKey(int position, int window) {
  return window == 0 ? 0 : max(0, position + 1 - window);
}

DEVICE float4 rescaleAndAdd(float4 sum, float rescale, float weight, float4 value) {
  return {fmaf(weight, value.x, sum.x * rescale), fmaf(weight, value.y, sum.y * rescale),
          fmaf(weight, value.z, sum.z * rescale), fmaf(weight, value.w, sum.w * rescale)};
}

/** A warp takes a split: heads 0 to 3, then 4 to 7. A head's lanes take turns at four values. */
template <int HEAD_SIZE>
DEVICE void attend(const float4* queries, const float4* keys, const float4* values, int position,
                   float2* statistics, float4* partials, int window) {
  constexpr int HEAD_QUADS = HEAD_SIZE / 4;
  constexpr int LANE_QUADS = HEAD_QUADS / HEAD_LANES;
  const int split = blockIdx.x * WARPS + warpIndex();
  const int first = firstKey(position, window) + split * SPLIT_KEYS;
  if (first > position) return;
  const int last = min(first + SPLIT_KEYS - 1, position);
  const int part = laneIndex() % HEAD_LANES;

#pragma unroll 1
  for (int side = 0; side < SIDES; ++side) {
    const int head = waveLane(side) / HEAD_LANES;
    float largest = -CUDART_INF_F;
    float total = 0;
    float4 sums[LANE_QUADS] = {};
    // A split is never empty, and a test at the top would be a branch that no input can take.
    int key = first;
#pragma unroll 1
    do {
      const size_t row = size_t(key) * HEAD_QUADS + part;
      float product = 0;
#pragma unroll
      for (int i = 0; i < LANE_QUADS; ++i) {
        const float4 q = queries[head * HEAD_QUADS + part + i * HEAD_LANES];
        const float4 k = keys[row + i * HEAD_LANES];
        product = fmaf(q.w, k.w, fmaf(q.z, k.z, fmaf(q.y, k.y, fmaf(q.x, k.x, product))));
      }
      product = shuffleSum(product, HEAD_LANES / 2);
      NAME_F32(score, product);

      const float before = largest;
      largest = fmaxf(largest, product);
      const float rescale = approximate::exp(before - largest);
      const float weight = approximate::exp(product - largest);
      total = fmaf(total, rescale, weight);
#pragma unroll
      for (int i = 0; i < LANE_QUADS; ++i)
        sums[i] = rescaleAndAdd(sums[i], rescale, weight, values[row + i * HEAD_LANES]);
    } while (++key <= last);

    const int slot = split * QUERY_HEADS + head;
    if (part == 0) statistics[slot] = {largest, total};
#pragma unroll
    for (int i = 0; i < LANE_QUADS; ++i)
      partials[slot * HEAD_QUADS + part + i * HEAD_LANES] = sums[i];
  }
}

#define ATTENTION_KERNEL(HEAD_SIZE)                                                         \
  KERNEL gemma_attention_##HEAD_SIZE(const float4* queries, const float4* keys,             \
                                     const float4* values, const int* position,             \
                                     float2* statistics, float4* partials, int window) {    \
    attend<HEAD_SIZE>(queries, keys, values, *position, statistics, partials, window);      \
  }

ATTENTION_KERNEL(256)
ATTENTION_KERNEL(512)

/** A block for each head. It adds the splits in order. */
KERNEL gemma_combine(const float2* statistics, const float* partials, const int* position,
                     float* out, int window, int headSize) {
  const int head = blockIdx.x;
  const int splits = (*position - firstKey(*position, window)) / SPLIT_KEYS + 1;
  const int endSlot = splits * QUERY_HEADS;
  // The token always sees its own key, so there is at least one split.
  const auto forSlots = [&](auto visit) {
    int slot = head;
#pragma unroll 1
    do visit(slot);
    while ((slot += QUERY_HEADS) < endSlot);
  };

  float largest = -CUDART_INF_F;
  forSlots([&](int slot) { largest = fmaxf(largest, statistics[slot].x); });

  const auto weightedSum = [&](auto termAt) {
    float sum = 0;
    forSlots([&](int slot) {
      sum = fmaf(termAt(slot), approximate::exp(statistics[slot].x - largest), sum);
    });
    return sum;
  };
  const float total = weightedSum([&](int slot) { return statistics[slot].y; });
  NAME_F32(softmax_sum, total);
  const float inverse = approximate::rcp(total);
  NAME_F32(inverse_sum, inverse);

#pragma unroll 1
  for (int i = threadIdx.x; i < headSize; i += THREADS) {
    const float sum = weightedSum([&](int slot) { return partials[slot * headSize + i]; });
    out[head * headSize + i] = sum * inverse;
  }
}
