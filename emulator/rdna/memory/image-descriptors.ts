/**
 * HIP's texture object: an image descriptor of 8 words, 4 for the runtime, and a sampler in 4 of 8.
 * In d4r's surface object the sampler is zeros, and a word for the format follows.
 */
import type { BoundImage, Device } from '../../machine/device.js';
import { DEFAULT_SAMPLER } from '../../machine/images/sampling.js';
import type { AddressMode, Sampler, TexelFormat } from '../../machine/launch.js';
import { bitField } from '../../numerics/bits.js';
import { normalizedFormatWord, storedImage } from '../../zluda/images.js';

const IMAGE_WORDS = 8;
const SAMPLER_SLOT_WORDS = 8;
const TYPE_2D = 9;
const CHANNELS_IN_ORDER = 0o7654;
const UNNORMALIZED_BIT = 15;
const MAGNIFY_FILTER_BIT = 20;
const MINIFY_FILTER_BIT = 22;
const ADDRESS_MODE_CODES: Readonly<Record<AddressMode, number>> = {
  wrap: 0,
  mirror: 1,
  clamp: 2,
  border: 6,
};

/** The size is where AMD's device library reads it. The address only tells images apart. */
function imageWords({ handle, image }: BoundImage): number[] {
  const lastColumn = (image?.width ?? 1) - 1;
  const lastRow = (image?.height ?? 1) - 1;
  return [
    (handle.base / 2 ** 8) | 0,
    (handle.base / 2 ** 40) | (lastColumn << 30),
    (lastColumn >> 2) | (lastRow << 14),
    CHANNELS_IN_ORDER | (TYPE_2D << 28),
    ...[0, 0, 0, 0],
  ];
}

/** HSA's numbers for the formats, and by the number of channels for their order. */
const CHANNEL_TYPES: Readonly<Record<TexelFormat, number>> = {
  snorm8: 0,
  unorm8: 2,
  s8: 8,
  s16: 9,
  s32: 10,
  u8: 11,
  u16: 12,
  u32: 13,
  f16: 14,
  f32: 15,
};
const CHANNEL_ORDERS = { 1: 1, 2: 3, 4: 8 } as const;

function runtimeWordsOf({ kind, image }: BoundImage): number[] {
  if (!image) return [0, 0, 1, 0];
  const { format, channels, width } = storedImage(kind, image);
  return [CHANNEL_TYPES[format], CHANNEL_ORDERS[channels], width, 0];
}

function samplerWords({ filter, addressModes, normalizedCoordinates }: Sampler): number[] {
  const [x, y] = addressModes.map((mode) => ADDRESS_MODE_CODES[mode]);
  const linear = Number(filter === 'linear');
  return [
    x | (y << 3) | (Number(!normalizedCoordinates) << UNNORMALIZED_BIT),
    0,
    (linear << MAGNIFY_FILTER_BIT) | (linear << MINIFY_FILTER_BIT),
    0,
  ];
}

function lastWords({ kind, image, sampler }: BoundImage): number[] {
  if (kind === 'texture') return samplerWords(sampler ?? DEFAULT_SAMPLER);
  return [...Array<number>(SAMPLER_SLOT_WORDS).fill(0), image ? normalizedFormatWord(image) : 0];
}

export function writeImageDescriptors({ images }: Device): void {
  for (const bound of images) {
    const words = Int32Array.from(
      [imageWords, runtimeWordsOf, lastWords].flatMap((of) => of(bound)),
    );
    bound.handle.bytes.set(new Uint8Array(words.buffer));
  }
}

/** d4r gives the texture handle 0 such a descriptor, through which the hardware reads zeros. */
export function isNullImage(sgprs: Int32Array, first: number): boolean {
  return sgprs.subarray(first, first + IMAGE_WORDS).every((word) => word === 0);
}

/** Undefined unless the registers hold a descriptor of the launch, unchanged. */
export function imageIn(
  { images }: Device,
  sgprs: Int32Array,
  first: number,
): BoundImage | undefined {
  const words = sgprs.subarray(first, first + IMAGE_WORDS);
  return images.find((bound) => imageWords(bound).every((word, index) => word === words[index]));
}

/** Undefined if the sampler has a setting that is not modelled. */
export function samplerIn(sgprs: Int32Array, first: number): Sampler | undefined {
  const modes = Object.keys(ADDRESS_MODE_CODES) as AddressMode[];
  const [x, y] = [0, 3].map((bit) =>
    modes.find((mode) => ADDRESS_MODE_CODES[mode] === bitField(sgprs[first], bit, 3)),
  );
  if (!x || !y) return undefined;
  const sampler: Sampler = {
    filter: bitField(sgprs[first + 2], MAGNIFY_FILTER_BIT, 1) ? 'linear' : 'point',
    addressModes: [x, y],
    normalizedCoordinates: bitField(sgprs[first], UNNORMALIZED_BIT, 1) === 0,
  };
  const isPlain = samplerWords(sampler).every((word, index) => word === sgprs[first + index]);
  return isPlain ? sampler : undefined;
}
