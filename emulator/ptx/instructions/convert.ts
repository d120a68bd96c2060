// https://docs.nvidia.com/cuda/parallel-thread-execution/#data-movement-and-conversion-instructions-cvt
import { fromInteger } from '../../numerics/arithmetic.js';
import { clamp } from '../../numerics/bits.js';
import { f64, type FloatFormat } from '../../numerics/formats.js';
import { convertNan, nanResult } from '../../numerics/nans.js';
import { isRadeonProfile, nanRuleOf } from '../../numerics/profile.js';
import { roundToIntegral } from '../../numerics/rounding.js';
import { simd } from '../../simd/routines.js';
import type { Decoder } from '../decode/decoder.js';
import { calls, routine } from '../decode/fast-form.js';
import { callOn } from '../decode/shortcut.js';
import { bitsOf, constantSlot, isSigned, rowOf } from '../decode/slots.js';
import { define, type Definition, type Executions, type Operation } from '../decode/execution.js';
import { clampOf, flushes, flushingEarly, narrowFormatOf, roundingOf } from './float-modes.js';
import { byWidth, extendToHighRow, onBigints, onWords, partOf, rangeOf } from './lanewise.js';

const [ZERO, SIXTEEN, THIRTY_ONE, LOW_HALF] = [0n, 16n, 31n, 0xffffn].map(constantSlot);

/** In `cvt`, `.ftz` concerns only a side that is f32. A Radeon also treats a bf16 as one. */
export function flusherOf<Bits>(
  op: Decoder,
  type: string,
  format: FloatFormat<Bits>,
): (bits: Bits) => Bits {
  const canFlush = type === 'f32' || (type === 'bf16' && isRadeonProfile(op.profile));
  return canFlush && flushes(op, type) ? (bits) => format.flush(bits) : (bits) => bits;
}

function resultOf<Bits>(op: Decoder, format: FloatFormat<Bits>): (bits: Bits) => Bits {
  const [flush, clampResult] = [flusherOf(op, op.type, format), clampOf(op, format)];
  return (bits) => clampResult(flush(bits));
}

/** A result fills its register, however much wider than the type that is. */
function extended(convert: Definition): Definition {
  return (op) => {
    const operation = convert(op);
    const target = op.operand(0);
    const isWider = target.kind === 'register' && bitsOf(target.register.type) > 32;
    if (!isWider || bitsOf(op.type) > 32) return operation;
    const destination = op.destination(0);
    return (warp, lanes) => {
      operation(warp, lanes);
      extendToHighRow(warp.at(destination), op.type, lanes);
    };
  };
}

function integerToInteger(op: Decoder): Operation {
  const [least, most] = rangeOf(op.type);
  if (op.form.saturation) return onBigints(op, (a) => clamp(a, least, most));
  const bits = bitsOf(op.type);
  return byWidth(
    op,
    (a) => partOf(a, 0, bits, op.type),
    (a) => (isSigned(op.type) ? BigInt.asIntN(bits, a) : a & most),
  );
}

function integerToFloat(op: Decoder): Operation {
  const rounding = roundingOf(op);
  const to = <Bits>(format: FloatFormat<Bits>): ((value: number | bigint) => Bits) => {
    const finish = resultOf(op, format);
    return (value) => finish(fromInteger(format, value, rounding));
  };
  if (op.type === 'f64') return onBigints(op, to(f64));
  const narrow = to(narrowFormatOf(op.type));
  return byWidth(op, narrow, (a) => BigInt(narrow(a)));
}

/** It saturates with or without `.sat`. */
function floatToInteger(op: Decoder): Operation {
  const [type, sourceType] = op.form.types;
  const rounding = roundingOf(op);
  const [least, most] = rangeOf(type);
  const [lowest, highest] = [Number(least), Number(most)];
  // On NVIDIA's cards a NaN sets only the top bit, if either side has 64 bits.
  const topBit = isSigned(type) ? least : (most + 1n) / 2n;
  const wideNan = isRadeonProfile(op.profile) ? 0n : topBit;
  const wide = (value: number): bigint => {
    if (Number.isNaN(value)) return wideNan;
    return clamp(BigInt(roundToIntegral(clamp(value, lowest, highest), rounding)), least, most);
  };
  if (sourceType === 'f64') return onBigints(op, (a) => wide(f64.decode(a)));

  const format = narrowFormatOf(sourceType);
  const flush = flusherOf(op, sourceType, format);
  const valueOf = (bits: number): number => format.decode(flush(bits));
  return byWidth(
    op,
    (a) => roundToIntegral(clamp(valueOf(a) || 0, lowest, highest), rounding),
    (a) => wide(valueOf(Number(a))),
  );
}

