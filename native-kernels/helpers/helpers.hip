// Substitutes for PTX instructions that a ZLUDA compiler refuses. ptx/zluda/helper-forms.ts says
// which instruction calls which, and in what order its operands come. Words that select a variant
// are constants at every call, so only that variant is left after inlining.
#include "conversions.h"
#include "f16-reference.h"
#include "matrices.h"
#include "surfaces.h"

using namespace splice;
using namespace splice::helpers;

template <int Length>
using Words = uint32_t[Length];

#define HELPER extern "C" __device__ void

HELPER splice_e4m3x2_from_f16x2(const Words<2>& in, Words<1>& out) {
  const auto [relu, pair] = in;
  out[0] = e4m3_pair(bit_cast<f16x2>(pair), relu);
}

HELPER splice_e4m3x2_from_f32(const Words<3>& in, Words<1>& out) {
  const auto [relu, high, low] = in;
  out[0] = e4m3_pair(round_to_odd(bit_cast<float>(low), bit_cast<float>(high)), relu);
}

HELPER splice_f16x2_from_e4m3x2(const Words<2>& in, Words<1>& out) {
  const auto [relu, codes] = in;
  out[0] =
      bit_cast<u32x4>(decode_e4m3(u32x4{relu ? without_negatives(codes) : codes, 0, 0, 0}).low).x;
}

HELPER splice_finite_f16_from_f32(const Words<1>& in, Words<1>& out) {
  out[0] = bit_cast<uint16_t>(finite_f16(bit_cast<float>(in[0])));
}

HELPER splice_ex2_f16(const Words<1>& in, Words<1>& out) {
  out[0] = bit_cast<uint16_t>(__builtin_elementwise_exp2(f16_from_bits(in[0])));
}

HELPER splice_ex2_f16x2(const Words<1>& in, Words<1>& out) {
  const f16x2 pair = bit_cast<f16x2>(in[0]);
  const f16x2 powers = {f16(__builtin_amdgcn_exp2f(pair.x)), f16(__builtin_amdgcn_exp2f(pair.y))};
  out[0] = bit_cast<uint32_t>(powers);
}

HELPER splice_lop3(const Words<4>& in, Words<1>& out) {
  const auto [a, b, c, truth_table] = in;
  out[0] = 0;
  #pragma unroll
  for (int row = 0; row < 8; ++row) {
    const uint32_t matches = (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    if ((truth_table >> row) & 1)
      out[0] |= matches;
  }
}

HELPER splice_movmatrix(const Words<1>& in, Words<1>& out) {
  out[0] = transpose_8x8(in[0]);
}

SPLICE_INLINE void multiply_halves(const Words<4>& a, const Words<2>& b, const Words<2>& c,
                                   Words<2>& d) {
  if (SPLICE_F16_REFERENCE)
    multiply_in_doubles(a, b, c, d);
  else
    multiply_fragments<Tile>(a, b, c, d);
}

HELPER splice_mma_k8_f16(const Words<5>& in, Words<2>& out) {
  const auto [a0, a1, b0, c0, c1] = in;
  multiply_halves({a0, a1, 0, 0}, {b0, 0}, {c0, c1}, out);
}

HELPER splice_mma_k16_f16(const Words<8>& in, Words<2>& out) {
  const auto [a0, a1, a2, a3, b0, b1, c0, c1] = in;
  multiply_halves({a0, a1, a2, a3}, {b0, b1}, {c0, c1}, out);
}

HELPER splice_mma_k32_e4m3(const Words<8>& in, Words<2>& out) {
  const auto [a0, a1, a2, a3, b0, b1, c0, c1] = in;
  multiply_fragments<Fp8Tile>({a0, a1, a2, a3}, {b0, b1}, {c0, c1}, out);
}

HELPER splice_wmma_f16(const Words<12>& in, Words<4>& out) {
  const auto [a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3] = in;
  if (!SPLICE_F16_REFERENCE)
    return multiply_whole_fragments<Tile>({a0, a1, a2, a3}, {b0, b1, b2, b3}, {c0, c1, c2, c3},
                                          out);
  Words<2> left, right;
  multiply_in_doubles({a0, a1, a2, a3}, {b0, b1}, {c0, c1}, left);
  multiply_in_doubles({a0, a1, a2, a3}, {b2, b3}, {c2, c3}, right);
  out[0] = left[0];
  out[1] = left[1];
  out[2] = right[0];
  out[3] = right[1];
}

SPLICE_INLINE uint64_t handle_of(uint32_t low, uint32_t high) {
  return uint64_t{high} << 32 | low;
}

HELPER splice_sust_raw(const Words<11>& in) {
  const auto [rule, element_bytes, count, low, high, x, y, e0, e1, e2, e3] = in;
  const uint32_t elements[] = {e0, e1, e2, e3};
  Bytes data = 0;
  #pragma unroll
  for (int index = 0; index < 4; ++index)
    data |= (elements[index] & low_bytes(element_bytes)) << (8 * element_bytes * index);
  sust_b(Outside(rule), handle_of(low, high), x, y, bit_cast<u32x4>(data), element_bytes * count);
}

HELPER splice_sust_formatted(const Words<9>& in) {
  const auto [rule, low, high, x, y, red, green, blue, alpha] = in;
  sust_p(Outside(rule), handle_of(low, high), x, y, u32x4{red, green, blue, alpha});
}

HELPER splice_suld(const Words<7>& in, Words<4>& out) {
  const auto [rule, element_bytes, count, low, high, x, y] = in;
  const u32x4 data = suld_b(Outside(rule), handle_of(low, high), x, y, element_bytes * count);
  #pragma unroll
  for (int index = 0; index < 4; ++index)
    out[index] = (bit_cast<Bytes>(data) >> (8 * element_bytes * index)) & low_bytes(element_bytes);
}

// In the order of TEXTURE_RESULTS and TEXTURE_READS in helper-forms.ts.
enum class TextureResult : uint32_t { words, halves, pairs };
enum class TextureRead : uint32_t { fetch, sample, level, red, green, blue, alpha };

SPLICE_INLINE u32x4 read_texture(TextureRead read, uint64_t handle, u32x4 place) {
  using enum TextureRead;
  const auto at = bit_cast<f32x4>(place);
  switch (read) {
  case fetch:
    return tex_fetch(handle, place.x, place.y);
  case sample:
    return tex_sample(handle, at.x, at.y);
  case level:
    return tex_sample_level(handle, at.x, at.y, at.z);
  case red:
    return tld4<0>(handle, at.x, at.y);
  case green:
    return tld4<1>(handle, at.x, at.y);
  case blue:
    return tld4<2>(handle, at.x, at.y);
  case alpha:
    return tld4<3>(handle, at.x, at.y);
  }
}

HELPER splice_tex(const Words<7>& in, Words<4>& out) {
  const auto [result, read, low, high, x, y, level] = in;
  u32x4 texel = read_texture(TextureRead(read), handle_of(low, high), u32x4{x, y, level, 0});
  const f16x4 halves = texel_as_halves(texel);
  if (TextureResult(result) == TextureResult::halves)
    texel = __builtin_convertvector(bit_cast<Vector<uint16_t, 4>>(halves), u32x4);
  if (TextureResult(result) == TextureResult::pairs)
    texel.lo = bit_cast<u32x2>(halves);
  #pragma unroll
  for (int index = 0; index < 4; ++index)
    out[index] = texel[index];
}
