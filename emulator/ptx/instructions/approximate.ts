/** The manual only bounds these. Outside the Radeon profiles they are correctly rounded. */
import { roundedFunction, type ApproximateFunction } from '../../numerics/approximate.js';
import { div, mul } from '../../numerics/arithmetic.js';
import { f32, f64 } from '../../numerics/formats.js';
import { describeProfile, isRadeonProfile } from '../../numerics/profile.js';
import { cannotRun } from '../../../support/errors.js';
import { isConstant } from '../decode/constant-operands.js';
import type { Decoder } from '../decode/decoder.js';
import { define, type Definition, type Operation } from '../decode/syntax.js';
import { withKernel, withQuotientKernels } from '../fast/approximations.js';
import { flushes, isPair, onFloats, type FloatFunction } from './float-modes.js';
import { alike, onBigints, onWords, packed, type LaneFunction } from './lanewise.js';
import { ZLUDA_APPROXIMATIONS, ZLUDA_FOLDS, ZLUDA_WHOLE_FOLDS } from './zluda-approximations.js';

function foldOf(op: Decoder, form: string, sources: number): LaneFunction<number> | undefined {
  const isKnown = (index: number): boolean => isConstant(op.code.definition, op.operand(index));
  if (!ZLUDA_FOLDS[form] || !isKnown(sources)) return undefined;
  return (isKnown(1) ? ZLUDA_WHOLE_FOLDS[form] : undefined) ?? ZLUDA_FOLDS[form];
}

function underZluda(op: Decoder, sources: number): Operation {
  const { opcode, mnemonic } = op.instruction;
  const precision = op.has('full') ? 'full' : 'approx';
  const form = `${opcode}.${precision}${op.has('ftz') ? '.ftz' : ''}.${op.type}`;
  const compute = ZLUDA_APPROXIMATIONS[form];
  if (!compute) {
    const message = `the profile ${describeProfile(op.profile)} does not define ${mnemonic}`;
    const hint = 'These do: --numerics sm_90 or exact.';
    throw cannotRun('undefined-form', message, { location: op.location, hint });
  }
  const types = alike(op, sources);
  const folded = foldOf(op, form, sources);
  if (folded) return onWords(op, types, folded);
  if (!flushes(op, op.type)) {
    const keeping = onWords(op, types, isPair(op.type) ? packed(compute) : compute);
    return form === 'div.approx.f32' ? withQuotientKernels(op, keeping) : keeping;
  }
  const plain = onWords(op, types, (a, b) => f32.flush(compute(f32.flush(a), f32.flush(b), 0, 0)));
  return withKernel(op, compute, plain);
}

function approximate(syntax: string, sources: number, plain: Definition['decode']): Definition {
  return define(syntax, (op) => {
    const operation = isRadeonProfile(op.profile) ? underZluda(op, sources) : plain(op);
    const { mnemonic } = op.instruction;
    return (warp, lanes) => {
      warp.context.block.approximations.add(mnemonic);
      operation(warp, lanes);
    };
  });
}

function unary(name: ApproximateFunction, form: string): Definition {
  return approximate(`${name}.approx${form}`, 1, (op) =>
    onFloats(op, 1, ({ format, rule }, a) => roundedFunction(format, name, a, rule)),
  );
}

/** These two read the upper word of their source, and clear the lower one of their result. */
function upperWord(name: 'rcp' | 'rsqrt'): Definition {
  const UPPER = 0xffffffffn << 32n;
  return approximate(`${name}.approx.ftz.f64`, 1, (op) =>
    onBigints(op, alike(op, 1), (a) => {
      const result = f64.flush(roundedFunction(f64, name, f64.flush(a & UPPER), 'nvidia'));
      return (f64.isNan(result) ? f64.canonicalNan : result) & UPPER;
    }),
  );
}

const quotient: FloatFunction = ({ format, rounding, rule }, a, b) =>
  div(format, a, b, rounding, rule);

/** The manual defines it as a product with the reciprocal, which above 2^126 is flushed to zero. */
const fastQuotient: FloatFunction = (mode, a, b, c) => {
  const { format, rounding, rule } = mode;
  if (!(Math.abs(format.decode(b)) > 2 ** 126)) return quotient(mode, a, b, c);
  return mul(format, a, format.encode(format.hasSign(b) ? -0 : 0), rounding, rule);
};

export const APPROXIMATE_DEFINITIONS: readonly Definition[] = [
  unary('rcp', '{.ftz}.f32'),
  unary('sqrt', '{.ftz}.f32'),
  unary('rsqrt', '{.ftz}.f32'),
  unary('rsqrt', '.f64'),
  upperWord('rcp'),
  upperWord('rsqrt'),
  unary('sin', '{.ftz}.f32'),
  unary('cos', '{.ftz}.f32'),
  unary('lg2', '{.ftz}.f32'),
  unary('ex2', '{.ftz}.f32'),
  unary('ex2', '.f16|f16x2'),
  unary('ex2', '.ftz.bf16|bf16x2'),
  unary('tanh', '.f32|f16|f16x2|bf16|bf16x2'),
  approximate('div.approx{.ftz}.f32', 2, (op) => onFloats(op, 2, fastQuotient)),
  approximate('div.full{.ftz}.f32', 2, (op) => onFloats(op, 2, quotient)),
];
