// Substitutes for PTX instructions that a ZLUDA compiler refuses. ptx/zluda/helper-forms.ts says
// which instruction calls which, and in what order its operands come. Words that select a variant
// are constants at every call, so only that variant is left after inlining.
#include "conversions.h"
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

HELPER splice_mma_k8_f16(const Words<5>& in, Words<2>& out) {
  const auto [a0, a1, b0, c0, c1] = in;
  multiply_fragments<Tile>({a0, a1, 0, 0}, {b0, 0}, {c0, c1}, out);
}

HELPER splice_mma_k16_f16(const Words<8>& in, Words<2>& out) {
  const auto [a0, a1, a2, a3, b0, b1, c0, c1] = in;
  multiply_fragments<Tile>({a0, a1, a2, a3}, {b0, b1}, {c0, c1}, out);
}

HELPER splice_mma_k32_e4m3(const Words<8>& in, Words<2>& out) {
  const auto [a0, a1, a2, a3, b0, b1, c0, c1] = in;
  multiply_fragments<Fp8Tile>({a0, a1, a2, a3}, {b0, b1}, {c0, c1}, out);
}

HELPER splice_sust_raw(const Words<10>& in) {
  const auto [element_bytes, count, low, high, x, y, e0, e1, e2, e3] = in;
  const u32x4 data = element_bytes == 4
                         ? u32x4{e0, e1, e2, e3}
                         : u32x4{(e0 & 0xffff) | e1 << 16, (e2 & 0xffff) | e3 << 16, 0, 0};
  store_bytes(surface_of(low, high), x, y, data, element_bytes * count);
}

HELPER splice_sust_formatted(const Words<8>& in) {
  const auto [low, high, x, y, red, green, blue, alpha] = in;
  store_texel(surface_of(low, high), x, y, u32x4{red, green, blue, alpha});
}
