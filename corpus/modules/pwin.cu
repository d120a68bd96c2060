// An open stand-in for the eleven padded-window layers of an upscaler's U-Net: our own code, with
// the originals' entry names, 176-byte parameter block and weight layout, as countervolts/d4r
// published them. `npm run regenerate` makes pwin.ptx from this file.
//
// A block of (32, 1, 4) threads handles one 8x8 window of f16 tokens, mirrored at the field's
// edges, and a warp 16 of them. It normalises them, runs attention heads of width 32 over the
// window, and then an MLP four times as wide as the tokens. The entry is dltss_pwin_NAME_layer.
// Level L has the frame's extents divided by 2^L.
//
//   layer level heads attention      channels in             C    channels out     weight bytes
//   enc0  0     2     position-only  16, embedded            32   32, 64 merged    67,264
//   enc1  1     2     position-only  64                      64   64, 64 merged    148,608
//   enc2  2     2     learned        64                      64   64, 96 merged    165,056
//   enc3  3     4     learned        96                      96   96, 128 merged   378,624
//   enc4  4     4     learned        128                     128  128, 160 merged  625,024
//   dec5  5     8     learned        160                     160  160              805,376
//   dec4  4     4     learned        160 expanded, 128 skip  128  128              592,896
//   dec3  3     4     learned        128 expanded, 96 skip   96   96               379,136
//   dec2  2     2     learned        96 expanded, 64 skip    64   64               165,376
//   dec1  1     2     learned        64 expanded, 64 skip    64   64               148,992
//   dec0  0     2     position-only  64 expanded, 32 skip    32   40, by a head    69,472
//
// A merge makes one token of the level below from each 2x2 patch, and an expansion does the
// reverse. Position-only attention is a stored table, with no queries, keys or softmax.
//
// Every product is a chain of wmma.mma m16n16k16 with f16 accumulators, the one wmma that ZLUDA
// accepts. A layer numbers the phases that it has from 1, in the order below. T is a tile of 16
// tokens. The rows of expand and merge are the window's 16 patches.
//
//   phase    in layers  M x N x K          instance     accumulator starts from
//   embed    enc0       16 x 32 x 16       T            bias
//   expand   dec4-dec0  16 x 16 x inputs   column tile  bias
//   qkv      all        16 x 96 x C        4 head + T   zero; position-only has V's 32 alone
//   scores   learned    16 x 64 x 32       4 head + T   the head's table
//   mix      all        16 x 32 x 64       4 head + T   zero
//   project  all        16 x C x 32        4 head + T   bias (+ input in enc0, dec0), chained
//   up       all        16 x 32 x C        4 chunk + T  bias
//   down     all        16 x C x 32        4 chunk + T  residual + bias, then chained
//   merge    encoders   16 x 16 x 4C       column tile  bias
//   head     dec0       16 x 48 x 32       T            bias
//
// The layers use rcp, rsqrt and ex2 as .approx.ftz.f32, between f16 values. Over all 65,536 inputs,
// an H100's rounded results differ from the `sm_90` profile only for ex2 of 0x11c5, 0x9bf2 and
// 0xa86d, and no score leads to those. That is why the card and the emulator agree in every stage:
// in 70 million values for seeds 1 to 3 and both data sets, and in every tensor of the U-Net.

#include "pwin/attention.cuh"
#include "pwin/mlp.cuh"
#include "pwin/resample.cuh"

template <typename L>
DEVICE Rows<L::channels> readInput(const Parameters& parameters, SharedTokens<L>& shared) {
  if constexpr (L::input == Input::embed) {
    Rows<L::channels> sum = loadVector<L::channels>(parameters.weights + L::embeddingBias);
    multiplyByWeights(sum, loadTokens<L::inputChannels>(parameters, parameters.input),
                      parameters.weights + L::embedding);
    return map(sum, [](Half2 value) { return maximum(value, Half2{0}); });
  } else if constexpr (L::input == Input::expand) {
    return expandPatches<L>(parameters, shared) +
           loadTokens<L::channels>(parameters, parameters.skip);
  } else {
    return loadTokens<L::channels>(parameters, parameters.input);
  }
}

template <typename L>
DEVICE void writeOutput(const Parameters& parameters, SharedTokens<L>& shared,
                        const Rows<L::channels>& tokens) {
  if constexpr (L::output == Output::merge) {
    storeTokens<L::channels>(parameters, parameters.fullOutput, tokens);
    mergePatches<L>(parameters, shared, tokens);
  } else if constexpr (L::output == Output::head) {
    Rows<L::storedColumns> sum = loadVector<L::storedColumns>(parameters.weights + L::headBias);
    multiplyByWeights(sum, tokens, parameters.weights + L::head);
    storeTokens<L::outputChannels>(parameters, parameters.output, sum);
  } else {
    storeTokens<L::channels>(parameters, parameters.output, tokens);
  }
}

template <typename L>
DEVICE void runLayer(const Parameters& parameters) {
  __shared__ SharedHead head;
  __shared__ SharedTokens<L> tokens;
  const Rows<L::channels> input = readInput<L>(parameters, tokens);
  const Rows<L::channels> attended = attend<L>(head, parameters.weights, input);
  writeOutput<L>(parameters, tokens, applyMlp<L>(parameters.weights, attended));
}

#define LAYER(name, ...)                                                                           \
  extern "C" __global__ void __launch_bounds__(32 * kWarps)                                        \
      dltss_pwin_##name##_layer(const Parameters parameters) {                                     \
    runLayer<Layer<__VA_ARGS__>>(parameters);                                                      \
  }

// Heads, attention, the input and its channels, the core's channels, the output and its channels.
LAYER(enc0, 2, Attention::position, Input::embed, 16, 32, Output::merge, 64)
LAYER(enc1, 2, Attention::position, Input::plain, 64, 64, Output::merge, 64)
LAYER(enc2, 2, Attention::learned, Input::plain, 64, 64, Output::merge, 96)
LAYER(enc3, 4, Attention::learned, Input::plain, 96, 96, Output::merge, 128)
LAYER(enc4, 4, Attention::learned, Input::plain, 128, 128, Output::merge, 160)
LAYER(dec5, 8, Attention::learned, Input::plain, 160, 160, Output::plain, 160)
LAYER(dec4, 4, Attention::learned, Input::expand, 160, 128, Output::plain, 128)
LAYER(dec3, 4, Attention::learned, Input::expand, 128, 96, Output::plain, 96)
LAYER(dec2, 2, Attention::learned, Input::expand, 96, 64, Output::plain, 64)
LAYER(dec1, 2, Attention::learned, Input::expand, 64, 64, Output::plain, 64)
LAYER(dec0, 2, Attention::position, Input::expand, 64, 32, Output::head, 40)
