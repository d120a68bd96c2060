/** What the modifiers and the profile make of a floating-point instruction. */
import { bf16, f16, f32, f64, type FloatFormat } from '../../numerics/formats.js';
import { saturate } from '../../numerics/min-max.js';
import type { NanRule } from '../../numerics/nans.js';
import { isRadeonProfile, nanRuleOf } from '../../numerics/profile.js';
import { powerOfTwo, type Rounding } from '../../numerics/rounding.js';
import type { Decoder } from '../decode/decoder.js';
import type { Operation } from '../decode/syntax.js';
import { alike, onBigints, onWords, packed, type LaneFunction } from './lanewise.js';

export const ROUNDING = 'rn|rz|rm|rp';

const ROUNDINGS: Readonly<Record<string, Rounding>> = {
  rn: 'nearest-even',
  rna: 'nearest-away',
  rz: 'zero',
  rm: 'down',
  rp: 'up',
  rni: 'nearest-even',
  rzi: 'zero',
  rmi: 'down',
  rpi: 'up',
};

const FORMATS: Readonly<Record<string, FloatFormat>> = { f16, f16x2: f16, bf16, bf16x2: bf16, f32 };

export interface FloatMode<Bits> {
  readonly format: FloatFormat<Bits>;
  readonly rounding: Rounding;
  readonly rule: NanRule;
}

export type FloatFunction = <Bits>(mode: FloatMode<Bits>, a: Bits, b: Bits, c: Bits) => Bits;

export function roundingOf(op: Decoder): Rounding {
  return op.choose(ROUNDINGS) ?? 'nearest-even';
}

/** Of one element of a type of 32 bits or fewer. */
export function narrowFormatOf(type: string): FloatFormat {
  return FORMATS[type];
}

export function isPair(type: string): boolean {
  return type.endsWith('x2');
}

/** Whether subnormal values of `type` count as zeros. */
export function flushes(op: Decoder, type: string): boolean {
  const { profile } = op;
  return op.has('ftz') || (type === 'f32' && isRadeonProfile(profile) && profile.ignoreDenormal);
}

/** Applies `.sat` or `.relu` to a result. */
export function clampOf<Bits>(op: Decoder, format: FloatFormat<Bits>): (bits: Bits) => Bits {
  if (op.has('sat')) return (bits) => saturate(format, bits);
  if (!op.has('relu')) return (bits) => bits;
  return (bits) => (format.hasSign(bits) && !format.isNan(bits) ? format.encode(0) : bits);
}

/**
 * NVIDIA decides whether to flush a result after rounding it as if exponents had no lower limit.
 * So some results go to zero that would otherwise have rounded up to the least normal number.
 */
export function flushingEarly<Bits>(op: Decoder, format: FloatFormat<Bits>): FloatFormat<Bits> {
  if (!op.has('ftz') || isRadeonProfile(op.profile)) return format;
  const leastNormal = powerOfTwo(format.minExponent);
  const encode = (value: number, rounding?: Rounding): Bits => {
    const isTiny =
      Math.abs(value) < leastNormal &&
      Math.abs(format.decode(format.encode(2 * value, rounding))) < 2 * leastNormal;
    return format.encode(isTiny ? 0 * value : value, rounding);
  };
  return Object.assign(Object.create(format) as FloatFormat<Bits>, { encode });
}

function inMode<Bits>(
  op: Decoder,
  format: FloatFormat<Bits>,
  compute: FloatFunction,
): LaneFunction<Bits> {
  const mode = {
    format: flushingEarly(op, format),
    rounding: roundingOf(op),
    rule: nanRuleOf(op.profile),
  };
  const clamp = clampOf(op, format);
  if (!flushes(op, op.type)) return (a, b, c) => clamp(compute(mode, a, b, c));
  return (a, b, c) =>
    clamp(format.flush(compute(mode, format.flush(a), format.flush(b), format.flush(c))));
}

/** For an instruction whose operands all have its type, be that f64, a narrower one or a pair. */
export function onFloats(op: Decoder, sources: number, compute: FloatFunction): Operation {
  const types = alike(op, sources);
  if (op.type === 'f64') return onBigints(op, types, inMode(op, f64, compute));
  const one = inMode(op, narrowFormatOf(op.type), compute);
  return onWords(op, types, isPair(op.type) ? packed(one) : one);
}
