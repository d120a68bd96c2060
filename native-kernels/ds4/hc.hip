// Mixing between residual streams, in place of corpus/modules/ds4-hc.cu. That file has the formulas
// and the launch shapes.
#include "mixing.h"
#include <splice/half.h>
#include <splice/override.h>
#include <splice/wave.h>

namespace ds4 {

constexpr uint32_t threads = 256, split_threads = 64;

// Values by token, then by stream.
struct Streams {
  float* out;
  const float* residual;
};

// The strides count floats from one token to the next.
struct StridedMixing {
  const float* post;
  const float* matrix;
  uint32_t post_stride, matrix_stride;
};

// The two kinds of block that expand takes.
template <typename T>
struct Single {
  const T* values;

  SPLICE_INLINE float at(size_t index) const {
    return values[index];
  }
};

template <typename T>
struct Added {
  const float* values;
  const T* addends;

  SPLICE_INLINE float at(size_t index) const {
    return values[index] + float(addends[index]);
  }
};

// Value `d` of one token, in arrays with one or several streams for each token.
struct Position {
  size_t token;
  uint32_t d, width;

  SPLICE_INLINE bool exists() const {
    return d < width;
  }
  SPLICE_INLINE size_t index() const {
    return token * width + d;
  }
  SPLICE_INLINE size_t index(uint32_t stream, uint32_t count) const {
    return (token * count + stream) * width + d;
  }
};

SPLICE_INLINE Position position_in_grid(uint32_t width) {
  return {block_index().y, block_index().x * threads + thread_index().x, width};
}

SPLICE_KERNEL(split_threads) hc_split(Split split, uint32_t tokens) {
  const uint32_t token = block_index().x * split_threads + thread_index().x;
  if (token < tokens)
    split.out[token] = split_token<split_threads>(split, token);
}

// Adds each stream's value times `weight(stream)`, in the order of the streams.
template <typename Weight>
SPLICE_INLINE float add_streams(float sum, const float* residual, Position at, uint32_t count,
                                Weight weight) {
  for (uint32_t stream = 0; stream < count; ++stream)
    sum += residual[at.index(stream, count)] * weight(stream);
  return sum;
}

SPLICE_KERNEL(threads)
hc_weighted_sum(float* out, const float* residual, const float* pre, uint32_t width, uint32_t count,
                uint32_t pre_stride) {
  const Position at = position_in_grid(width);
  if (!at.exists())
    return;
  const float* weights = pre + at.token * pre_stride;
  const float sum = add_streams(0, residual, at, count, [&](uint32_t h) { return weights[h]; });
  tap_visit<threads>(stage::weighted(), 0, sum);
  out[at.index()] = sum;
}

template <typename Block>
SPLICE_INLINE void expand(Block block, Streams streams, StridedMixing mixing, uint32_t width,
                          uint32_t count) {
  const Position at = position_in_grid(width);
  if (!at.exists())
    return;
  const uint32_t to = block_index().z;
  const float* column = mixing.matrix + at.token * mixing.matrix_stride + to;
  const float scaled = block.at(at.index()) * mixing.post[at.token * mixing.post_stride + to];
  const float sum = add_streams(scaled, streams.residual, at, count,
                                [&](uint32_t from) { return column[from * count]; });
  tap_visit<threads>(stage::expanded(), 0, sum);
  streams.out[at.index(to, count)] = sum;
}

template <typename Block>
SPLICE_INLINE void expand_four(Block block, Streams streams, const Mixing* mixings,
                               uint32_t width) {
  const Position at = position_in_grid(width);
  if (!at.exists())
    return;
  const Mixing& mixing = mixings[at.token];
  PerStream sums = block.at(at.index()) * mixing.post;
  #pragma unroll
  for (uint32_t from = 0; from < stream_count; ++from)
    sums += mixing.matrix.rows[from] * streams.residual[at.index(from, stream_count)];
  tap_row<threads>(stage::expanded(), 0, sums);
  #pragma unroll
  for (uint32_t to = 0; to < stream_count; ++to)
    streams.out[at.index(to, stream_count)] = sums[to];
}

#define EXPAND_KERNELS(kind, Block)                                                                \
  SPLICE_KERNEL(threads)                                                                           \
  hc_expand_##kind(Block block, Streams streams, StridedMixing mixing, uint32_t width,             \
                   uint32_t count) {                                                               \
    expand(block, streams, mixing, width, count);                                                  \
  }                                                                                                \
  SPLICE_KERNEL(threads)                                                                           \
  hc_expand4_##kind(Block block, Streams streams, const Mixing* mixings, uint32_t width) {         \
    expand_four(block, streams, mixings, width);                                                   \
  }

