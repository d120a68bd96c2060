// The stand-ins of ds4-hc: mixing between residual streams, in f32. A token has four streams of
// `width` values, and 24 mixing values: pre[4], post[4] and matrix[4][4].
//
// - hc_split computes the mixing values. Its grid is tokens / 64, in blocks of 64 threads. It
//   multiplies each logit by the scale of its group and adds its own bias. `pre` is then the
//   sigmoid plus epsilon, and `post` twice the sigmoid. Each row of the matrix becomes its softmax
//   plus epsilon, and each column is divided by its sum. Each further Sinkhorn iteration divides
//   the rows by their sums, and then the columns. Those sums start from epsilon.
// - hc_weighted_sum gives out[d] = the sum over h of residual[h][d] * pre[h]. Its grid is (width /
//   256, tokens).
// - hc_expand_KIND gives out[to][d] = block[d] * post[to] + the sum over `from` of matrix[from][to]
//   * residual[from][d], for any count of streams and any strides between tokens. Its grid is
//   (width / 256, tokens, streams). KIND is the block's type: f32, f16, or a sum of two arrays,
//   f32_f32 or f32_f16.
// - hc_expand4_KIND does the same for four streams in one thread, on a grid of (width / 256,
//   tokens).
// - hc_fused runs the split on thread 0, a barrier and the weighted sum, with a block for each
//   token.
// - hc_fused_norm then also gives out[d] * rsqrt(mean(out^2) + epsilon) * weights[d].
//
// All but hc_split have blocks of 256 threads, and the grids' quotients round up. Unless a kernel
// says otherwise, x counts the values of a stream and the block's y is the token.
//
// Sums run from the lowest index up, except for the norm's tree, and no product is fused with a
// sum. Divisions are correctly rounded. The sigmoid, the exponential and the norm use ex2, rcp and
// rsqrt in their .approx.ftz forms.
//
// The stages are `gate`, `softmax` and `balanced` in the split, `weighted` in the weighted sum,
// `expanded` in an expand, and `own_squares`, `folded_squares`, `square_sum` and `inverse_rms` in
// the norm.
#include "include/approximate.cuh"
#include "include/half.cuh"
#include "include/named.cuh"

constexpr int STREAMS = 4;
constexpr int THREADS = 256, SPLIT_THREADS = 64;

/** One token's mixing values. */
struct Mixing {
  float pre[STREAMS];
  float post[STREAMS];
  float matrix[STREAMS][STREAMS];
};

struct Split {
  Mixing* out;
  const Mixing* logits;
  /** For pre, post and the matrix. */
  const float* scales;
  const Mixing* bias;
  uint32_t iterations;
  float epsilon;
};

/** Divides each row, or each column, by its sum. */
template <bool Columns>
DEVICE void normalise(float (&matrix)[STREAMS][STREAMS], float epsilon) {
  for (int line = 0; line < STREAMS; line++) {
    const auto element = [&](int i) -> float& {
      return Columns ? matrix[i][line] : matrix[line][i];
    };
    float sum = epsilon;
    for (int i = 0; i < STREAMS; i++) sum += element(i);
    for (int i = 0; i < STREAMS; i++) element(i) /= sum;
  }
}

DEVICE void softmax(float (&row)[STREAMS], float epsilon) {
  const float largest = fmaxf(fmaxf(row[0], row[1]), fmaxf(row[2], row[3]));
  for (float& value : row) value = approximate::exp(value - largest);
  const float sum = row[0] + row[1] + row[2] + row[3];
  for (float& value : row) {
    value = value / sum + epsilon;
    NAME_F32(softmax, value);
  }
}

DEVICE Mixing splitToken(const Split& split, uint32_t token) {
  const Mixing& logits = split.logits[token];
  const Mixing& bias = *split.bias;
  Mixing mixing;
  for (int h = 0; h < STREAMS; h++) {
    const float logit = logits.pre[h] * split.scales[0] + bias.pre[h];
    mixing.pre[h] = approximate::sigmoid(logit) + split.epsilon;
    NAME_F32(gate, mixing.pre[h]);
  }
  for (int h = 0; h < STREAMS; h++) {
    mixing.post[h] = 2 * approximate::sigmoid(logits.post[h] * split.scales[1] + bias.post[h]);
    NAME_F32(gate, mixing.post[h]);
  }
  for (int row = 0; row < STREAMS; row++) {
    for (int i = 0; i < STREAMS; i++)
      mixing.matrix[row][i] = logits.matrix[row][i] * split.scales[2] + bias.matrix[row][i];
    softmax(mixing.matrix[row], split.epsilon);
  }

  normalise<true>(mixing.matrix, split.epsilon);
#pragma unroll 1
  for (uint32_t iteration = 1; iteration < split.iterations; iteration++) {
    normalise<false>(mixing.matrix, split.epsilon);
    normalise<true>(mixing.matrix, split.epsilon);
  }
  for (const auto& row : mixing.matrix) {
    for (const float value : row) NAME_F32(balanced, value);
  }
  return mixing;
}

DEVICE uint32_t valueIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }

/** A thread takes a token. */
extern "C" __global__ void __launch_bounds__(SPLIT_THREADS) hc_split(Split split, uint32_t tokens) {
  const uint32_t token = valueIndex();
  if (token < tokens) split.out[token] = splitToken(split, token);
}

