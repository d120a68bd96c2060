import { FLOAT_FORMATS, floatRange } from '../float-values.js';
import { plain, type Form, type Operand } from '../form.js';
import { typeOf } from '../spellings.js';

const SPECIALS = [0, -0, Infinity, -Infinity, NaN, 1e-40, -1e-40];
const angles = floatRange(FLOAT_FORMATS.f32, [-Math.PI, Math.PI], SPECIALS);

function approximate(patterns: string, operands: Operand[], unitAtLeastOf?: number): Form[] {
  return plain(patterns, operands).map((form) => ({
    ...form,
    randomSamples: 512,
    approximation: { type: typeOf(form.name).replace('x2', ''), unitAtLeastOf },
  }));
}

export function approximateForms(): Form[] {
  return [
    ...approximate('{rcp,sqrt,rsqrt,ex2}.approx{,.ftz}.f32', ['T']),
    ...approximate('lg2.approx{,.ftz}.f32', ['T'], 1),
    ...approximate('{sin,cos}.approx{,.ftz}.f32', [angles], 1),
    ...approximate('div.{approx,full}{,.ftz}.f32', ['T', 'T']),
    ...approximate('tanh.approx.{f32,f16,f16x2,bf16,bf16x2}', ['T']),
    ...approximate('ex2.approx.{f16,f16x2,ftz.bf16,ftz.bf16x2}', ['T']),
    ...approximate('rsqrt.approx.f64 {rcp,rsqrt}.approx.ftz.f64', ['T']),
  ];
}
