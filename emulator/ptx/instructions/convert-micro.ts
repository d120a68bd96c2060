/** The forms of `cvt` from sm_100 on: FP4, FP6, scales and stochastic rounding. */
import { reverseBits } from '../../numerics/bits.js';
import { f32FromBits, type NarrowFormat } from '../../numerics/formats.js';
import {
  decodeScale,
  encodeScale,
  MICRO_FLOATS,
  roundStochastically,
} from '../../numerics/microscaling.js';
import { heapI32 } from '../../simd/heap.js';
import type { Decoder } from '../decode/decoder.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import { bitsOf, hasLane, LANES } from '../decode/slots.js';
import { clampOf, narrowFormatOf } from './float-modes.js';
import { onWords } from './lanewise.js';

function formatOf(packedType: string): NarrowFormat {
  const element = packedType.replace(/x[24]$/, '');
  return MICRO_FLOATS[element] ?? narrowFormatOf(element);
}

function decoderOf(type: string): (bits: number) => number {
  if (type === 'ue8m0x2') return decodeScale;
  const format = formatOf(type);
  return (bits) => format.decode(bits);
}

/** Gives one element of the result. No ZLUDA is there to follow, so a NaN is NVIDIA's. */
function encoderOf(op: Decoder): (value: number) => number {
  const saturates = op.form.saturation === 'satfinite';
  const roundsUp = op.form.rounding === 'up';
  if (op.type === 'ue8m0x2') return (value) => encodeScale(value, roundsUp, saturates);
  const format = formatOf(op.type);
  const finish = clampOf(op, format);
  return (value) => finish(saturates ? format.encodeFinite(value) : format.encode(value));
}

/** The first source goes to the upper half. */
function fromTwo(op: Decoder): Operation {
  const encode = encoderOf(op);
  const stride = bitsOf(op.type) / 2;
  return onWords(op, (a, b) => (encode(f32FromBits(a)) << stride) | encode(f32FromBits(b)));
}

function fromPair(op: Decoder): Operation {
  const [decode, encode] = [decoderOf(op.form.types[1]), encoderOf(op)];
  const [toStride, fromStride] = op.form.types.map((type) => bitsOf(type) / 2);
  const scaleOf = op.has('scaled::n2::ue8m0') ? decodeScale : (): number => 1;
  const convert = (bits: number, scale: number): number => encode(decode(bits) * scaleOf(scale));
  return onWords(
    op,
    (a, scales) => (convert(a >>> fromStride, scales >>> 8) << toStride) | convert(a, scales),
  );
}

/** Takes the bits of an f32, and random bits of which the low `count` are used. */
function randomEncoderOf(op: Decoder, count: number): (bits: number, random: number) => number {
  const [format, encode] = [formatOf(op.type), encoderOf(op)];
  const range = 1 << count;
  return (bits, random) =>
    encode(roundStochastically(format, f32FromBits(bits), (random & (range - 1)) / range));
}

function fromTwoRandomly(op: Decoder): Operation {
  const convert = randomEncoderOf(op, op.type === 'f16x2' ? 13 : 16);
  return onWords(op, (a, b, random) => (convert(a, random >>> 16) << 16) | convert(b, random));
}

/**
 * Two values share 16 random bits, which the first takes in reverse. For FP4 these are the odd
 * bytes for the first two values, and the even bytes for the last two.
 */
function randomsOfFour(bits: number, stride: number): number[] {
  const evenBytes = (word: number): number => (word & 0xff) | ((word >>> 8) & 0xff00);
  const shared = stride === 4 ? [bits >>> 8, bits].map(evenBytes) : [bits >>> 16, bits];
  return shared.flatMap((random) => [reverseBits(random) >>> 16, random]);
}

function fromFourRandomly(op: Decoder): Operation {
  const convert = randomEncoderOf(op, 16);
  const stride = bitsOf(op.type) / 4;
  const [destination, random] = [op.destination(0), op.source(2)];
  const values = op.rows('source', op.elements(1, 4), 'f32');
  return (warp, lanes) => {
    for (let lane = 0; lane < LANES; lane++) {
      if (!hasLane(lanes, lane)) continue;
      const randoms = randomsOfFour(heapI32[warp.at(random) + lane], stride);
      const codes = values.map((row, at) => convert(heapI32[warp.at(row) + lane], randoms[at]));
      heapI32[warp.at(destination) + lane] = codes.reduce((word, code) => (word << stride) | code);
    }
  };
}

export const MICRO_CONVERT_EXECUTIONS = {
  narrowTwoToMicro: define(fromTwo),
  convertMicroPair: define(fromPair),
  narrowTwoRandomly: define(fromTwoRandomly),
  narrowFourRandomly: define(fromFourRandomly),
} satisfies Executions;
