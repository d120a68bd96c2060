/** The forms of `cvt` for tensor-core formats, which can clamp and can pack two values. */
import { bf16, e4m3, e5m2, f16, f32, tf32, type NarrowFormat } from '../../numerics/formats.js';
import { convertNan } from '../../numerics/nans.js';
import { nanRuleOf } from '../../numerics/profile.js';
import type { Decoder } from '../decode/decoder.js';
import { define, type Definition, type Operation } from '../decode/syntax.js';
import { flusherOf } from './convert.js';
import { clampOf, roundingOf } from './float-modes.js';
import { clamp, onWords } from './lanewise.js';

const ELEMENTS: Readonly<Record<string, NarrowFormat>> = { f32, tf32, f16, bf16, e4m3, e5m2 };

const TF32_UNIT = 1 << 13;

function elementOf(type: string): NarrowFormat {
  return ELEMENTS[type.replace('x2', '')];
}

function nanConverter(op: Decoder, from: NarrowFormat, to: NarrowFormat): (bits: number) => number {
  const rule = nanRuleOf(op.profile);
  if (rule === 'nvidia' && op.has('rna')) {
    // NVIDIA rounds this form with integers: it cuts a NaN short, and `.satfinite` steps it down.
    const step = op.has('satfinite') ? TF32_UNIT : 0;
    return (bits) => (bits & -TF32_UNIT) - step;
  }
  if (rule === 'nvidia' || (from.width > 8 && to.width > 8)) {
    return (bits) => convertNan(from, to, bits, rule);
  }
  // ZLUDA converts FP8 in software: the sign is kept, and all the bits below it are set.
  return (bits) => (from.hasSign(bits) ? to.negate(to.canonicalNan) : to.canonicalNan);
}

function elementConverter(op: Decoder): (bits: number) => number {
  const [to, from] = op.types.map(elementOf);
  const rounding = roundingOf(op);
  const finite = op.has('satfinite');
  const [flush, finish] = [flusherOf(op, op.types[1], from), clampOf(op, to)];
  const nan = nanConverter(op, from, to);
  return (bits) => {
    const value = from.decode(flush(bits));
    if (Number.isNaN(value)) return nan(bits);
    return finish(finite ? to.encodeFinite(value, rounding) : to.encode(value, rounding));
  };
}

function single(op: Decoder): Operation {
  return onWords(op, op.types, elementConverter(op));
}

/** The first source goes to the upper half. */
function fromTwo(op: Decoder): Operation {
  const convert = elementConverter(op);
  const { width } = elementOf(op.type);
  return onWords(op, [op.type, 'f32', 'f32'], (a, b) => (convert(a) << width) | convert(b));
}

function fromPair(op: Decoder): Operation {
  const convert = elementConverter(op);
  const [to, from] = op.types.map(elementOf);
  return onWords(op, op.types, (a) => (convert(a >>> from.width) << to.width) | convert(a));
}

/** Two clamped integers go to the low end, and what fits of `c` above them. */
function packIntegers(op: Decoder): Operation {
  const type = op.instruction.modifiers.find((modifier) => /^[us]\d/.test(modifier)) ?? op.type;
  const bits = Number(type.slice(1));
  const least = type.startsWith('s') ? -(1 << (bits - 1)) : 0;
  const most = least + (1 << bits) - 1;
  const field = (value: number): number => clamp(value, least, most) & ((1 << bits) - 1);
  const pair = (a: number, b: number): number => (field(a) << bits) | field(b);
  if (bits === 16) return onWords(op, ['u32', 's32', 's32'], pair);
  return onWords(op, ['u32', 's32', 's32', 'b32'], (a, b, c) => (c << (2 * bits)) | pair(a, b));
}

export const PACKED_CONVERT_DEFINITIONS: readonly Definition[] = [
  define('cvt.rn|rz{.relu}{.satfinite}.f16|bf16|tf32.f32', single),
  define('cvt.rna{.satfinite}.tf32.f32', single),
  define('cvt.rn|rz{.relu}{.satfinite}.f16x2|bf16x2.f32', fromTwo),
  define('cvt.rn.satfinite{.relu}.e4m3x2|e5m2x2.f32', fromTwo),
  define('cvt.rn.satfinite{.relu}.e4m3x2|e5m2x2.f16x2', fromPair),
  define('cvt.rn{.relu}.f16x2.e4m3x2|e5m2x2', fromPair),
  define('cvt.pack.sat.u16|s16.s32', packIntegers),
  define('cvt.pack.sat.u2|s2|u4|s4|u8|s8.s32.b32', packIntegers),
];
