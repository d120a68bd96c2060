// Phase 61 and the tail: nine logits a token weight a 3x3 filter over the source image.
#pragma once

#include "tokens.cuh"

constexpr int kTaps = 9;

/** Phase 61. */
DEVICE Rows<16> predictLogits(const uint8_t* weights, const FragmentA (&tokens)[kBlocks]) {
  FragmentB head[kBlocks][2];
  UNROLL for (int step = 0; step < kBlocks; step++) {
    loadStep(head[step], weights + offset::filter + kTileBytes * step);
  }
  Rows<16> logits = loadVector<16>(weights + offset::filterBias);
  multiplyDeep(logits, tokens, head);
  return logits;
}

/** Leaves columns 0..11 in shared memory, where one thread can read a whole token's. */
DEVICE void shareLogits(SharedMemory& shared, const Rows<16>& logits) {
  __syncthreads();
  UNROLL for (int r = 0; r < 2; r++) {
    Half2* row = shared.logits[16 * warpIndex() + 8 * r + laneGroup()];
    row[placeInGroup()] = logits.tile[0].pair[r];
    if (placeInGroup() < 2) row[4 + placeInGroup()] = logits.tile[1].pair[r];
  }
  __syncthreads();
}

DEVICE void tapWeights(Half (&weights)[kTaps], const Half2* logitPairs) {
  constexpr float log2e = 0x1.715476p0f;
  Half logits[kTaps];
  UNROLL for (int i = 0; i < kTaps; i++) {
    logits[i] = i % 2 == 0 ? lowHalf(logitPairs[i / 2]) : highHalf(logitPairs[i / 2]);
  }
  Half largest = logits[0];
  UNROLL for (int i = 1; i < kTaps; i++) largest = maximum(largest, logits[i]);

  float e[kTaps];
  UNROLL for (int i = 0; i < kTaps; i++) e[i] = approximateExp2(widen(logits[i] - largest) * log2e);
  const float sum = ((((e[0] + e[1]) + (e[2] + e[3])) + (e[4] + e[5])) + (e[6] + e[7])) + e[8];
  const Half scale = narrow(approximateDivide(1.0f, sum));
  UNROLL for (int i = 0; i < kTaps; i++) weights[i] = narrow(e[i]) * scale;
}

DEVICE Half weightedSum(const Half (&taps)[kTaps], const Half (&weights)[kTaps]) {
  Half even{0};
  Half odd{0};
  UNROLL for (int i = 0; i < kTaps - 1; i += 2) {
    even = fused(taps[i], weights[i], even);
    odd = fused(taps[i + 1], weights[i + 1], odd);
  }
  return fused(taps[kTaps - 1], weights[kTaps - 1], even + odd);
}

/** Each thread of the first two warps filters the texel of one token. */
DEVICE void filterImage(const Parameters& parameters, const SharedMemory& shared) {
  const int index = 32 * warpIndex() + laneIndex();
  const Point token = windowToken(parameters, index % kWindow, index / kWindow);
  if (index >= kWindow * kWindow || !isInside(parameters, token)) return;

  Half weights[kTaps];
  tapWeights(weights, shared.logits[index]);

  Half red[kTaps], green[kTaps], blue[kTaps];
  UNROLL for (int i = 0; i < kTaps; i++) {
    const Point tap = mirrored(parameters, {token.x + i % 3 - 1, token.y + i / 3 - 1});
    const float4 texel = tex2D<float4>(parameters.sourceImage, tap.x + 0.5f, tap.y + 0.5f);
    red[i] = narrow(texel.x);
    green[i] = narrow(texel.y);
    blue[i] = narrow(texel.z);
  }
  const ushort4 filtered = {weightedSum(red, weights).bits, weightedSum(green, weights).bits,
                            weightedSum(blue, weights).bits, 0};
  surf2Dwrite(filtered, parameters.filteredImage, token.x * sizeof(ushort4), token.y,
              cudaBoundaryModeZero);
}
