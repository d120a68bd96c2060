import { f32FromBits, f32ToBits } from '../../numerics/formats.js';
import type { AddressMode, Sampler, TexelFormat } from '../launch.js';
import { CHANNEL_FORMATS, wordToHalf, type ChannelFormat } from './texels.js';

/** Both vendors keep 8 fractional bits of a filtered coordinate. */
export const SUBTEXEL_STEPS = 256;

/** One channel of a texel that linear filtering blends. The weights add up to 1. */
export interface Tap {
  readonly word: number;
  readonly weight: number;
}

/** What the manuals leave to a card's texture hardware. */
export interface TextureUnit {
  /** Whether a card was seen to filter exactly so. If not, filtering counts as an approximation. */
  readonly isMeasured: boolean;
  readonly formats: Readonly<Record<TexelFormat, ChannelFormat>>;
  /** For formats whose texels linear filtering reads differently from a plain fetch. */
  readonly filterFormats?: Readonly<Partial<Record<TexelFormat, ChannelFormat>>>;
  absentAlpha(format: ChannelFormat): number;
  /** A float channel for a 16-bit register. */
  halfResult(word: number): number;
  addressModes(sampler: Sampler): Sampler['addressModes'];
  /** From a normalised coordinate to texels. */
  scale(coordinate: number, size: number, mode: AddressMode): number;
  /** Of the four texels, row by row, around a point that many steps from the first. */
  weights(right: number, below: number): number[];
  mix(taps: readonly Tap[], format: TexelFormat): number;
}

/** The manuals' formulas, rounded once. The gfx emulator and the Radeon profiles share it. */
export const PLAIN_UNIT: TextureUnit = {
  isMeasured: false,
  formats: CHANNEL_FORMATS,
  absentAlpha: ({ isInteger }) => (isInteger ? 1 : f32ToBits(1)),
  halfResult: wordToHalf,
  addressModes: (sampler) => sampler.addressModes,
  scale: (coordinate, size) => coordinate * size,
  weights(right, below) {
    const [x, y] = [right / SUBTEXEL_STEPS, below / SUBTEXEL_STEPS];
    return [(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y];
  },
  mix: (taps) => f32ToBits(taps.reduce((sum, tap) => sum + tap.weight * f32FromBits(tap.word), -0)),
};
