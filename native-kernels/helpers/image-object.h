// What a texture or surface handle points to under d4r's ZLUDA, and the hardware's image
// instructions. emulator/zluda/images.ts lists where that runtime departs from PTX.
#pragma once

#include <splice/half.h>

namespace splice::helpers {

using ImageDescriptor = Vector<int, 8>;
using SamplerDescriptor = Vector<int, 4>;
using f32x4 = Vector<float, 4>;

// HSA's numbers for how an image is stored.
enum class ChannelType : uint32_t {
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

struct ImageObject {
  ImageDescriptor descriptor;
  ChannelType channel_type;
  ChannelOrder channel_order;
  uint32_t width;
  // Zeros in a surface.
  SamplerDescriptor sampler;
  uint32_t unused[4];
  // Only in a surface: the CUDA array format if that is a normalised one, else 0.
  uint32_t normalized_format;
};
static_assert(__builtin_offsetof(ImageObject, sampler) == 48);
static_assert(__builtin_offsetof(ImageObject, normalized_format) == 80);

// In the constant space, so that a uniform handle gives scalar loads.
using Image = __attribute__((address_space(4))) const ImageObject*;

SPLICE_INLINE Image image_of(uint64_t handle) {
  return reinterpret_cast<Image>(handle);
}

SPLICE_INLINE uint32_t height_of(Image image) {
  return ((image->descriptor[2] >> 14) & 0x3fff) + 1;
}

constexpr int all_channels = 0xf;

// The last two arguments of each are the handling of failed fetches and the cache policy.
__device__ f32x4 image_load(int channels, int x, int y, ImageDescriptor, int,
                            int) __asm("llvm.amdgcn.image.load.2d.v4f32.i32");
__device__ f16x4 image_load_halves(int channels, int x, int y, ImageDescriptor, int,
                                   int) __asm("llvm.amdgcn.image.load.2d.v4f16.i32");
__device__ void image_store(f32x4 texel, int channels, int x, int y, ImageDescriptor, int,
                            int) __asm("llvm.amdgcn.image.store.2d.v4f32.i32");
__device__ void image_store(f16x4 texel, int channels, int x, int y, ImageDescriptor, int,
                            int) __asm("llvm.amdgcn.image.store.2d.v4f16.i32");
__device__ f32x4 image_sample(int channels, float x, float y, ImageDescriptor, SamplerDescriptor,
                              bool unnormalized, int,
                              int) __asm("llvm.amdgcn.image.sample.lz.2d.v4f32.f32");
__device__ f32x4 image_sample(int channels, float x, float y, float level, ImageDescriptor,
                              SamplerDescriptor, bool unnormalized, int,
                              int) __asm("llvm.amdgcn.image.sample.l.2d.v4f32.f32");
__device__ f32x4 image_gather(int channel, float x, float y, ImageDescriptor, SamplerDescriptor,
                              bool unnormalized, int,
                              int) __asm("llvm.amdgcn.image.gather4.lz.2d.v4f32.f32");

// A word for each channel: f32 bits, or an integer if the image holds those. Zeros outside it.
SPLICE_INLINE u32x4 load_texel(Image image, int x, int y) {
  return bit_cast<u32x4>(image_load(all_channels, x, y, image->descriptor, 0, 0));
}

// The hardware converts the words to the image's format, and drops a store outside it.
SPLICE_INLINE void store_texel(Image image, int x, int y, u32x4 words) {
  image_store(bit_cast<f32x4>(words), all_channels, x, y, image->descriptor, 0, 0);
}

} // namespace splice::helpers
