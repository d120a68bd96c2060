/**
 * An H100's texture hardware, as the conformance recordings show it. Beside the rules at the
 * functions below: integer coordinates outside the image give zeros in every mode that was tried, a
 * NaN coordinate is 0, and absent channels are 0, alpha too. The Radeon profiles and the gfx
 * emulator use the manuals' plain formulas instead, and report linear filtering as an
 * approximation.
 */
import { clamp } from '../../numerics/bits.js';
import { f16, f32, f32FromBits, f32ToBits, type NarrowFormat } from '../../numerics/formats.js';
import { heapView } from '../../simd/heap.js';
import { exponentOf, powerOfTwo } from '../../numerics/rounding.js';
import type { AddressMode, Sampler, TexelFormat } from '../launch.js';
import { CHANNEL_FORMATS, type ChannelFormat } from './texels.js';
import { SUBTEXEL_STEPS, type Tap, type TextureUnit } from './texture-unit.js';

const FILTER_GUARD_BITS = 4;

function widenedNan(bits: number): number {
  return ((bits & 0x8000) << 16) | 0x7f80_0000 | ((bits & 0x3ff) << 13);
}

/** Stores round toward zero. A NaN keeps its sign and as much of its payload as fits, and is not quieted. */
const half: ChannelFormat = {
  ...CHANNEL_FORMATS.f16,
  read(offset) {
    const bits = heapView.getUint16(offset, true);
    return f16.isNan(bits) ? widenedNan(bits) : CHANNEL_FORMATS.f16.read(offset);
  },
  write(offset, word) {
    const nan = ((word >>> 16) & 0x8000) | 0x7c00 | ((word >>> 13) & 0x3ff || 1);
    heapView.setUint16(offset, f32.isNan(word) ? nan : f16.encode(f32FromBits(word), 'zero'), true);
  },
};

/** A store cuts the value to four bits more than it keeps, then rounds with ties toward zero. */
function normalized(base: ChannelFormat, least: number, bits: number): ChannelFormat {
  const fine = powerOfTwo(bits + 4);
  return {
    ...base,
    write(offset, word) {
      const value = clamp(f32FromBits(word) || 0, least, 1);
      const steps = (Math.floor(Math.abs(value) * fine) / fine) * (powerOfTwo(bits) - 1);
      heapView.setUint8(offset, Math.sign(value) * Math.ceil(steps - 0.5));
    },
  };
}

function repeats(mode: AddressMode): boolean {
  return mode === 'wrap' || mode === 'mirror';
}

/** Only normalised coordinates repeat. */
function addressModes({
  addressModes: [x, y],
  normalizedCoordinates,
}: Sampler): Sampler['addressModes'] {
  if (normalizedCoordinates) return [x, y];
  return [repeats(x) ? 'clamp' : x, repeats(y) ? 'clamp' : y];
}

/** The coordinate becomes a fixed-point number first, with one more bit for a wide image. */
function scale(coordinate: number, size: number, mode: AddressMode): number {
  const bits = size > 8192 ? 22 : 21;
  const reduced = repeats(mode) ? coordinate % 2 : coordinate;
  return (Math.floor(reduced * powerOfTwo(bits)) / powerOfTwo(bits)) * size;
}

/** The last corner's weight is rounded to whole steps, and the others make up the rest. */
function weights(right: number, below: number): number[] {
  const both = Math.round((right * below) / SUBTEXEL_STEPS);
  const steps = [SUBTEXEL_STEPS - right - below + both, right - both, below - both, both];
  return steps.map((count) => count / SUBTEXEL_STEPS);
}

function weightedSum(taps: readonly Tap[], valueOf: (word: number) => number): number {
  return taps.reduce((sum, { word, weight }) => sum + weight * valueOf(word), -0);
}

/** Texels are aligned to the largest and cut short. The sum is rounded to their own format. */
function mixFloats(taps: readonly Tap[], format: NarrowFormat): number {
  const valueOf = (word: number): number => f32FromBits(f32.flush(word));
  // Infinities and NaNs count even where their weight was rounded to 0.
  const unweighted = taps.reduce((sum, { word }) => sum + valueOf(word), 0);
  if (Number.isNaN(unweighted))
    return format === f16 ? widenedNan(f16.canonicalNan) : f32.canonicalNan;
  if (!Number.isFinite(unweighted)) return f32ToBits(unweighted);
  const exponents = taps.flatMap(({ word, weight }) => (weight ? exponentOf(valueOf(word)) : []));
  const largest = Math.max(format.minExponent, ...exponents);
  const unit = powerOfTwo(largest - format.mantissaBits - FILTER_GUARD_BITS);
  const sum = weightedSum(taps, (word) => Math.trunc(valueOf(word) / unit) * unit);
  return f32.flush(f32ToBits(format.decode(format.encode(sum, 'nearest-away'))));
}

/** The sum of the stored bytes becomes a 16-bit normalised number. */
function mixUnsigned(taps: readonly Tap[]): number {
  const sum = weightedSum(taps, (word) => word);
  return f32ToBits(Math.round(sum * 0x101) / 0xffff);
}

/** As `mixUnsigned`, but the card approximates the factor 32767 / 127 with shifts. */
function mixSigned(taps: readonly Tap[]): number {
  const sum = SUBTEXEL_STEPS * weightedSum(taps, (word) => word);
  const widened = sum + ((sum + 16 * (sum >> 12) + 64) >> 7);
  return f32ToBits(Math.max(widened / 0x7fff, -1));
}

function mix(taps: readonly Tap[], format: TexelFormat): number {
  if (format === 'unorm8') return mixUnsigned(taps);
  if (format === 'snorm8') return mixSigned(taps);
  return mixFloats(taps, format === 'f16' ? f16 : f32);
}

export const H100_UNIT: TextureUnit = {
  isMeasured: true,
  formats: {
    ...CHANNEL_FORMATS,
    f16: half,
    unorm8: normalized(CHANNEL_FORMATS.unorm8, 0, 8),
    snorm8: normalized(CHANNEL_FORMATS.snorm8, -1, 7),
  },
  filterFormats: { unorm8: CHANNEL_FORMATS.u8, snorm8: CHANNEL_FORMATS.s8 },
  absentAlpha: () => 0,
  halfResult: (word) => f16.encode(f32FromBits(word)),
  addressModes,
  scale,
  weights,
  mix,
};
