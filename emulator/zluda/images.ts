/**
 * Where images under d4r's ZLUDA depart from PTX. native-kernels/helpers/ does the same in HIP.
 *
 * - A surface of a normalised format is stored as integers. `sust.p` converts in software, with
 *   ties away from zero, and anything else that reaches the surface sees the integers.
 * - `tex` with integer coordinates also takes a surface's handle.
 * - The texture handle 0 reads as zeros.
 * - f16 results are converted from f32 in the kernel's denormal mode.
 * - Unless the sampler filters, `tld4` first moves each coordinate to the edge of its texel.
 * - `sust.b` to a part of a texel rewrites the whole texel, and one that overhangs a row stores
 *   what fits. The profile refuses the latter, and the former where lanes share a texel.
 */
import type { Image, ImageArgument, Sampler, TexelFormat } from '../machine/launch.js';
import { amdApproximateF32 } from '../numerics/approximate.js';
import { clamp } from '../numerics/bits.js';
import { f32FromBits, f32ToBits } from '../numerics/formats.js';

interface NormalizedFormat {
  readonly storedAs: TexelFormat;
  readonly least: number;
  readonly steps: number;
  /** CUDA's number for it with one channel. Those for two and four follow. */
  readonly arrayFormat: number;
}

const NORMALIZED: Readonly<Partial<Record<TexelFormat, NormalizedFormat>>> = {
  unorm8: { storedAs: 'u8', least: 0, steps: 255, arrayFormat: 0xc0 },
  snorm8: { storedAs: 's8', least: -1, steps: 127, arrayFormat: 0xc6 },
};

/** The image as the hardware sees it through a handle of this kind. */
export function storedImage(kind: ImageArgument['kind'], image: Image): Image {
  const normalized = kind === 'surface' && NORMALIZED[image.format];
  return normalized ? { ...image, format: normalized.storedAs } : image;
}

/** The word that d4r puts after a surface's descriptors. */
export function normalizedFormatWord({ format, channels }: Image): number {
  const normalized = NORMALIZED[format];
  return normalized ? normalized.arrayFormat + Math.log2(channels) : 0;
}

/** What `sust.p` hands to the hardware for one channel. */
export function storedWord(format: TexelFormat, word: number): number {
  const normalized = NORMALIZED[format];
  if (!normalized) return word;
  const { least, steps } = normalized;
  const scaled = Math.fround(clamp(f32FromBits(word) || 0, least, 1) * steps);
  return Math.sign(scaled) * Math.floor(Math.fround(Math.abs(scaled) + 0.5));
}

export function gatherCoordinate(sampler: Sampler, coordinate: number, size: number): number {
  if (sampler.filter === 'linear') return coordinate;
  const scale = sampler.normalizedCoordinates ? size : 1;
  const reciprocal = f32FromBits(amdApproximateF32('rcp', f32ToBits(scale)));
  return Math.fround(Math.floor(Math.fround(coordinate * scale)) * reciprocal);
}
