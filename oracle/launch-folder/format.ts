/** What the reader and the writer of launch folders agree on. docs/launches.md describes it. */
import type { Image, TexelFormat } from '../../emulator/machine/launch.js';

export const FORMAT_VERSION = 1;
export const MANIFEST_FILE = 'manifest.txt';
export const ARGS_FILE = 'args.bin';

export function allocationFile(allocation: number): string {
  return `alloc-${allocation}.bin`;
}

/** Grids, blocks, arguments and shared memory have CUDA's own limits. */
export const LAUNCH_LIMITS = {
  manifestBytes: 2 ** 20,
  grid: [2 ** 31 - 1, 65_535, 65_535],
  threadsPerBlock: 1024,
  dynamicSharedBytes: 227 * 1024,
  argumentBytes: 32_764,
  allocations: 100,
  /** Of all allocations together: they share the emulator's 2 GiB with registers and stages. */
  allocatedBytes: 1536 * 2 ** 20,
  /** The emulator keeps its own regions from here up. */
  addressEnd: 2 ** 47,
  imageSide: 32_768,
} as const;

export const CHANNEL_BYTES: Readonly<Record<TexelFormat, number>> = {
  u8: 1,
  s8: 1,
  unorm8: 1,
  snorm8: 1,
  u16: 2,
  s16: 2,
  f16: 2,
  u32: 4,
  s32: 4,
  f32: 4,
};

export function rowBytes({ width, channels, format }: Image): number {
  return width * channels * CHANNEL_BYTES[format];
}

export function imageBytes(image: Image): number {
  return rowBytes(image) * image.height;
}
