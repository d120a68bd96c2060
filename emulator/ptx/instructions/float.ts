// https://docs.nvidia.com/cuda/parallel-thread-execution/#floating-point-instructions
import { add, div, fma, mul, sqrt, sub } from '../../numerics/arithmetic.js';
import type { FloatFormat } from '../../numerics/formats.js';
import { max, min } from '../../numerics/min-max.js';
import { nanResult } from '../../numerics/nans.js';
import { isRadeonProfile } from '../../numerics/profile.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import type { Decoder } from '../decode/decoder.js';
import { define, type Definition, type Execution, type Executions } from '../decode/execution.js';
import { calls, routine } from '../decode/fast-form.js';
import { callOn } from '../decode/shortcut.js';
import { constantSlot } from '../decode/slots.js';
import { byMode, onFloats, type FloatFunction, type FloatMode } from './float-modes.js';
import { unlessNarrowed } from './narrowed-product.js';

const ONE_F32 = constantSlot(0x3f80_0000n);

function taking(compute: FloatFunction): Definition {
  return (op) => onFloats(op, compute);
}

function withSign<Bits>(format: FloatFormat<Bits>, bits: Bits, negative: boolean): Bits {
  return format.hasSign(bits) === negative ? bits : format.negate(bits);
}

/** AMD changes one bit. NVIDIA adds zero to the changed value, which replaces a NaN. */
function changeSign<Bits>({ format, rule }: FloatMode<Bits>, a: Bits, negative: boolean): Bits {
  if (rule === 'nvidia' && format.isNan(a)) return nanResult(format, rule, a);
  return withSign(format, a, negative);
}

function extreme(choose: typeof min): Definition {
  return (op) => {
    const winning = op.has('NaN') ? 'all' : 'none';
    if (op.has('xorsign') !== op.has('abs')) throw op.notModelled();
    if (!op.has('xorsign')) {
      return onFloats(op, ({ format, rule }, a, b) => choose(format, a, b, rule, winning));
    }
    return onFloats(op, ({ format, rule }, a, b) => {
      const [left, right] = [withSign(format, a, false), withSign(format, b, false)];
      const result = choose(format, left, right, rule, winning);
      const negative = format.hasSign(a) !== format.hasSign(b);
      return format.isNan(result) ? result : withSign(format, result, negative);
    });
  };
}

function fastForms(
  opcode: 'add' | 'sub' | 'mul' | 'fma' | 'min' | 'max',
  rounding = '',
): Execution['fastForms'] {
  const [keeping, flushing] = [simd[`${opcode}F32`], simd[`${opcode}F32Flushing`]];
  const onPairs = (op: Decoder): WarpRoutine =>
    simd[`${opcode}F16x2${isRadeonProfile(op.profile) ? 'Amd' : ''}`];
  return {
    [`${opcode}${rounding}.f16`]: routine(simd[`${opcode}F16`]),
    [`${opcode}${rounding}.f16x2`]: (op) => routine(onPairs(op))(op),
    [`${opcode}${rounding}{.ftz}.f32`]: byMode(routine(keeping), routine(flushing)),
  };
}

function rounded(operate: typeof add): Definition {
  return taking(({ format, rounding, rule }, a, b) => operate(format, a, b, rounding, rule));
}

const fused = taking((mode, a, b, c) => fma(mode.format, a, b, c, mode.rounding, mode.rule));

/** Unlike NVIDIA's other f64 operations, its division prefers the first operand's NaN. */
const quotient = taking(({ format, rounding, rule }, a, b) =>
  format.isNan(a) ? nanResult(format, rule, a) : div(format, a, b, rounding, rule),
);

// prettier-ignore
export const FLOAT_EXECUTIONS = {
  addFloat: define(rounded(add), fastForms('add', '{.rn}')),
  subtractFloat: define(rounded(sub), fastForms('sub', '{.rn}')),
  multiplyFloat: unlessNarrowed(define(rounded(mul), fastForms('mul', '{.rn}'))),
  fma: unlessNarrowed(define(fused, fastForms('fma', '.rn'))),
  divideFloat: define(quotient, { 'div.rn.f32': byMode(routine(simd.quotientF32)) }),
  rcp: define(taking(({ format, rounding, rule }, a) => div(format, format.encode(1), a, rounding, rule)), {
    'rcp.rn.f32': byMode(calls(1, (d, a) => [callOn(simd.quotientF32, d, ONE_F32, a)])),
  }),
  sqrt: define(taking(({ format, rounding, rule }, a) => sqrt(format, a, rounding, rule)), {
    'sqrt.rn.f32': byMode(routine(simd.rootF32)),
  }),
  // What becomes of a NaN depends on the profile, so the routines leave it to the definition.
  absFloat: define(taking((mode, a) => changeSign(mode, a, false)), {
    'abs.f16|f16x2': routine(simd.absoluteF16x2),
    'abs.f32': byMode(routine(simd.absoluteF32)),
  }),
  negateFloat: define(taking((mode, a) => changeSign(mode, a, !mode.format.hasSign(a))), {
    'neg.f16|f16x2': routine(simd.negatedF16x2),
    'neg.f32': byMode(routine(simd.negatedF32)),
  }),
  minFloat: define(extreme(min), fastForms('min')),
  maxFloat: define(extreme(max), fastForms('max')),
  copysign: define(taking(({ format }, a, b) => withSign(format, b, format.hasSign(a)))),
} satisfies Executions;
