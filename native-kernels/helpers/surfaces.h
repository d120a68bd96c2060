// Stores to 2D surfaces. Those outside the image are dropped, as `.zero` asks.
#pragma once

#include <splice/half.h>

namespace splice::helpers {

using ImageDescriptor = Vector<int, 8>;

// HSA's numbers for an image's format.
enum class ChannelType : uint32_t {
  unorm8 = 2,
  s8 = 8,
  s16 = 9,
  s32 = 10,
  u8 = 11,
  u16 = 12,
  u32 = 13,
  f16 = 14,
  f32 = 15,
};
enum class ChannelOrder : uint32_t { r = 1, rg = 3, rgba = 8 };

// What a HIP surface handle points to.
struct SurfaceObject {
  ImageDescriptor descriptor;
  ChannelType channel_type;
  ChannelOrder channel_order;
  uint32_t width;
};

// In the constant space, so that a uniform handle gives scalar loads.
using Surface = __attribute__((address_space(4))) const SurfaceObject*;

SPLICE_INLINE Surface surface_of(uint32_t low, uint32_t high) {
  return reinterpret_cast<Surface>(uint64_t{high} << 32 | low);
}

__device__ void image_store(Vector<float, 4> texel, int channels, int x, int y, ImageDescriptor,
                            int fail_control,
                            int cache_policy) __asm("llvm.amdgcn.image.store.2d.v4f32.i32");
__device__ void image_store(f16x4 texel, int channels, int x, int y, ImageDescriptor,
                            int fail_control,
                            int cache_policy) __asm("llvm.amdgcn.image.store.2d.v4f16.i32");

constexpr int all_channels = 0xf;

// The hardware converts the words to the image's format.
SPLICE_INLINE void store_texel(Surface surface, int x, int y, u32x4 words) {
  image_store(bit_cast<Vector<float, 4>>(words), all_channels, x, y, surface->descriptor, 0, 0);
}

// Each returns 0 for a format that cannot be given every bit pattern through an image store.
SPLICE_INLINE uint32_t bytes_per_channel(ChannelType type) {
  using enum ChannelType;
  if (type == u8 || type == s8 || type == unorm8)
    return 1;
  if (type == u16 || type == s16 || type == f16)
    return 2;
  return type == u32 || type == s32 || type == f32 ? 4 : 0;
}

SPLICE_INLINE uint32_t channel_count(ChannelOrder order) {
  using enum ChannelOrder;
  return order == r ? 1 : order == rg ? 2 : order == rgba ? 4 : 0;
}

// The word that the hardware converts back to this byte.
SPLICE_INLINE uint32_t word_for_byte(ChannelType type, uint8_t byte) {
  if (type == ChannelType::unorm8)
    return bit_cast<uint32_t>(byte * (1.0f / 255));
  return type == ChannelType::s8 ? int8_t(byte) : byte;
}

// Gives a texel the first bytes of `data`. The hardware ignores the channels that the image lacks.
SPLICE_INLINE void store_raw_texel(Surface surface, int x, int y, u32x4 data) {
  const ChannelType type = surface->channel_type;
  if (bytes_per_channel(type) == 2)
    return image_store(bit_cast<f16x4>(data.lo), all_channels, x, y, surface->descriptor, 0, 0);
  const u32x4 from_bytes = {word_for_byte(type, data.x), word_for_byte(type, data.x >> 8),
                            word_for_byte(type, data.x >> 16), word_for_byte(type, data.x >> 24)};
  store_texel(surface, x, y, bytes_per_channel(type) == 4 ? data : from_bytes);
}

// sust.b, whose x counts bytes. It traps on a part of a texel, and on the formats left out above.
SPLICE_INLINE void store_bytes(Surface surface, uint32_t x, int y, u32x4 data, uint32_t bytes) {
  const uint32_t texel_bytes =
      bytes_per_channel(surface->channel_type) * channel_count(surface->channel_order);
  if (texel_bytes == 0 || texel_bytes > bytes)
    __builtin_trap();
  if (uint64_t{x} + bytes > surface->width * texel_bytes)
    return;

  const int texel_shift = __builtin_ctz(texel_bytes);
  const auto all_bytes = bit_cast<unsigned __int128>(data);
  #pragma nounroll
  for (uint32_t done = 0; done < bytes; done += texel_bytes)
    store_raw_texel(surface, (x + done) >> texel_shift, y,
                    bit_cast<u32x4>(all_bytes >> (8 * done)));
}

} // namespace splice::helpers
