import { FLOAT_FORMATS } from '../float-values.js';
import { plain, widthOf, written, type Form } from '../form.js';
import type { Values } from '../values.js';

const ROUNDINGS = '{.rn,.rz,.rm,.rp}';
const HALVES = '{f16,f16x2}';
const BRAINS = '{bf16,bf16x2}';

const ONE_OPERAND = `
  {abs,neg}{,.ftz}.{f32,f16,f16x2} {abs,neg}.{f64,bf16,bf16x2}
  {rcp,sqrt}${ROUNDINGS}{.f32,.ftz.f32,.f64}`;

const TWO_OPERANDS = `
  {add,sub,mul}{,.rn,.rz,.rm,.rp}{{,.ftz}.f32,.f64} {add,sub,mul}${ROUNDINGS}{,.ftz}.sat.f32
  {add,sub,mul}{,.rn}{,.ftz}{,.sat}.${HALVES} {add,sub,mul}{,.rn}.${BRAINS}
  div${ROUNDINGS}{.f32,.ftz.f32,.f64} copysign.{f32,f64} {min,max}.f64
  {min,max}{,.ftz}{,.NaN}{,.xorsign.abs}.{f32,f16,f16x2} {min,max}{,.NaN}{,.xorsign.abs}.${BRAINS}`;

const THREE_OPERANDS = `
  fma${ROUNDINGS}{,.ftz}{,.sat}.f32 fma${ROUNDINGS}.f64 mad{.rn,.rm}{.f32,.ftz.sat.f32,.f64}
  fma.rn{,.ftz}{,.sat,.relu}.${HALVES} fma.rn{,.relu}.${BRAINS}`;

/** Products and quotients just below the least normal number, where `.ftz` has a choice. */
function underflows(type: 'f16' | 'f32', patterns: string, operandCount: number): Form[] {
  const format = FLOAT_FORMATS[type];
  const near = (value: number, reach: number): Values => ({
    width: widthOf(type),
    edges: [],
    draw: (random) =>
      (format.encode(value) + BigInt(random.integer(-reach, reach))) |
      format.encode(random.chance(0.5) ? 0 : -0),
  });
  const operands = [near(2 ** format.minExponent, 3), near(1, 6), near(0, 0)];
  return plain(patterns, operands.slice(0, operandCount)).map((form) => ({
    ...form,
    name: `${form.name} near underflow`,
    randomSamples: 512,
  }));
}

export function floatForms(): Form[] {
  return [
    ...plain(ONE_OPERAND, ['T']),
    ...plain(TWO_OPERANDS, ['T', 'T']),
    ...plain(THREE_OPERANDS, ['T', 'T', 'T']),
    ...underflows('f32', `{mul,div}${ROUNDINGS}.ftz.f32`, 2),
    ...underflows('f32', `fma${ROUNDINGS}.ftz.f32`, 3),
    ...underflows('f16', 'mul.ftz.f16', 2),
    ...underflows('f16', 'fma.rn.ftz.f16', 3),
    ...written('{add,mul}.rn.{f32,f64}', '%d0, %a0, 0.1', ['T']),
    ...written('{add,mul}.rn.{f32,f64}', '%d0, %a0, 0d3FB999999999999A', ['T']),
    ...written('{add,mul}.rn.f32', '%d0, %a0, 0fBDCCCCCD', ['T']),
  ];
}
