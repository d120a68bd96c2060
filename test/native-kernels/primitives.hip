// One kernel for each primitive of the header library. A block is one wave, and works on one
// 512-byte fragment of each buffer.
#include <splice/fragment.h>
#include <splice/mma.h>
#include <swin/row-math.h>

using namespace splice;

using Registers = uint32_t[4];

#define KERNEL(name) extern "C" __global__ void name(uint8_t* a, uint8_t* b, uint8_t* c, uint8_t* d)

SPLICE_INLINE SPLICE_GLOBAL uint8_t* block_part(uint8_t* buffer) {
  return global_pointer(buffer) + fragment_bytes * block_index().x;
}

template <typename T>
SPLICE_INLINE T& lane_part(uint8_t* buffer) {
  return *reinterpret_cast<T*>(buffer + fragment_bytes * block_index().x + 16 * lane_index());
}

template <typename T>
SPLICE_INLINE void step_in_registers(uint8_t* a, uint8_t* b, uint8_t* c, uint8_t* d) {
  const T left = from_fragment<T>(Fragment::a, lane_part<Registers>(a));
  const T right = from_fragment<T>(Fragment::b, lane_part<Registers>(b));
  const Tile seed = from_fragment<Tile>(Fragment::a, lane_part<Registers>(c));
  to_fragment(Fragment::a, mma(operand(left), operand(right), seed), lane_part<Registers>(d));
}

// A comes through LDS, B and C come from global memory, and D leaves through LDS.
template <typename T>
SPLICE_INLINE void step_in_memory(uint8_t* a, uint8_t* b, uint8_t* c, uint8_t* d) {
  __shared__ u32x4 staged[32];
  const auto fragment = (LdsBytes)staged;
  staged[lane_index()] = lane_part<u32x4>(a);
  wave_barrier();
  const T left = load_fragment<T>(Fragment::a, fragment);
  const T right = load_fragment<T>(Fragment::b, block_part(b));
  const Tile seed = load_fragment<Tile>(Fragment::a, block_part(c));
  store_fragment(Fragment::a, fragment, mma(operand(left), operand(right), seed));
  wave_barrier();
  lane_part<u32x4>(d) = staged[lane_index()];
}

KERNEL(f16_step_in_registers) {
  step_in_registers<Tile>(a, b, c, d);
}

KERNEL(f16_step_in_memory) {
  step_in_memory<Tile>(a, b, c, d);
}

KERNEL(e4m3_step_in_registers) {
  step_in_registers<Fp8Tile>(a, b, c, d);
}

KERNEL(e4m3_step_in_memory) {
  step_in_memory<Fp8Tile>(a, b, c, d);
}

KERNEL(encode) {
  lane_part<Fp8Tile>(d) = pack(lane_part<Tile>(a), lane_part<Tile>(b));
}

KERNEL(decode) {
  const Array<Tile, 2> values = unpack(lane_part<Fp8Tile>(a));
  lane_part<Tile>(c) = values[0];
  lane_part<Tile>(d) = values[1];
}

KERNEL(approximate) {
  const Tile values = lane_part<Tile>(a);
  for (int element = 0; element < 8; ++element) {
    lane_part<Tile>(c)[element] = approximate_reciprocal(values[element]);
    lane_part<Tile>(d)[element] = approximate_reciprocal_root(values[element]);
  }
}

// Reads a row-major tile and writes it to C as a fragment. D gets each element's own index.
KERNEL(rows) {
  to_fragment(Fragment::a, load_row<Tile>(block_part(a) + 32 * tile_row()),
              lane_part<Registers>(c));
  u16x8 indices;
  for (int element = 0; element < 8; ++element)
    indices[element] = 16 * tile_row() + tile_column(element);
  store_row(block_part(d) + 32 * tile_row(), bit_cast<Tile>(indices));
}

KERNEL(exponential_and_activation) {
  lane_part<Tile>(c) = swin::exponential(lane_part<Tile>(a));
  lane_part<Tile>(d) = swin::activate(lane_part<Tile>(a));
}

template <int Tiles>
SPLICE_INLINE f16 sum_of_tiles(uint8_t* row_major_tiles) {
  Array<Tile, Tiles> tiles;
  for (int tile = 0; tile < Tiles; ++tile) {
    const GlobalBytes start = global_pointer(row_major_tiles) + fragment_bytes * tile;
    tiles[tile] = load_row<Tile>(start + 32 * tile_row());
  }
  return swin::row_sum(tiles);
}

// Block n fills its row-major tile of D with the row sums of the first n / 2 + 1 pairs of A's
// tiles.
KERNEL(row_sums) {
  const f16 sums[] = {sum_of_tiles<2>(a), sum_of_tiles<4>(a), sum_of_tiles<6>(a),
                      sum_of_tiles<8>(a), sum_of_tiles<10>(a)};
  store_row(block_part(d) + 32 * tile_row(), Tile(sums[block_index().x / 2]));
}

// The LDS address of each of a lane's four accesses: to an A fragment in C, to a B fragment in D.
KERNEL(lds_addresses) {
  const LdsBytes start = lds_pointer<uint8_t>(0);
  for (int visit = 0; visit < 4; ++visit) {
    lane_part<Registers>(c)[visit] =
        (LdsBytes)detail::staggered_word(start, Fragment::a, visit) - start;
    lane_part<Registers>(d)[visit] =
        (LdsBytes)detail::staggered_word(start, Fragment::b, visit) - start;
  }
}
