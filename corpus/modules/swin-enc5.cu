// An open stand-in for the Swin encoder layer "enc5": our own code, with the original's entry name,
// 144-byte parameter block, memory layouts and order of mma, as countervolts/d4r published them.
// Line numbers, register numbers and the shared array's symbol differ from the original's.
//
// swin-enc5.ptx is what nvcc 13.0.88 makes of this file for sm_89. Never edit it: run `npm run
// regenerate`, and then move the recipe's `standInLines`.
//
// A block of (32, 1, 8) threads handles one 8x8 window of tokens with 160 e4m3 channels:
// 1. It normalises the window's 64 tokens and the 32 along its sides, mirrored at the image's
//    edges.
// 2. Eight attention heads of width 32 run over those 96 keys, one head a warp. Warps 4-7 then
//    exit.
// 3. Warps 0-3, with 16 tokens each, project the heads onto the residual, normalise again, run a
//    160-640-160 MLP in 20 branches, and store the output tokens.
// 4. A last product gives each token nine logits, which weight a 3x3 filter over an RGBA f16 image.
//
// All 1306 matrix instructions are mma.m16n8k32 with e4m3 operands and f16 accumulators. As in the
// original, the range from the first to the last holds two barriers, the exit of warps 4-7 and the
// stores of the output tokens.
//
//   phases      role                          M x N x K  mma  accumulator starts from
//   1, 3..9     queries and keys (shared)     96x32x32   24   zero, then chained
//   2, 4..10    values                        96x32x32   24   zero, then chained
//   11          scores                        64x96x32   48   a bias for each query and key
//   12          softmax times values ("PV")   64x32x96   48   zero
//   13-20       projection, head by head      16x160x32  20   input + bias, then chained
//   21, 23..59  MLP up                        16x32x160  20   the branch's bias
//   22, 24..60  MLP down                      16x160x32  20   phase 20 + bias, then chained
//   61          filter head                   16x16x160  10   bias

#include "swin-enc5/attention.cuh"
#include "swin-enc5/filter.cuh"
#include "swin-enc5/mlp.cuh"
#include "swin-enc5/tokens.cuh"

DEVICE void stageKeys(SharedMemory& shared, const uint8_t* weights, int tile,
                      const Rows<kChannels>& tokens) {
  const Rows<kChannels> normalised = normalise(tokens, weights + offset::attentionGain);
  UNROLL for (int block = 0; block < kBlocks; block++) {
    shared.keys[tile][block][laneIndex()] = pack(normalised, block);
  }
}

extern "C" __global__ void __launch_bounds__(32 * kHeads)
    cuda_dldn_engine_swin_enc5_kernel(const Parameters parameters) {
  __shared__ SharedMemory smem;
  const uint8_t* weights = parameters.weights;
  const int warp = warpIndex();

  // The raw tokens stay in registers through the attention, as the residual.
  Rows<kChannels> input{};
  if (warp < kQueryTiles) {
    input = loadQueryTile(parameters, warp);
    stageKeys(smem, weights, warp, input);
  }
  if (warp < kKeyTiles - kQueryTiles) {
    stageKeys(smem, weights, kQueryTiles + warp, loadBorderTile(parameters, warp));
  }
  __syncthreads();

  attend(smem, weights);

  // From here on a warp owns a tile of queries, not a head.
  if (warp >= kQueryTiles) return;

  const Rows<kChannels> residual = projectHeads(smem, weights, input);
  FragmentA output[kBlocks];
  packAll(output, applyMlp(weights, residual));
  storeTokens(parameters, output);

  shareLogits(smem, predictLogits(weights, output));
  filterImage(parameters, smem);
}
