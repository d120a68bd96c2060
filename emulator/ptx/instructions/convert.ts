// https://docs.nvidia.com/cuda/parallel-thread-execution/#data-movement-and-conversion-instructions-cvt
import { fromInteger } from '../../numerics/arithmetic.js';
import { f64, type FloatFormat } from '../../numerics/formats.js';
import { convertNan } from '../../numerics/nans.js';
import { isRadeonProfile, nanRuleOf } from '../../numerics/profile.js';
import { roundToIntegral } from '../../numerics/rounding.js';
import type { Decoder } from '../decode/decoder.js';
import { bitsOf, isSigned } from '../decode/slots.js';
import { define, type Definition, type Operation } from '../decode/syntax.js';
import {
  clampOf,
  flushes,
  flushingEarly,
  narrowFormatOf,
  ROUNDING,
  roundingOf,
} from './float-modes.js';
import {
  byWidth,
  clamp,
  extendToHighRow,
  onBigints,
  onWords,
  rangeOf,
  signExtend,
} from './lanewise.js';

const INTEGERS = 'u8|u16|u32|u64|s8|s16|s32|s64';
const FLOATS = 'f16|bf16|f32|f64';
const TO_INTEGRAL = 'rni|rzi|rmi|rpi';

/** In `cvt`, `.ftz` concerns only a side that is f32. */
export function flusherOf<Bits>(
  op: Decoder,
  type: string,
  format: FloatFormat<Bits>,
): (bits: Bits) => Bits {
  return type === 'f32' && flushes(op, type) ? (bits) => format.flush(bits) : (bits) => bits;
}

function resultOf<Bits>(op: Decoder, format: FloatFormat<Bits>): (bits: Bits) => Bits {
  const [flush, clampResult] = [flusherOf(op, op.type, format), clampOf(op, format)];
  return (bits) => clampResult(flush(bits));
}

/** A result fills its register, however much wider than the type that is. */
function extended(op: Decoder, operation: Operation): Operation {
  const target = op.operand(0);
  const { type } = op;
  const isWider = target.kind === 'register' && bitsOf(target.register.type) > 32;
  if (!isWider || bitsOf(type) > 32) return operation;
  const destination = op.destination(0, type);
  return (warp, lanes) => {
    operation(warp, lanes);
    extendToHighRow(warp.at(destination), type, lanes);
  };
}

function integerToInteger(op: Decoder): Operation {
  const [least, most] = rangeOf(op.type);
  if (op.has('sat')) return onBigints(op, op.types, (a) => clamp(a, least, most));
  const bits = bitsOf(op.type);
  const signed = isSigned(op.type);
  return byWidth(
    op,
    op.types,
    (a) => (signed ? signExtend(a, bits) : a & Number(most)),
    (a) => (signed ? BigInt.asIntN(bits, a) : a & most),
  );
}

function integerToFloat(op: Decoder): Operation {
  const rounding = roundingOf(op);
  const to = <Bits>(format: FloatFormat<Bits>): ((value: number | bigint) => Bits) => {
    const finish = resultOf(op, format);
    return (value) => finish(fromInteger(format, value, rounding));
  };
  if (op.type === 'f64') return onBigints(op, op.types, to(f64));
  const narrow = to(narrowFormatOf(op.type));
  return byWidth(op, op.types, narrow, (a) => BigInt(narrow(a)));
}

function floatToInteger(op: Decoder): Operation {
  const [type, sourceType] = op.types;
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
  if (sourceType === 'f64') return onBigints(op, op.types, (a) => wide(f64.decode(a)));

  const format = narrowFormatOf(sourceType);
  const flush = flusherOf(op, sourceType, format);
  const valueOf = (bits: number): number => format.decode(flush(bits));
  return byWidth(
    op,
    op.types,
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
  const replaces = rule === 'nvidia' && op.has('ftz') && op.types[1] === 'f32';
  return (bits) => convertNan(from, to, replaces ? from.canonicalNan : bits, rule);
}

/** For NVIDIA these are moves and a shift, so a NaN keeps every bit. */
function copyingBits(op: Decoder): Operation | undefined {
  if (isRadeonProfile(op.profile)) return undefined;
  switch (op.instruction.mnemonic) {
    case 'cvt.f32.f32':
    case 'cvt.f64.f64':
      return onBigints(op, op.types, (a) => a);
    case 'cvt.f32.bf16':
      return onWords(op, op.types, (a) => a << 16);
    default:
      return undefined;
  }
}

function between<From, To>(
  op: Decoder,
  from: FloatFormat<From>,
  to: FloatFormat<To>,
): (bits: From) => To {
  const rounding = roundingOf(op);
  const toIntegral = TO_INTEGRAL.split('|').some((modifier) => op.has(modifier));
  // An H100 ignores `.ftz` on the way to f16, which shows when rounding away from zero.
  const keepsSource = op.type === 'f16' && !isRadeonProfile(op.profile);
  const flush = keepsSource ? (bits: From): From => bits : flusherOf(op, op.types[1], from);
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
  const { types } = op;
  const [type, sourceType] = types;
  if (type === 'f64' && sourceType === 'f64') {
    const [round, finish] = [between(op, f64, f64), resultOf(op, f64)];
    return onBigints(op, types, (a) => (f64.isNan(a) ? finish(f64.quiet(a)) : round(a)));
  }
  if (type === 'f64') {
    const widen = between(op, narrowFormatOf(sourceType), f64);
    return onBigints(op, types, (a) => widen(Number(a)));
  }
  if (sourceType === 'f64') {
    const narrow = between(op, f64, narrowFormatOf(type));
    return onBigints(op, types, (a) => BigInt(narrow(a)));
  }
  return onWords(op, types, between(op, narrowFormatOf(sourceType), narrowFormatOf(type)));
}

function conversion(syntax: string, decode: Definition['decode']): Definition {
  return define(syntax, (op) => extended(op, decode(op)));
}

export const CONVERT_DEFINITIONS: readonly Definition[] = [
  conversion(`cvt{.sat}.${INTEGERS}.${INTEGERS}`, integerToInteger),
  conversion(`cvt.${ROUNDING}{.ftz}{.sat}.${FLOATS}.${INTEGERS}`, integerToFloat),
  // A conversion to an integer saturates with or without `.sat`.
  conversion(`cvt.${TO_INTEGRAL}{.ftz}{.sat}.${INTEGERS}.${FLOATS}`, floatToInteger),
  conversion(
    `cvt{.${ROUNDING}|${TO_INTEGRAL}}{.ftz}{.sat}.${FLOATS}.${FLOATS}`,
    (op) => copyingBits(op) ?? floatToFloat(op),
  ),
];
