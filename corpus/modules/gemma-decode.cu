// The kernels of one decode step of a Gemma 4 decoder: bf16 weights, f32 activations, one token.
// The token and its position are read from device memory, so every step is the same list of
// launches. These have run neither on a GPU nor with a trained model's weights.
//
// Entries start with gemma_. rms(v) is v * rsqrt(mean(v^2) + epsilon), and gelu is its tanh form.
//
//   gemv            alpha * (W x)
//   geglu           gelu(gate x) * (up x), with the two rows interleaved
//   gelu_vec        gelu(W x) * v
//   embed           x = E[token] * scale; then h = rms(x) * wn, if wn is given
//   resnorm         x = (x + rms(r) * wr) * scale, or x * scale without r; then h likewise
//   ple_combine     for each layer, (rms(p * s) * w + E[token][layer] * t) / sqrt(2)
//   qkv_post        each head's norm, the rotation of q and k, and k and v into the cache
//                   unless it is shared
//   attention_256, attention_512   an online softmax of 8 heads over a split of 8 keys
//   combine         the splits, merged
//   argmax_blocks, argmax_final    the next token, appended to the output; ties take the lower
//   advance         the next position
//
// A matrix row has a multiple of 8 values, the residual stream at most 1536, and a head at most
// 512.
//
// In a sum, a lane adds its own terms with fma, a wave runs a butterfly over xor 32, 16, ... 1, and
// a block adds its four waves in order. A head's score takes 8 lanes. gemma-decode/lanes.cuh
// reaches that order with warps.
//
// The stages are `dot` and `gelu` in the matrix products, `squares` and `inverse_rms` in the norms,
// `angle` in qkv_post, `score` in attention, `softmax_sum` and `inverse_sum` in combine,
// `best_token` in the argmax, and `next_position` in advance.
#include "gemma-decode/attention.cuh"
#include "gemma-decode/norms.cuh"
#include "gemma-decode/rows.cuh"
#include "gemma-decode/sampling.cuh"
