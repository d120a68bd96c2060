/** What the form and the profile make of a floating-point instruction. */
import { convert } from '../../numerics/arithmetic.js';
import { bf16, f32, f64, type FloatFormat, type NarrowFormat } from '../../numerics/formats.js';
import { formatOf, type Element } from '../../numerics/matrix/elements.js';
import { saturate } from '../../numerics/min-max.js';
import type { NanRule } from '../../numerics/nans.js';
import { isRadeonProfile, nanRuleOf } from '../../numerics/profile.js';
import { flushingTinyResults } from '../../numerics/range-edges.js';
import type { Rounding } from '../../numerics/rounding.js';
import type { Decoder } from '../decode/decoder.js';
import type { Operation } from '../decode/execution.js';
import type { FastForm } from '../decode/fast-form.js';
import { onBigints, onWords, packed, type LaneFunction } from './lanewise.js';

export interface FloatMode<Bits> {
  readonly format: FloatFormat<Bits>;
  readonly rounding: Rounding;
  readonly rule: NanRule;
}

export type FloatFunction = <Bits>(mode: FloatMode<Bits>, a: Bits, b: Bits, c: Bits) => Bits;

export function roundingOf({ form }: Decoder): Rounding {
  return form.rounding ?? form.integralRounding ?? 'nearest-even';
}

/** Of one element of a type of 32 bits or fewer. */
export function narrowFormatOf(type: string): NarrowFormat {
  return formatOf(type.replace('x2', '') as Element);
}

export function isPair(type: string): boolean {
  return type.endsWith('x2');
}

/** Whether subnormal values of `type` count as zeros. */
export function flushes(op: Decoder, type: string): boolean {
  return op.code.entry.zludaFlushes?.(op.form, type) ?? op.form.flushes;
}

/** For f32 operands, which the profile may flush or keep whatever `.ftz` says. */
export function byMode(keeping: FastForm, flushing?: FastForm): FastForm {
  return (op) => (flushes(op, 'f32') ? flushing : keeping)?.(op);
}

/** Applies `.sat` or `.relu` to a result. */
export function clampOf<Bits>(op: Decoder, format: FloatFormat<Bits>): (bits: Bits) => Bits {
  if (op.form.saturation === 'sat') return (bits) => saturate(format, bits);
  if (!op.form.relu) return (bits) => bits;
  return (bits) => (format.hasSign(bits) && !format.isNan(bits) ? format.encode(0) : bits);
}

/** A pair of f32 flushes as one f32 does. */
function flushedType({ type }: Decoder): string {
  return type === 'f32x2' ? 'f32' : type;
}

/** The format that an instruction rounds its result to. A Radeon's division flushes only afterwards. */
export function flushingEarly<Bits>(op: Decoder, format: FloatFormat<Bits>): FloatFormat<Bits> {
  const divides = op.form.opcode === 'div' || op.form.opcode === 'rcp';
  if (divides && isRadeonProfile(op.profile)) return format;
  return flushes(op, flushedType(op)) ? flushingTinyResults(format) : format;
}

export function inMode<Bits>(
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
  if (!flushes(op, flushedType(op))) return (a, b, c) => clamp(compute(mode, a, b, c));
  return (a, b, c) =>
    clamp(format.flush(compute(mode, format.flush(a), format.flush(b), format.flush(c))));
}

/** A Radeon has no such instructions for bf16, so an `fma` rounds twice there. */
const ARITHMETIC = ['add', 'sub', 'mul', 'fma'];

function throughF32(compute: LaneFunction<number>): LaneFunction<number> {
  const widened = (bits: number): number => (bits << 16) >>> 0;
  return (a, b, c) =>
    convert(f32, bf16, compute(widened(a), widened(b), widened(c), 0), 'nearest-even', 'amd');
}

/** For an instruction whose operands all have its type, be that f64, a narrower one or a pair. */
export function onFloats(op: Decoder, compute: FloatFunction): Operation {
  if (op.type === 'f64') return onBigints(op, inMode(op, f64, compute));
  const format = narrowFormatOf(op.type);
  const isWidened =
    format === bf16 && isRadeonProfile(op.profile) && ARITHMETIC.includes(op.form.opcode);
  const one = isWidened ? throughF32(inMode(op, f32, compute)) : inMode(op, format, compute);
  return onWords(op, isPair(op.type) ? packed(one) : one);
}
