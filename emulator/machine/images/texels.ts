import { convert } from '../../numerics/arithmetic.js';
import { clamp } from '../../numerics/bits.js';
import { f16, f32, f32FromBits, f32ToBits } from '../../numerics/formats.js';
import { roundToIntegral } from '../../numerics/rounding.js';
import { readBits, writeBits } from '../../simd/heap.js';
import type { TexelFormat } from '../launch.js';

/** Four channels as registers hold them: f32 bits, or integers if the format is an integer one. */
export type Texel = [number, number, number, number];

export interface ChannelFormat {
  readonly bytes: number;
  readonly isInteger: boolean;
  /** Between a byte offset into the heap and a register's word. */
  read(offset: number): number;
  write(offset: number, word: number): void;
}

function integer(bytes: number, signed: boolean): ChannelFormat {
  const spare = signed ? 32 - 8 * bytes : 0;
  const least = signed ? -(2 ** (8 * bytes - 1)) : 0;
  const most = least + 2 ** (8 * bytes) - 1;
  return {
    bytes,
    isInteger: true,
    read: (offset) => (readBits(offset, bytes) << spare) >> spare,
    write: (offset, word) =>
      writeBits(offset, bytes, clamp(signed ? word | 0 : word >>> 0, least, most)),
  };
}

function normalized(signed: boolean): ChannelFormat {
  const stored = integer(1, signed);
  const [least, steps] = signed ? [-1, 127] : [0, 255];
  return {
    bytes: 1,
    isInteger: false,
    read: (offset) => f32ToBits(Math.max(stored.read(offset) / steps, least)) | 0,
    write(offset, word) {
      const value = clamp(f32FromBits(word) || 0, least, 1);
      stored.write(offset, roundToIntegral(value * steps, 'nearest-even'));
    },
  };
}

function halfToWord(bits: number): number {
  const exponent = bits & 0x7c00;
  const isNormal = exponent !== 0 && exponent !== 0x7c00;
  if (!isNormal) return convert(f16, f32, bits, 'nearest-even', 'amd') | 0;
  return ((bits & 0x8000) << 16) | (((bits & 0x7fff) << 13) + ((127 - 15) << 23));
}

const half: ChannelFormat = {
  bytes: 2,
  isInteger: false,
  read: (offset) => halfToWord(readBits(offset, 2)),
  write: (offset, word) => writeBits(offset, 2, wordToHalf(word)),
};

/** A float channel for a 16-bit register or texel. */
export function wordToHalf(word: number): number {
  return convert(f32, f16, word, 'nearest-even', 'amd');
}

export const CHANNEL_FORMATS: Readonly<Record<TexelFormat, ChannelFormat>> = {
  u8: integer(1, false),
  s8: integer(1, true),
  u16: integer(2, false),
  s16: integer(2, true),
  u32: integer(4, false),
  s32: integer(4, true),
  f16: half,
  f32: { ...integer(4, true), isInteger: false },
  unorm8: normalized(false),
  snorm8: normalized(true),
};
