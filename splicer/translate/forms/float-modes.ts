/**
 * Native code has one denormal mode and one rounding mode throughout, while each PTX instruction
 * names its own. Where the two differ, the difference is made up here.
 */
import {
  demandsOf,
  needsF32Subnormals,
  type FloatClass,
} from '../../../ptx/zluda/denormal-modes.js';
import type { Value } from '../ir/graph.js';
import { call, pure } from '../ir/operations.js';
import { FLOAT_TYPES, type ValueType } from '../ir/types.js';
import type { Site } from '../ssa/site.js';

const DIRECTED: Readonly<Partial<Record<string, string>>> = {
  zero: 'Round::to_zero',
  down: 'Round::down',
  up: 'Round::up',
};

export function floatType(site: Site, type: string): ValueType {
  const found = FLOAT_TYPES[type];
  if (!found) throw site.refuse();
  return found;
}

/** The headers' name for the instruction's rounding, unless that is to nearest even. */
export function directedRounding({ form }: Site): string | undefined {
  return DIRECTED[form.rounding ?? ''];
}

function classOf(type: ValueType): FloatClass {
  return type.name === 'float' ? 'f32' : 'f16AndF64';
}

/** Flushing can be added by hand, but subnormals that the hardware flushed are gone. */
export function requireSubnormals(site: Site): void {
  const { instruction, context } = site;
  const { denormals, ignoresDenormals } = context.job;
  const losesSingles =
    denormals.f32 === 'flush' && !ignoresDenormals && needsF32Subnormals(instruction);
  const losesOthers =
    denormals.f16AndF64 === 'flush' && demandsOf(instruction).f16AndF64 === 'preserve';
  if (!losesSingles && !losesOthers) return;
  throw site.refuse('it keeps subnormals, and the code around the range makes ZLUDA flush them');
}

/** Whether the instruction flushes values of this type and the hardware does not. */
export function flushesByHand({ form, context }: Site, type: ValueType): boolean {
  return form.flushes && context.job.denormals[classOf(type)] === 'preserve';
}

export function flushed({ build }: Site, value: Value, type: ValueType): Value {
  return value.is('flush')
    ? value
    : build.apply(pure('flush($0)', [type], type, { name: 'flush' }), value);
}

/** Applies `.ftz` to a source or a result of arithmetic. */
export function asFlushing(site: Site, value: Value, type: ValueType): Value {
  return flushesByHand(site, type) ? flushed(site, value, type) : value;
}

/** Applies `.sat` or `.relu` to a result. */
export function clamped(site: Site, value: Value, type: ValueType): Value {
  const { saturation, relu } = site.form;
  if (saturation !== 'sat' && !relu) return value;
  return site.build.apply(call(relu ? 'relu' : 'saturate', [type], type), value);
}
