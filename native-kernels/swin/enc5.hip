// All 61 matrix phases of Swin encoder 5, for one 8x8 window of tokens with 160 channels.
//
// In phases 1-12 each of the eight waves is one attention head. From phase 13 on, waves 0-3 each
// own 16 tokens, and waves 4-7 have retired.
//
// corpus/modules/swin-enc5.cu lists the phases. Here they are four loops: five k steps (1-10), four
// query tiles (11-12), eight heads (13-20) and twenty MLP branches (21-60). The body takes the
// original's two barriers, but the first after phase 10 instead of 12, so that a wave can park its
// queries where its output will go.
//
// Each PTX mma costs one WMMA, and eight vector instructions to widen C and round the result.
// Without the FP8 WMMA, the four waves of the MLP each decode a quarter of a branch's weights into
// LDS (shared-operands.h). That costs two barriers for each branch and 4 KiB of the body's own LDS.
#include "enc5-memory.h"
#include "row-math.h"
#include "splice_cut.h"

#include <splice/tap-tile.h>

using enc5::Parameters;

namespace enc5 {

// 16 tokens with all their channels.
using Channels = Array<Tile, channel_tiles>;
using PackedChannels = Array<Fp8Tile, channel_blocks>;
using ChannelOperands = Array<Fp8Operand, channel_blocks>;

// One head's 32 channels of the 96 keys. The queries are the first 64 keys.
struct Projections {
  Array<Fp8Tile, key_tiles> keys;
  // Transposed, so that keys are the k of phase 12: [block of 32 keys][tile of 16 channels].
  Array<Array<Fp8Tile, 2>, key_tiles / 2> values;
};

// Phases 1-10.
SPLICE_INLINE Projections project_keys(const HeadWeights& weights, SharedArray shared, int head) {
  Tile keys[key_tiles][2] = {};
  Tile values[key_tiles][2] = {};
  #pragma nounroll
  for (int block = 0; block < channel_blocks; ++block) {
    const Fp8Operand to_key[2] = {weights.query_key(block, 0), weights.query_key(block, 1)};
    const Fp8Operand to_value[2] = {weights.value(block, 0), weights.value(block, 1)};
    #pragma unroll
    for (int row = 0; row < key_tiles; ++row) {
      const Fp8Operand tokens = shared.staged_keys(row, block);
      #pragma unroll
      for (int column = 0; column < 2; ++column) {
        keys[row][column] = mma(tokens, to_key[column], keys[row][column]);
        tap_tile(phase(1 + 2 * block), head, row, column, keys[row][column]);
        values[row][column] = mma(to_value[column], tokens, values[row][column]);
        tap_transposed_tile(phase(2 + 2 * block), head, row, column, values[row][column]);
      }
    }
  }

  Projections packed;
  #pragma unroll
  for (int row = 0; row < key_tiles; ++row)
    packed.keys[row] = pack(keys[row][0], keys[row][1]);
  #pragma unroll
  for (int block = 0; block < key_tiles / 2; ++block) {
    packed.values[block][0] = pack(values[2 * block][0], values[2 * block + 1][0]);
    packed.values[block][1] = pack(values[2 * block][1], values[2 * block + 1][1]);
  }
  return packed;
}

// Phases 11 and 12. Leaves the head's output in its four tiles of LDS.
SPLICE_INLINE void attend(const Projections& projections, ScoreBias bias, SharedArray shared,
                          int head) {
  // A loop cannot index registers, so each query tile waits where its output will go.
  #pragma unroll
  for (int row = 0; row < query_tiles; ++row)
    shared.set_head_tile(head, row, projections.keys[row]);

  Array<Fp8Operand, key_tiles> keys;
  #pragma unroll
  for (int column = 0; column < key_tiles; ++column)
    keys[column] = operand(projections.keys[column]);

  #pragma nounroll
  for (int row = 0; row < query_tiles; ++row) {
    const Fp8Operand queries = shared.head_tile(head, row);
    Array<Tile, key_tiles> scores;
    #pragma unroll
    for (int column = 0; column < key_tiles; ++column) {
      scores[column] = mma(queries, keys[column], bias(row, column));
      tap_tile(phase(11), head, row, column, scores[column]);
    }

    const Array<Tile, key_tiles> shares = swin::softmax(scores);
    Tile output[2] = {};
    #pragma unroll
    for (int block = 0; block < key_tiles / 2; ++block) {
      const Fp8Operand share = operand(pack(shares[2 * block], shares[2 * block + 1]));
      output[0] = mma(share, operand(projections.values[block][0]), output[0]);
      output[1] = mma(share, operand(projections.values[block][1]), output[1]);
    }
    tap_tile(phase(12), head, row, 0, output[0]);
    tap_tile(phase(12), head, row, 1, output[1]);
    shared.set_head_tile(head, row, pack(output[0], output[1]));
  }
}

// One 16x160x32 phase: adds the product of 32 inputs to every channel. Here and below,
// `matrix(input block, output tile)` gives an operand.
template <typename Matrix>
SPLICE_INLINE void accumulate(int phase_number, int wave, const Fp8Operand& inputs, Matrix matrix,
                              Channels& channels) {
  #pragma unroll
  for (int column = 0; column < channel_tiles; ++column) {
    channels[column] = mma(inputs, matrix(0, column), channels[column]);
    tap_tile(phase(phase_number), wave, 0, column, channels[column]);
  }
}

// 16 columns of a phase that sums over all 160 channels.
template <typename Matrix>
SPLICE_INLINE Tile reduce(const ChannelOperands& channels, Matrix matrix, WeightVector bias,
                          int column) {
  Tile sum = bias[column];
  #pragma unroll
  for (int block = 0; block < channel_blocks; ++block)
    sum = mma(channels[block], matrix(block, column), sum);
  return sum;
}

// Phases 13-20: the heads' outputs, projected onto the raw input tokens.
SPLICE_INLINE Channels project_heads(Weights weights, const Parameters& parameters,
                                     SharedArray shared, int wave) {
  const Token token = lane_token(parameters, wave);
  Channels channels;
  #pragma unroll
  for (int block = 0; block < channel_blocks; ++block) {
    const Array<Tile, 2> input = unpack(load_input(parameters, token, block));
    channels[2 * block] = weights.projection_bias()[2 * block] + input[0];
    channels[2 * block + 1] = weights.projection_bias()[2 * block + 1] + input[1];
  }

  #pragma nounroll
  for (int head = 0; head < heads; ++head) {
    const Fp8Operand attended = shared.head_tile(head, wave);
    accumulate(13 + head, wave, attended, weights.head(head).projection, channels);
  }
  return channels;
}

SPLICE_INLINE ChannelOperands normalise(const Channels& channels, WeightVector gain) {
  const f16 scale = swin::inverse_norm(channels);
  const auto scaled = [&](int column) { return channels[column] * (scale * gain[column]); };
  ChannelOperands normalised;
  #pragma unroll
  for (int block = 0; block < channel_blocks; ++block)
    normalised[block] = operand(pack(scaled(2 * block), scaled(2 * block + 1)));
  return normalised;
}

// Phases 21-60: a 160-640-160 MLP in branches of 32 hidden channels, added to its own input.
SPLICE_INLINE PackedChannels apply_mlp(Weights weights, Channels channels, SharedArray shared,
                                       int wave) {
  const ChannelOperands normalised = normalise(channels, weights.mlp_gain());
  #pragma unroll
  for (int column = 0; column < channel_tiles; ++column)
    channels[column] += weights.mlp_bias()[column];

  #pragma nounroll
  for (int index = 0; index < mlp_branches; ++index) {
    const BranchWeights branch = weights.branch(index);
    const auto operands =
        swin::share_operands<query_tiles, BranchWeights::fragments>(branch, shared.start, wave);
    const auto up = [&](int block, int tile) { return operands(channel_blocks * tile + block); };
    const auto down = [&](int, int tile) { return operands(channel_tiles + tile); };

    Tile hidden[2];
    #pragma unroll
    for (int column = 0; column < 2; ++column) {
      hidden[column] = reduce(normalised, up, branch.up_bias(), column);
      tap_tile(phase(21 + 2 * index), wave, 0, column, hidden[column]);
      // Loading all of a branch's weights at its start would cost a wave of occupancy.
      if (column == 0)
        __builtin_amdgcn_sched_barrier(0);
    }
    const Fp8Tile activated = pack(swin::activate(hidden[0]), swin::activate(hidden[1]));
    accumulate(22 + 2 * index, wave, operand(activated), down, channels);
  }

  PackedChannels output;
  #pragma unroll
  for (int block = 0; block < channel_blocks; ++block)
    output[block] = pack(channels[2 * block], channels[2 * block + 1]);
  return output;
}

// Phase 61.
SPLICE_INLINE Tile filter_logits(Weights weights, const PackedChannels& output, int wave) {
  ChannelOperands channels;
  #pragma unroll
  for (int block = 0; block < channel_blocks; ++block)
    channels[block] = operand(output[block]);
  const Tile logits = reduce(channels, weights.filter(), weights.filter_bias(), 0);
  tap_tile(phase(61), wave, 0, 0, logits);
  return logits;
}

} // namespace enc5

// `shared` is the LDS offset of the kernel's array, which holds the 30 staged key fragments. Waves
// 0-3 store their tokens and return phase 61's accumulators in `logits`, as PTX lays them out.
extern "C" __device__ int d4r_swin_enc5(const uint8_t* weights, const Parameters* parameters,
                                        uint32_t shared, uint32_t (&logits)[4]) {
  using namespace enc5;
  const Weights layer = {global_pointer(weights)};
  const SharedArray array = {lds_pointer<uint8_t>(shared)};
  const int wave = uniform(thread_index().z);

  const HeadWeights head = layer.head(wave);
  const Projections projections = project_keys(head, array, wave);
  barrier(); // Every head has read the staged keys, which the heads' tiles now overwrite.
  attend(projections, head.score_bias, array, wave);
  barrier(); // Every head has written its output.
  if (wave >= query_tiles)
    return exit_code::retired;

  const Channels attended = project_heads(layer, *parameters, array, wave);
  const PackedChannels output = apply_mlp(layer, attended, array, wave);
  store_output(*parameters, lane_token(*parameters, wave), output);
  to_fragment(Fragment::a, filter_logits(layer, output, wave), logits);
  return exit_code::next;
}
