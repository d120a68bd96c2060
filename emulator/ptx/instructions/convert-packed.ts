/** The forms of `cvt` for tensor-core formats, which can clamp and can pack two values. */
import { clamp } from '../../numerics/bits.js';
import type { NarrowFormat } from '../../numerics/formats.js';
import { convertNan } from '../../numerics/nans.js';
import { nanRuleOf } from '../../numerics/profile.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import type { Decoder } from '../decode/decoder.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import { calls, routine, type FastForm } from '../decode/fast-form.js';
import { callOn } from '../decode/shortcut.js';
import { bitsOf, isSigned } from '../decode/slots.js';
import { flusherOf } from './convert.js';
import { clampOf, narrowFormatOf, roundingOf } from './float-modes.js';
import { onWords } from './lanewise.js';

const TF32_UNIT = 1 << 13;

function nanConverter(op: Decoder, from: NarrowFormat, to: NarrowFormat): (bits: number) => number {
  const rule = nanRuleOf(op.profile);
  if (rule === 'nvidia' && op.form.rounding === 'nearest-away') {
    // NVIDIA rounds this form with integers: it cuts a NaN short, and `.satfinite` steps it down.
    const step = op.form.saturation ? TF32_UNIT : 0;
    return (bits) => (bits & -TF32_UNIT) - step;
  }
  if (rule === 'nvidia' || (from.width > 8 && to.width > 8)) {
    return (bits) => convertNan(from, to, bits, rule);
  }
  // ZLUDA converts FP8 in software: the sign is kept, and all the bits below it are set.
  return (bits) => (from.hasSign(bits) ? to.negate(to.canonicalNan) : to.canonicalNan);
}

function elementConverter(op: Decoder): (bits: number) => number {
  const [to, from] = op.form.types.map(narrowFormatOf);
  const rounding = roundingOf(op);
  const finite = op.form.saturation === 'satfinite';
  const [flush, finish] = [flusherOf(op, op.form.types[1], from), clampOf(op, to)];
  const nan = nanConverter(op, from, to);
  return (bits) => {
    const value = from.decode(flush(bits));
    if (Number.isNaN(value)) return nan(bits);
    return finish(finite ? to.encodeFinite(value, rounding) : to.encode(value, rounding));
  };
}

/** The first source goes to the upper half. */
function fromTwo(op: Decoder): Operation {
  const convert = elementConverter(op);
  const { width } = narrowFormatOf(op.type);
  return onWords(op, (a, b) => (convert(a) << width) | convert(b));
}

/** PTX names the upper element first, and the routines the lower one. */
function pairing(run: WarpRoutine): FastForm {
  return calls(1, (d, high, low) => [callOn(run, d, low, high)]);
}

function fromPair(op: Decoder): Operation {
  const convert = elementConverter(op);
  const [to, from] = op.form.types.map(narrowFormatOf);
  return onWords(op, (a) => (convert(a >>> from.width) << to.width) | convert(a));
}

/** Two clamped integers go to the low end, and what fits of `c` above them. */
function packIntegers(op: Decoder): Operation {
  const bits = bitsOf(op.type);
  const least = isSigned(op.type) ? -(1 << (bits - 1)) : 0;
  const most = least + (1 << bits) - 1;
  const field = (value: number): number => clamp(value, least, most) & ((1 << bits) - 1);
  const pair = (a: number, b: number): number => (field(a) << bits) | field(b);
  if (bits === 16) return onWords(op, pair);
  return onWords(op, (a, b, c) => (c << (2 * bits)) | pair(a, b));
}

export const PACKED_CONVERT_EXECUTIONS = {
  narrowOne: define((op) => onWords(op, elementConverter(op))),
  narrowTwo: define(fromTwo, {
    'cvt.rn.f16x2.f32': pairing(simd.f32PairToF16x2),
    'cvt.rn.satfinite.e4m3x2.f32': pairing(simd.f32PairToE4m3x2),
  }),
  convertPair: define(fromPair, {
    'cvt.rn.satfinite.e4m3x2.f16x2': routine(simd.f16x2ToE4m3x2),
    'cvt.rn.f16x2.e4m3x2': routine(simd.e4m3x2ToF16x2),
  }),
  packIntegers: define(packIntegers),
} satisfies Executions;
