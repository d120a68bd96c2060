// One kernel for each matrix form of the header library. A block is one wave,
// and each lane has four words of each buffer. Sums start in C, continue in D
// if they have 32 bits, and stay there.
#include <splice/int-tile.h>
#include <splice/matrix-moves.h>

using namespace splice;

using Registers = uint32_t[4];

#define KERNEL(name)                                                           \
  extern "C" __global__ void name(uint8_t *a, uint8_t *b, uint8_t *c,          \
                                  uint8_t *d)

template <typename T> SPLICE_INLINE T &lane_part(uint8_t *buffer) {
  return *reinterpret_cast<T *>(buffer + fragment_bytes * block_index().x +
                                16 * lane_index());
}

// The conversions are not inlined, which would take most of the time to
// compile.
__device__ __attribute__((noinline)) u32x4 read_tile(Fragment kind,
                                                     u32x4 words) {
  return from_fragment<u32x4>(kind, {words.x, words.y, words.z, words.w});
}

__device__ __attribute__((noinline)) u32x4 write_tile(Fragment kind,
                                                      u32x4 tile) {
  Array<uint32_t, 4> words;
  to_fragment(kind, tile, words.items);
  return bit_cast<u32x4>(words);
}

__device__ __attribute__((noinline)) IntTile read_wide_sums(uint8_t *c,
                                                            uint8_t *d) {
  const Array<u32x4, 2> words = {lane_part<u32x4>(c), lane_part<u32x4>(d)};
  return from_int_fragment(bit_cast<Array<uint32_t, 8>>(words).items);
}

__device__ __attribute__((noinline)) void
write_wide_sums(IntTile sums, uint8_t *c, uint8_t *d) {
  Array<uint32_t, 8> words;
  to_int_fragment(sums, words.items);
  lane_part<u32x4>(c) = bit_cast<Array<u32x4, 2>>(words)[0];
  lane_part<u32x4>(d) = bit_cast<Array<u32x4, 2>>(words)[1];
}

enum class Sum { f16, f32, s32, satfinite };

template <Sum Kind, typename Left, typename Right>
SPLICE_INLINE void accumulate(const Left &left, const Right &right, uint8_t *c,
                              uint8_t *d) {
  if constexpr (Kind == Sum::f16) {
    const Tile start =
        bit_cast<Tile>(read_tile(Fragment::a, lane_part<u32x4>(c)));
    lane_part<u32x4>(c) =
        write_tile(Fragment::a, bit_cast<u32x4>(mma(left, right, start)));
  } else if constexpr (Kind == Sum::f32) {
    const FloatTile start = bit_cast<FloatTile>(read_wide_sums(c, d));
    write_wide_sums(bit_cast<IntTile>(mma(left, right, start)), c, d);
  } else if constexpr (Kind == Sum::s32) {
    write_wide_sums(mma(left, right, read_wide_sums(c, d)), c, d);
  } else {
    write_wide_sums(mma_satfinite(left, right, read_wide_sums(c, d)), c, d);
  }
}

// The short shape takes A's first half of k and B's second.
#define PRODUCTS(sum, left_type, right_type)                                   \
  KERNEL(full_##sum##_##left_type##_##right_type) {                            \
    const PackedTile<Factor::left_type> left = {                               \
        read_tile(Fragment::a, lane_part<u32x4>(a))};                          \
    const PackedTile<Factor::right_type> right = {                             \
        read_tile(Fragment::b, lane_part<u32x4>(b))};                          \
    accumulate<Sum::sum>(operand(left), operand(right), c, d);                 \
  }                                                                            \
  KERNEL(short_##sum##_##left_type##_##right_type) {                           \
    const PackedTile<Factor::left_type> left = {                               \
        read_tile(Fragment::a, lane_part<u32x4>(a))};                          \
    const PackedTile<Factor::right_type> right = {                             \
        read_tile(Fragment::b, lane_part<u32x4>(b))};                          \
    accumulate<Sum::sum>(short_operand(left), short_operand(right, 1), c, d);  \
  }

#define MIXED_PRODUCTS(sum, one, other)                                        \
  PRODUCTS(sum, one, one)                                                      \
  PRODUCTS(sum, one, other)                                                    \
  PRODUCTS(sum, other, one)                                                    \
  PRODUCTS(sum, other, other)

MIXED_PRODUCTS(f32, e4m3, e5m2)
#if !FLUSHING
MIXED_PRODUCTS(f16, e4m3, e5m2)
#endif

// Neither the FP8 WMMA nor the mode for f32 changes any of the rest.
#if !SPLICE_NATIVE_FP8 && !FLUSHING

PRODUCTS(f16, f16, f16)
PRODUCTS(f32, f16, f16)
PRODUCTS(f32, bf16, bf16)
MIXED_PRODUCTS(s32, s8, u8)
MIXED_PRODUCTS(satfinite, s8, u8)

// Copies A to LDS, lets `move` work on it and on the fragment in C, and copies
// LDS to D. The first word of B says which 16 bytes the lane addresses.
template <typename Move>
SPLICE_INLINE void with_lds(Fragment kind, uint8_t *a, uint8_t *b, uint8_t *c,
                            uint8_t *d, Move move) {
  __shared__ u32x4 staged[32];
  staged[lane_index()] = lane_part<u32x4>(a);
  wave_barrier();
  const uint32_t address =
      uintptr_t((LdsBytes)staged) + 16 * lane_part<uint32_t>(b);
  Tile tile = bit_cast<Tile>(read_tile(kind, lane_part<u32x4>(c)));
  move(kind, address, tile);
  lane_part<u32x4>(c) = write_tile(kind, bit_cast<u32x4>(tile));
  wave_barrier();
  lane_part<u32x4>(d) = staged[lane_index()];
}

#define MOVE(name, fragment, statement)                                        \
  KERNEL(name) {                                                               \
    with_lds(Fragment::fragment, a, b, c, d,                                   \
             [](Fragment kind, uint32_t address, Tile &tile) { statement; });  \
  }

#define MOVES(count, fragment)                                                 \
  MOVE(ldmatrix_x##count##fragment, fragment,                                  \
       (tile = ldmatrix<Tile, count>(kind, address)))                          \
  MOVE(ldmatrix_trans_x##count##fragment, fragment,                            \
       (tile = ldmatrix_trans<Tile, count>(kind, address)))                    \
  MOVE(stmatrix_x##count##fragment, fragment,                                  \
       stmatrix<count>(kind, address, tile))                                   \
  MOVE(stmatrix_trans_x##count##fragment, fragment,                            \
       stmatrix_trans<count>(kind, address, tile))

MOVES(4, a)
MOVES(4, b)
MOVES(2, a)
MOVES(2, b)
MOVES(1, a)
MOVE(move_each_matrix, a, tile = movmatrix(tile))
MOVE(transpose_tile, a, tile = transpose(tile))

// With every lane at the start of LDS, which holds a row-major tile.
MOVE(load_rows, a,
     tile = load_row<Tile>(lds_pointer<uint8_t>(address + 32 * tile_row())))
MOVE(store_rows, a,
     store_row(lds_pointer<uint8_t>(address + 32 * tile_row()), tile))
MOVE(load_columns, a,
     tile = load_column<Tile>(lds_pointer<uint8_t>(address + 2 * tile_row()),
                              32))
MOVE(store_columns, a,
     store_column(lds_pointer<uint8_t>(address + 2 * tile_row()), 32, tile))

#endif
