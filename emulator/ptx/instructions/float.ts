// https://docs.nvidia.com/cuda/parallel-thread-execution/#floating-point-instructions
import { add, div, fma, mul, sqrt, sub } from '../../numerics/arithmetic.js';
import type { FloatFormat } from '../../numerics/formats.js';
import { max, min } from '../../numerics/min-max.js';
import { nanResult } from '../../numerics/nans.js';
import { define, type Definition } from '../decode/syntax.js';
import { onFloats, ROUNDING, type FloatFunction, type FloatMode } from './float-modes.js';

function family(
  opcode: string,
  forms: readonly string[],
  decode: Definition['decode'],
): Definition[] {
  return forms.map((form) => define(opcode + form, decode));
}

function taking(sources: number, compute: FloatFunction): Definition['decode'] {
  return (op) => onFloats(op, sources, compute);
}

function withSign<Bits>(format: FloatFormat<Bits>, bits: Bits, negative: boolean): Bits {
  return format.hasSign(bits) === negative ? bits : format.negate(bits);
}

/** AMD changes one bit. NVIDIA adds zero to the changed value, which replaces a NaN. */
function changeSign<Bits>({ format, rule }: FloatMode<Bits>, a: Bits, negative: boolean): Bits {
  if (rule === 'nvidia' && format.isNan(a)) return nanResult(format, rule, a);
  return withSign(format, a, negative);
}

function extreme(choose: typeof min): Definition['decode'] {
  return (op) => {
    const winning = op.has('NaN') ? 'all' : 'none';
    if (op.has('xorsign') !== op.has('abs')) throw op.notModelled();
    if (!op.has('xorsign')) {
      return onFloats(op, 2, ({ format, rule }, a, b) => choose(format, a, b, rule, winning));
    }
    return onFloats(op, 2, ({ format, rule }, a, b) => {
      const [left, right] = [withSign(format, a, false), withSign(format, b, false)];
      const result = choose(format, left, right, rule, winning);
      const negative = format.hasSign(a) !== format.hasSign(b);
      return format.isNan(result) ? result : withSign(format, result, negative);
    });
  };
}

const ARITHMETIC = [
  `{.${ROUNDING}}{.ftz}{.sat}.f32`,
  `{.${ROUNDING}}.f64`,
  '{.rn}{.ftz}{.sat}.f16|f16x2',
  '{.rn}.bf16|bf16x2',
];
const FUSED = [`.${ROUNDING}{.ftz}{.sat}.f32`, `.${ROUNDING}.f64`];
const FUSED_HALVES = ['.rn{.ftz}{.sat|relu}.f16|f16x2', '.rn{.relu}.bf16|bf16x2'];
const ROUNDED = [`.${ROUNDING}{.ftz}.f32`, `.${ROUNDING}.f64`];
const SIGN = ['{.ftz}.f32|f16|f16x2', '.f64|bf16|bf16x2'];
const EXTREME = [
  '{.ftz}{.NaN}{.xorsign}{.abs}.f32|f16|f16x2',
  '{.NaN}{.xorsign}{.abs}.bf16|bf16x2',
  '.f64',
];

const fused = taking(3, (mode, a, b, c) => fma(mode.format, a, b, c, mode.rounding, mode.rule));

/** Unlike NVIDIA's other f64 operations, its division prefers the first operand's NaN. */
const quotient = taking(2, ({ format, rounding, rule }, a, b) =>
  format.isNan(a) ? nanResult(format, rule, a) : div(format, a, b, rounding, rule),
);

// prettier-ignore
export const FLOAT_DEFINITIONS: readonly Definition[] = [
  ...family('add', ARITHMETIC, taking(2, ({ format, rounding, rule }, a, b) => add(format, a, b, rounding, rule))),
  ...family('sub', ARITHMETIC, taking(2, ({ format, rounding, rule }, a, b) => sub(format, a, b, rounding, rule))),
  ...family('mul', ARITHMETIC, taking(2, ({ format, rounding, rule }, a, b) => mul(format, a, b, rounding, rule))),
  ...family('fma', [...FUSED, ...FUSED_HALVES], fused),
  ...family('mad', FUSED, fused),
  ...family('div', ROUNDED, quotient),
  ...family('rcp', ROUNDED, taking(1, ({ format, rounding, rule }, a) => div(format, format.encode(1), a, rounding, rule))),
  ...family('sqrt', ROUNDED, taking(1, ({ format, rounding, rule }, a) => sqrt(format, a, rounding, rule))),
  ...family('abs', SIGN, taking(1, (mode, a) => changeSign(mode, a, false))),
  ...family('neg', SIGN, taking(1, (mode, a) => changeSign(mode, a, !mode.format.hasSign(a)))),
  ...family('min', EXTREME, extreme(min)),
  ...family('max', EXTREME, extreme(max)),
  define('copysign.f32|f64', taking(2, ({ format }, a, b) => withSign(format, b, format.hasSign(a)))),
];
