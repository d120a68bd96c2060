// An open stand-in for the Swin encoder layer "enc5": our own code, with the original's entry name,
// parameter block and 61 phases. docs/swin-enc5.md describes the layer.
// `npm run regenerate` makes swin-enc5.ptx from this file.
//
// A block of (32, 1, 8) threads handles one 8x8 window of tokens with 160 channels.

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