EXPAND_KERNELS(f32, Single<float>)
EXPAND_KERNELS(f16, Single<f16>)
EXPAND_KERNELS(f32_f32, Added<float>)
EXPAND_KERNELS(f32_f16, Added<f16>)

// Where a thread starts when its block has a token to itself.
SPLICE_INLINE Position position_in_block(uint32_t width) {
  return {block_index().x, thread_index().x, width};
}

// Returns the sum of the squares that this thread wrote.
SPLICE_INLINE float split_and_sum(const Split& split, Streams streams, uint32_t width) {
  __shared__ PerStream shared_pre;
  if (thread_index().x == 0) {
    const Mixing mixing = split_token<threads>(split, block_index().x);
    split.out[block_index().x] = mixing;
    shared_pre = mixing.pre;
  }
  barrier();

  const PerStream pre = shared_pre;
  float squares = 0;
  for (Position at = position_in_block(width); at.exists(); at.d += threads) {
    const float sum =
        add_streams(0, streams.residual, at, stream_count, [&](uint32_t h) { return pre[h]; });
    tap_visit<threads>(stage::weighted(), at.d / threads, sum);
    streams.out[at.index()] = sum;
    squares += sum * sum;
  }
  return squares;
}

// The original's tree, with one barrier in place of nine. Every wave does its first three levels,
// which add whole waves, from LDS. The other five stay within a wave, and are a butterfly.
SPLICE_INLINE float tree_sum(float own) {
  __shared__ float partial[threads];
  tap_visit<threads>(stage::own_squares(), 0, own);
  partial[thread_index().x] = own;
  barrier();
  f32x8 of_waves;
  #pragma unroll
  for (uint32_t wave = 0; wave < threads / 32; ++wave)
    of_waves[wave] = partial[32 * wave + lane_index()];
  const auto four = of_waves.lo + of_waves.hi;
  const auto two = four.lo + four.hi;

  // The original keeps a level's sums in its first threads.
  uint32_t level = 0;
  const auto add = [&](float lower, float upper) {
    const float sum = lower + upper;
    if (thread_index().x < (32u >> level))
      tap_visit<threads>(stage::folded_squares(), level, sum);
    ++level;
    return sum;
  };
  return butterfly<32>(add(two.x, two.y), add);
}

SPLICE_KERNEL(threads) hc_fused(Split split, Streams streams, uint32_t width) {
  split_and_sum(split, streams, width);
}

SPLICE_KERNEL(threads)
hc_fused_norm(Split split, Streams streams, uint32_t width, float norm_epsilon, float* normed,
              const float* weights) {
  const float squares = tree_sum(split_and_sum(split, streams, width));
  tap_visit<threads>(stage::square_sum(), 0, squares);
  const float scale = ptx::rsqrt_approx_ftz(squares / float(width) + norm_epsilon);
  tap_visit<threads>(stage::inverse_rms(), 0, scale);
  for (Position at = position_in_block(width); at.exists(); at.d += threads)
    normed[at.index()] = streams.out[at.index()] * scale * weights[at.d];
}

} // namespace ds4
