// sust and suld on 2D surfaces. This header also brings in the textures.
#pragma once

#include "textures.h"

namespace splice::helpers {

// The modifier that says what becomes of an access outside the image.
enum class Outside : uint32_t { zero, clamp, trap };

// The bytes of a texel or of an access, the first in the lowest bits.
using Bytes = unsigned __int128;

// Moves x and y inside if the rule says so, and tells whether to go on.
SPLICE_INLINE bool bound(Outside rule, int& x, int& y, int last_x, int last_y) {
  if (x >= 0 && x <= last_x && y >= 0 && y <= last_y)
    return true;
  if (rule == Outside::zero)
    return false;
  if (rule == Outside::trap || last_x < 0)
    __builtin_trap();
  x = __builtin_elementwise_min(__builtin_elementwise_max(x, 0), last_x);
  y = __builtin_elementwise_min(__builtin_elementwise_max(y, 0), last_y);
  return true;
}

// Ties go away from zero, and a NaN gives 0.
SPLICE_INLINE int quantize(float value, float least, float steps) {
  if (value != value)
    return 0;
  const float scaled = __builtin_fminf(__builtin_fmaxf(value, least), 1) * steps;
  const int magnitude = __builtin_floorf(__builtin_fabsf(scaled) + 0.5f);
  return scaled < 0 ? -magnitude : magnitude;
}

// d4r stores a normalised array as integers, and 10:10:10:2 as four floats, so the hardware does
// not convert for it.
SPLICE_INLINE uint32_t to_stored_word(uint32_t format, int channel, uint32_t word) {
  // Each of CUDA's four kinds has three numbers, for one, two and four channels.
  constexpr uint32_t packed = 80, unorm8 = 192, unorm16 = 195, snorm8 = 198, snorm16 = 201;
  const float value = bit_cast<float>(word);
  if (format == packed) {
    const float steps = channel == 3 ? 3 : 1023;
    return bit_cast<uint32_t>(quantize(value, 0, steps) / steps);
  }
  if (format < unorm8)
    return word;
  if (format < snorm8)
    return quantize(value, 0, format < unorm16 ? 255 : 65535);
  return quantize(value, -1, format < snorm16 ? 127 : 32767);
}

// sust.p.2d. Its x counts texels, and the channels that the instruction lacks are 0.
SPLICE_INLINE void sust_p(Outside rule, uint64_t handle, int x, int y, u32x4 words) {
  const Image image = image_of(handle);
  // The hardware itself drops a store outside the image.
  if (rule != Outside::zero)
    bound(rule, x, y, image->width - 1, height_of(image) - 1);
  #pragma unroll
  for (int channel = 0; channel < 4; ++channel)
    words[channel] = to_stored_word(image->normalized_format, channel, words[channel]);
  store_texel(image, x, y, words);
}

SPLICE_INLINE uint32_t bytes_per_channel(ChannelType type) {
  using enum ChannelType;
  if (type == u8 || type == s8)
    return 1;
  return type == u16 || type == s16 || type == f16 ? 2 : 4;
}

SPLICE_INLINE uint32_t bytes_per_texel(Image image) {
  const ChannelOrder order = image->channel_order;
  const uint32_t channels = order == ChannelOrder::r ? 1 : order == ChannelOrder::rg ? 2 : 4;
  return channels * bytes_per_channel(image->channel_type);
}

SPLICE_INLINE Bytes low_bytes(uint32_t count) {
  return ~Bytes{0} >> (128 - 8 * count);
}

// What lies beyond the texel's own bytes is not defined.
SPLICE_INLINE Bytes load_raw_texel(Image image, int x, int y) {
  const uint32_t channel_bytes = bytes_per_channel(image->channel_type);
  if (channel_bytes == 2)
    return bit_cast<uint64_t>(image_load_halves(all_channels, x, y, image->descriptor, 0, 0));
  const u32x4 words = load_texel(image, x, y);
  if (channel_bytes == 4)
    return bit_cast<Bytes>(words);
  return (words.x & 0xff) | (words.y & 0xff) << 8 | (words.z & 0xff) << 16 | words.w << 24;
}

// The hardware ignores the channels that the image lacks.
SPLICE_INLINE void store_raw_texel(Image image, int x, int y, Bytes bytes) {
  const ChannelType type = image->channel_type;
  if (bytes_per_channel(type) == 2) {
    const f16x4 halves = bit_cast<f16x4>(uint64_t(bytes));
    return image_store(halves, all_channels, x, y, image->descriptor, 0, 0);
  }
  const auto byte = [&](int index) -> uint32_t {
    const uint8_t bits = uint32_t(bytes) >> (8 * index);
    return type == ChannelType::s8 ? int8_t(bits) : bits;
  };
  const u32x4 widened = {byte(0), byte(1), byte(2), byte(3)};
  store_texel(image, x, y, bytes_per_channel(type) == 4 ? bit_cast<u32x4>(bytes) : widened);
}

// For sust.b and suld.b, whose x counts bytes and is a multiple of `size`.
SPLICE_INLINE bool bound_bytes(Outside rule, Image image, int& x, int& y, uint32_t size) {
  const int row_bytes = image->width * bytes_per_texel(image);
  return bound(rule, x, y, (row_bytes & -size) - size, height_of(image) - 1);
}

// sust.b.2d of the first `size` bytes of `data`. As under d4r, a store to a part of a texel
// rewrites all of it, so lanes that share a texel undo each other's work.
SPLICE_INLINE void sust_b(Outside rule, uint64_t handle, int x, int y, u32x4 data, uint32_t size) {
  const Image image = image_of(handle);
  if (!bound_bytes(rule, image, x, y, size))
    return;
  const uint32_t texel_bytes = bytes_per_texel(image);
  const int texel_shift = __builtin_ctz(texel_bytes);
  Bytes bytes = bit_cast<Bytes>(data);
  if (size < texel_bytes) {
    const int start = 8 * (x & (texel_bytes - 1));
    const Bytes kept = load_raw_texel(image, x >> texel_shift, y) & ~(low_bytes(size) << start);
    bytes = kept | (bytes & low_bytes(size)) << start;
  }
  #pragma nounroll
  for (uint32_t done = 0; done < size; done += texel_bytes)
    store_raw_texel(image, (x + done) >> texel_shift, y, bytes >> (8 * done));
}

// suld.b.2d of `size` bytes, which come first in the result. The rest is zeros.
SPLICE_INLINE u32x4 suld_b(Outside rule, uint64_t handle, int x, int y, uint32_t size) {
  const Image image = image_of(handle);
  if (!bound_bytes(rule, image, x, y, size))
    return 0;
  const uint32_t texel_bytes = bytes_per_texel(image);
  const int texel_shift = __builtin_ctz(texel_bytes);
  Bytes bytes = 0;
  #pragma nounroll
  for (uint32_t done = 0; done < size; done += texel_bytes) {
    const Bytes texel = load_raw_texel(image, (x + done) >> texel_shift, y);
    bytes |= (texel & low_bytes(texel_bytes)) << (8 * done);
  }
  return bit_cast<u32x4>((bytes >> (8 * (x & (texel_bytes - 1)))) & low_bytes(size));
}

} // namespace splice::helpers
