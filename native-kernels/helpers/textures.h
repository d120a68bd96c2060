// tex and tld4 on 2D textures. Each gives a word for each channel, and zeros for the handle 0.
#pragma once

#include "image-object.h"

namespace splice::helpers {

// tex{.base|.level}.2d.v4.*.s32. It passes the sampler by, so a surface's handle serves too.
SPLICE_INLINE u32x4 tex_fetch(uint64_t handle, int x, int y) {
  return handle ? load_texel(image_of(handle), x, y) : u32x4(0);
}

// tex{.base}.2d.v4.*.f32
SPLICE_INLINE u32x4 tex_sample(uint64_t handle, float x, float y) {
  if (!handle)
    return 0;
  const Image image = image_of(handle);
  return bit_cast<u32x4>(
      image_sample(all_channels, x, y, image->descriptor, image->sampler, false, 0, 0));
}

// tex.level.2d.v4.*.f32
SPLICE_INLINE u32x4 tex_sample_level(uint64_t handle, float x, float y, float level) {
  if (!handle)
    return 0;
  const Image image = image_of(handle);
  return bit_cast<u32x4>(
      image_sample(all_channels, x, y, level, image->descriptor, image->sampler, false, 0, 0));
}

// For the forms with f16 or f16x2 results. The conversion follows the kernel's denormal mode.
SPLICE_INLINE f16x4 texel_as_halves(u32x4 texel) {
  return __builtin_convertvector(bit_cast<f32x4>(texel), f16x4);
}

// ROCm's gather moves a coordinate to its texel's edge, unless the sampler filters.
SPLICE_INLINE float gather_coordinate(SamplerDescriptor sampler, float coordinate, uint32_t size) {
  const bool is_linear = (sampler.z >> 20) & 1;
  const bool counts_texels = (sampler.x >> 15) & 1;
  const float scale = counts_texels ? 1 : size;
  const float edge = __builtin_floorf(coordinate * scale) * __builtin_amdgcn_rcpf(scale);
  return is_linear ? coordinate : edge;
}

// tld4.{r|g|b|a}.2d.v4.*.f32, for a Channel of 0 to 3.
template <int Channel>
SPLICE_INLINE u32x4 tld4(uint64_t handle, float x, float y) {
  if (!handle)
    return 0;
  const Image image = image_of(handle);
  const SamplerDescriptor sampler = image->sampler;
  const float across = gather_coordinate(sampler, x, image->width);
  const float down = gather_coordinate(sampler, y, height_of(image));
  return bit_cast<u32x4>(
      image_gather(1 << Channel, across, down, image->descriptor, sampler, false, 0, 0));
}

} // namespace splice::helpers
