/** What the reader and the writer of launch folders agree on. docs/corpus.md describes it. */
import type { Image, TexelFormat } from '../../emulator/machine/launch.js';

export const FORMAT_VERSION = 1;
export const MANIFEST_FILE = 'manifest.txt';
export const ARGS_FILE = 'args.bin';
export const PTX_FILE = 'kernel.ptx';
export const EXPECTED_FOLDER = 'expected';

const NUMBER_DIGITS = 4;
/** A template's symbol can be longer than a file's name may be. */
const MAX_NAME_LENGTH = 100;

/** For one of several launch folders, which run in the order of their names. */
export function launchFolderName(number: number, kernel: string): string {
  const name = kernel.replace(/\W/g, '_').slice(0, MAX_NAME_LENGTH);
  return `${String(number).padStart(NUMBER_DIGITS, '0')}-${name}`;
}

export function allocationFile(allocation: number): string {
  return `alloc-${allocation}.bin`;
}

export function variableFile(variable: number): string {
  return `variable-${variable}.bin`;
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

/** The driver API's `CUarray_format`. */
const ARRAY_FORMATS: Readonly<Record<TexelFormat, number>> = {
  u8: 1,
  s8: 8,
  unorm8: 0xc0,
  snorm8: 0xc6,
  u16: 2,
  s16: 9,
  f16: 16,
  u32: 3,
  s32: 10,
  f32: 32,
};

export const TEXEL_FORMATS = Object.keys(ARRAY_FORMATS) as TexelFormat[];

/** A normalised format has three numbers in a row: for one, two and four channels. */
export function arrayFormatOf(format: TexelFormat, channels: number): number {
  return ARRAY_FORMATS[format] + (format.endsWith('norm8') ? Math.log2(channels) : 0);
}

/** A format's name ends in its bits. */
export function channelBytes(format: TexelFormat): number {
  return Number(/\d+/.exec(format)) / 8;
}

export function rowBytes({ width, channels, format }: Image): number {
  return width * channels * channelBytes(format);
}

export function imageBytes(image: Image): number {
  return rowBytes(image) * image.height;
}
