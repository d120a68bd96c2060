import { f16, f32, f32FromBits, f32ToBits } from '../../numerics/formats.js';
import { heapView } from '../../numerics/heap.js';
import { roundToIntegral } from '../../numerics/rounding.js';
import { convertNan } from '../../numerics/nans.js';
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

export function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}

function readBits(offset: number, bytes: number): number {
  if (bytes === 1) return heapView.getUint8(offset);
  return bytes === 2 ? heapView.getUint16(offset, true) : heapView.getInt32(offset, true);
}

function writeBits(offset: number, bytes: number, bits: number): void {
  if (bytes === 1) heapView.setUint8(offset, bits);
  else if (bytes === 2) heapView.setUint16(offset, bits, true);
  else heapView.setInt32(offset, bits, true);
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

const half: ChannelFormat = {
  bytes: 2,
  isInteger: false,
  read: (offset) => halfToWord(heapView.getUint16(offset, true)),
  write: (offset, word) => writeBits(offset, 2, wordToHalf(word)),
};

/** The difference between the exponent biases, in its place in an f32. */
const REBIAS = (127 - 15) << 23;

function halfToWord(bits: number): number {
  const magnitude = bits & 0x7fff;
  const isNormal = magnitude >= 0x0400 && magnitude < 0x7c00;
  if (isNormal) return ((bits & 0x8000) << 16) | ((magnitude << 13) + REBIAS);
  return (f16.isNan(bits) ? convertNan(f16, f32, bits, 'amd') : f32ToBits(f16.decode(bits))) | 0;
}

/** A float channel for a 16-bit register or texel. */
export function wordToHalf(word: number): number {
  return f32.isNan(word) ? convertNan(f32, f16, word, 'amd') : f16.encode(f32FromBits(word));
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
