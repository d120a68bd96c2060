/**
 * Native code has one denormal mode and one rounding mode throughout, while each PTX instruction
 * names its own. Where the two differ, the difference is made up here.
 */
import { demandsOf, needsF32Subnormals } from '../../../ptx/zluda/denormal-modes.js';
import { actingClassOf, inheritsMode } from '../../../ptx/zluda/flushing.js';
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

function ptxNameOf(type: ValueType): string {
  return Object.keys(FLOAT_TYPES).find((name) => FLOAT_TYPES[name] === type) ?? type.name;
}

/** Flushing can be added by hand, but subnormals that the hardware flushed are gone. */
export function requireSubnormals(site: Site): void {
  const { instruction, form, context } = site;
  const { denormals, flushes } = context.job;
  const dependsOnMode = (type: string): boolean =>
    inheritsMode(form, type) ||
    (actingClassOf(type) === 'f32'
      ? needsF32Subnormals(instruction)
      : demandsOf(instruction).f16AndF64 === 'preserve');
  const losesSubnormals = (type: string): boolean =>
    denormals[actingClassOf(type)] === 'flush' && !flushes(form, type) && dependsOnMode(type);
  const sources = form.types
    .slice(form.opcode === 'set' ? 1 : 0)
    .map((type) => type.replace('32x2', '32'));
  if (!sources.some((type) => /^b?f\d/.test(type) && losesSubnormals(type))) return;
  throw site.refuse('it keeps subnormals, and the code around it makes ZLUDA flush them');
}

/** Whether the instruction's subnormal values of this type count as zeros. */
export function flushesType({ form, context }: Site, type: ValueType): boolean {
  return context.job.flushes(form, ptxNameOf(type));
}

/** Whether they do, and the hardware does not see to it. */
export function flushesByHand(site: Site, type: ValueType): boolean {
  const mode = site.context.job.denormals[actingClassOf(ptxNameOf(type))];
  return mode === 'preserve' && flushesType(site, type);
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