function nanConverter<From, To>(
  op: Decoder,
  from: FloatFormat<From>,
  to: FloatFormat<To>,
): (bits: From) => To {
  const rule = nanRuleOf(op.profile);
  // NVIDIA flushes an f32 by an arithmetic instruction, which replaces a NaN.
  const replaces = rule === 'nvidia' && op.form.flushes && op.form.types[1] === 'f32';
  return (bits) => convertNan(from, to, replaces ? from.canonicalNan : bits, rule);
}

/** For NVIDIA these are moves and a shift, so a NaN keeps every bit. */
function copyingBits(op: Decoder): Operation | undefined {
  const { types, rounding, integralRounding, flushes, saturation } = op.form;
  const computes = rounding || integralRounding || flushes || saturation;
  if (computes || isRadeonProfile(op.profile)) return undefined;
  const [to, from] = types;
  if (to === from && bitsOf(to) >= 32) return onBigints(op, (a) => a);
  return to === 'f32' && from === 'bf16' ? onWords(op, (a) => a << 16) : undefined;
}

function between<From, To>(
  op: Decoder,
  from: FloatFormat<From>,
  to: FloatFormat<To>,
): (bits: From) => To {
  const rounding = roundingOf(op);
  const toIntegral = op.form.integralRounding !== undefined;
  // An H100 ignores `.ftz` on the way to f16, which shows when rounding away from zero.
  const keepsSource = op.type === 'f16' && !isRadeonProfile(op.profile);
  const flush = keepsSource ? (bits: From): From => bits : flusherOf(op, op.form.types[1], from);
  const [nan, finish] = [nanConverter(op, from, to), resultOf(op, to)];
  const result = op.type === 'f32' ? flushingEarly(op, to) : to;
  return (bits) => {
    const value = from.decode(flush(bits));
    if (Number.isNaN(value)) return finish(nan(bits));
    const rounded = toIntegral && Number.isFinite(value) ? roundToIntegral(value, rounding) : value;
    return finish(result.encode(rounded, rounding));
  };
}

function floatToFloat(op: Decoder): Operation {
  const copy = copyingBits(op);
  if (copy) return copy;
  const [type, sourceType] = op.form.types;
  if (type === 'f64' && sourceType === 'f64') {
    const [round, finish] = [between(op, f64, f64), resultOf(op, f64)];
    return onBigints(op, (a) =>
      f64.isNan(a) ? finish(nanResult(f64, nanRuleOf(op.profile), a)) : round(a),
    );
  }
  if (type === 'f64') {
    const widen = between(op, narrowFormatOf(sourceType), f64);
    return onBigints(op, (a) => widen(Number(a)));
  }
  if (sourceType === 'f64') {
    const narrow = between(op, f64, narrowFormatOf(type));
    return onBigints(op, (a) => BigInt(narrow(a)));
  }
  return onWords(op, between(op, narrowFormatOf(sourceType), narrowFormatOf(type)));
}

const lowHalf = calls(1, (d, a) => [callOn(simd.and32, d, a, LOW_HALF)]);

export const CONVERT_EXECUTIONS = {
  integerToInteger: define(extended(integerToInteger), {
    'cvt.s64.s32': calls(2, (d, a) => [
      callOn(simd.copy32, d, a),
      callOn(simd.shiftRightS32, rowOf(d, 1), d, THIRTY_ONE),
    ]),
    'cvt.u64.u32': calls(2, (d, a) => [
      callOn(simd.copy32, d, a),
      callOn(simd.copy32, rowOf(d, 1), ZERO),
    ]),
    'cvt.u32.u64': routine(simd.copy32),
    'cvt.u32.u16': lowHalf,
    'cvt.u16.u32': lowHalf,
    'cvt.s32.s16': calls(1, (d, a) => [
      callOn(simd.shiftLeft32, d, a, SIXTEEN),
      callOn(simd.shiftRightS32, d, d, SIXTEEN),
    ]),
  }),
  integerToFloat: define(extended(integerToFloat), {
    'cvt.rn.f32.s32': routine(simd.signedToFloat),
    'cvt.rn.f32.u32': routine(simd.unsignedToFloat),
  }),
  floatToInteger: define(extended(floatToInteger), {
    'cvt.rzi{.ftz}.s32.f32': routine(simd.floatToSigned),
  }),
  floatToFloat: define(extended(floatToFloat), {
    'cvt.f32.f16': routine(simd.f16ToF32),
    'cvt.rn.f16.f32': routine(simd.f32ToF16),
  }),
} satisfies Executions;