/** `values` leads to one value of the token's first stream. */
DEVICE float weightedSum(const float* values, const float* weights, uint32_t streams,
                         uint32_t width) {
  float sum = 0;
  for (uint32_t h = 0; h < streams; h++) sum += values[size_t(h) * width] * weights[h];
  NAME_F32(weighted, sum);
  return sum;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    hc_weighted_sum(float* out, const float* residual, const float* pre, uint32_t width,
                    uint32_t streams, uint32_t preStride) {
  const size_t token = blockIdx.y, d = valueIndex();
  if (d >= width) return;
  const float* values = residual + token * streams * width + d;
  out[token * width + d] = weightedSum(values, pre + token * preStride, streams, width);
}

/** The kinds of block that expand takes: one array, or the sum of two. */
DEVICE float widen(float value) { return value; }

template <typename T>
struct Single {
  const T* values;
  DEVICE float operator[](size_t index) const { return widen(values[index]); }
};

template <typename T>
struct Added {
  const float* values;
  const T* addends;
  DEVICE float operator[](size_t index) const { return values[index] + widen(addends[index]); }
};

struct Streams {
  float* out;
  const float* residual;
};

/** The strides count floats from one token to the next. */
struct StridedMixing {
  const float* post;
  const float* matrix;
  uint32_t postStride, matrixStride;
};

/** The block's z is the stream to write. */
template <typename Block>
DEVICE void expand(Block block, Streams streams, StridedMixing mixing, uint32_t width,
                   uint32_t count) {
  const size_t token = blockIdx.y, to = blockIdx.z, d = valueIndex();
  if (d >= width) return;
  const float* matrix = mixing.matrix + token * mixing.matrixStride;
  float sum = block[token * width + d] * mixing.post[token * mixing.postStride + to];
  for (uint32_t from = 0; from < count; from++)
    sum += matrix[count * from + to] * streams.residual[(token * count + from) * width + d];
  NAME_F32(expanded, sum);
  streams.out[(token * count + to) * width + d] = sum;
}

/** A thread writes its value of all four streams. */
template <typename Block>
DEVICE void expandFour(Block block, Streams streams, const Mixing* mixings, uint32_t width) {
  const size_t token = blockIdx.y, d = valueIndex();
  if (d >= width) return;
  const Mixing mixing = mixings[token];
  const float value = block[token * width + d];
  float residual[STREAMS];
  for (int from = 0; from < STREAMS; from++)
    residual[from] = streams.residual[(token * STREAMS + from) * width + d];
  for (int to = 0; to < STREAMS; to++) {
    float sum = value * mixing.post[to];
    for (int from = 0; from < STREAMS; from++) sum += mixing.matrix[from][to] * residual[from];
    NAME_F32(expanded, sum);
    streams.out[(token * STREAMS + to) * width + d] = sum;
  }
}

#define EXPAND_KERNELS(kind, Block)                                                                \
  extern "C" __global__ void __launch_bounds__(THREADS) hc_expand_##kind(                          \
      Block block, Streams streams, StridedMixing mixing, uint32_t width, uint32_t count) {        \
    expand(block, streams, mixing, width, count);                                                  \
  }                                                                                                \
  extern "C" __global__ void __launch_bounds__(THREADS)                                            \
      hc_expand4_##kind(Block block, Streams streams, const Mixing* mixings, uint32_t width) {     \
    expandFour(block, streams, mixings, width);                                                    \
  }

EXPAND_KERNELS(f32, Single<float>)
EXPAND_KERNELS(f16, Single<Half>)
EXPAND_KERNELS(f32_f32, Added<float>)
EXPAND_KERNELS(f32_f16, Added<Half>)

/** The block's x is the token. Returns the sum of the squares that this thread wrote. */
DEVICE float splitAndSum(const Split& split, Streams streams, uint32_t width) {
  __shared__ float pre[STREAMS];
  const size_t token = blockIdx.x;
  if (threadIdx.x == 0) {
    const Mixing mixing = splitToken(split, token);
    split.out[token] = mixing;
    for (int h = 0; h < STREAMS; h++) pre[h] = mixing.pre[h];
  }
  __syncthreads();

  float squares = 0;
#pragma unroll 1
  for (uint32_t d = threadIdx.x; d < width; d += THREADS) {
    const float* values = streams.residual + token * STREAMS * width + d;
    const float sum = weightedSum(values, pre, STREAMS, width);
    streams.out[token * width + d] = sum;
    squares += sum * sum;
  }
  return squares;
}

/**
 * Adds the upper half of the threads' values to the lower half until one is left. The total alone
 * often rounds to the same in another order, so the leaves and the last six levels are stages too.
 */
DEVICE float treeSum(float own) {
  __shared__ float partial[THREADS];
  NAME_F32(own_squares, own);
  partial[threadIdx.x] = own;
  __syncthreads();
  for (uint32_t half = THREADS / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) {
      partial[threadIdx.x] += partial[threadIdx.x + half];
      if (half <= 32) NAME_F32(folded_squares, partial[threadIdx.x]);
    }
    __syncthreads();
  }
  return partial[0];
}

extern "C" __global__ void __launch_bounds__(THREADS)
    hc_fused(Split split, Streams streams, uint32_t width) {
  splitAndSum(split, streams, width);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    hc_fused_norm(Split split, Streams streams, uint32_t width, float normEpsilon, float* normed,
                  const float* weights) {
  const float squares = treeSum(splitAndSum(split, streams, width));
  NAME_F32(square_sum, squares);
  const float scale = approximate::rsqrt(squares / width + normEpsilon);
  NAME_F32(inverse_rms, scale);
  const size_t first = size_t(blockIdx.x) * width;
#pragma unroll 1
  for (uint32_t d = threadIdx.x; d < width; d += THREADS)
    normed[first + d] = streams.out[first + d] * scale * weights[d];
}
