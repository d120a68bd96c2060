/** The manual only bounds these. Outside the Radeon profiles they are correctly rounded. */
import { roundedFunction, type ApproximateFunction } from '../../numerics/approximate.js';
import { div, mul } from '../../numerics/arithmetic.js';
import { f32, f64 } from '../../numerics/formats.js';
import { nanResult } from '../../numerics/nans.js';
import { isRadeonProfile, nanRuleOf } from '../../numerics/profile.js';
import { WMMA_APPROXIMATIONS } from '../../numerics/wmma-approximations.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import { approximationKey, foldOf, ZLUDA_APPROXIMATIONS } from '../../zluda/approximations.js';
import type { Decoder } from '../decode/decoder.js';
import {
  define,
  type Definition,
  type Execution,
  type Executions,
  type Operation,
} from '../decode/execution.js';
import { constantSlot, sharedRows } from '../decode/slots.js';
import { flushes, isPair, narrowFormatOf, onFloats, type FloatFunction } from './float-modes.js';
import { onBigints, onWords, packed, type LaneFunction } from './lanewise.js';

/** As heap offsets. */
const SPARE = -4 * sharedRows(1);
const DIVIDENDS = -4 * sharedRows(1);
const ONES = -4 * constantSlot(0x3f80_0000n);

/**
 * Tries a routine on the last source, and for a division multiplies the first by its result. This is
 * no shortcut, because the report has to hear of each approximate instruction that ran.
 */
function withRoutine(op: Decoder, routine: WarpRoutine, plain: Operation): Operation {
  const slots = op.scalarSlots();
  if (!slots || op.code.entry.options.plain) return plain;
  const [d, a, last = a] = slots;
  const divides = op.form.opcode === 'div';
  return (warp, lanes) => {
    // Idle lanes hold anything, which could make a routine decline.
    simd.selectLanes(SPARE, 4 * warp.at(last), ONES, lanes);
    if (divides) simd.selectLanes(DIVIDENDS, 4 * warp.at(a), ONES, lanes);
    if (routine(SPARE, SPARE, 0, 0) && (!divides || simd.mulF32(SPARE, DIVIDENDS, SPARE, 0))) {
      simd.mergeLanes(4 * warp.at(d), SPARE, lanes);
    } else plain(warp, lanes);
  };
}

/** The functions quiet a NaN that they pass on, which gfx11 does not. Narrowing to a pair does. */
function withProfileNans(op: Decoder, compute: LaneFunction<number>): LaneFunction<number> {
  const rule = nanRuleOf(op.profile);
  if (rule === 'amd' || isPair(op.type)) return compute;
  const format = narrowFormatOf(op.type);
  const hasTwoSources = op.form.opcode === 'div';
  return (a, b) => {
    const last = hasTwoSources ? b : a;
    const passesNan = format.isNan(a) || format.isNan(last);
    return passesNan ? nanResult(format, rule, a, last) : compute(a, b, 0, 0);
  };
}

function underZluda(op: Decoder, routine: WarpRoutine | undefined): Operation {
  const lowered = ZLUDA_APPROXIMATIONS[approximationKey(op.form)];
  if (!lowered) throw op.undefinedInProfile('These do: --numerics wmma, sm_90 or exact.');
  const compute = withProfileNans(op, lowered);
  const folded = foldOf(op.code.definition, op.instruction);
  if (folded) return onWords(op, folded);
  const isFlushed = flushes(op, op.type);
  const plain = isFlushed
    ? onWords(op, (a, b) => f32.flush(compute(f32.flush(a), f32.flush(b), 0, 0)))
    : onWords(op, isPair(op.type) ? packed(compute) : compute);
  // The routines are the bare instructions, which flush. The product of a division does not.
  const fits = op.form.opcode === 'div' ? !isFlushed : op.form.flushes;
  return routine && fits ? withRoutine(op, routine, plain) : plain;
}

/** Undefined where `wmma` computes as `zluda` does. */
function underWmma(op: Decoder, elsewhere: Definition): Operation | undefined {
  // A port gets these from correctly rounded divisions and roots.
  if (op.type === 'f64') return elsewhere(op);
  const compute = WMMA_APPROXIMATIONS[approximationKey(op.form)];
  return compute && onWords(op, isPair(op.type) ? packed(compute) : compute);
}

/** @param routine For the Radeon profiles. */
function approximate(elsewhere: Definition, routine?: WarpRoutine): Execution {
  return define((op) => {
    const own = op.profile.name === 'wmma' ? underWmma(op, elsewhere) : undefined;
    const operation =
      own ?? (isRadeonProfile(op.profile) ? underZluda(op, routine) : elsewhere(op));
    const { mnemonic } = op.form;
    return (warp, lanes) => {
      warp.context.block.approximations.add(mnemonic);
      operation(warp, lanes);
    };
  });
}

function unary(name: ApproximateFunction): Definition {
  return (op) => onFloats(op, ({ format, rule }, a) => roundedFunction(format, name, a, rule));
}

/** These two read the upper word of their source, and clear the lower one of their result. */
function upperWord(name: 'rcp' | 'rsqrt'): Definition {
  const UPPER = 0xffffffffn << 32n;
  return (op) =>
    onBigints(op, (a) => {
      const result = f64.flush(roundedFunction(f64, name, f64.flush(a & UPPER), 'nvidia'));
      return (f64.isNan(result) ? f64.canonicalNan : result) & UPPER;
    });
}

const quotient: FloatFunction = ({ format, rounding, rule }, a, b) =>
  div(format, a, b, rounding, rule);

/** The manual defines it as a product with the reciprocal, which above 2^126 is flushed to zero. */
const fastQuotient: FloatFunction = (mode, a, b, c) => {
  const { format, rounding, rule } = mode;
  if (!(Math.abs(format.decode(b)) > 2 ** 126)) return quotient(mode, a, b, c);
  return mul(format, a, format.encode(format.hasSign(b) ? -0 : 0), rounding, rule);
};

export const APPROXIMATE_EXECUTIONS = {
  approximateRcp: approximate(unary('rcp'), simd.approximateRcp),
  approximateSqrt: approximate(unary('sqrt'), simd.approximateSqrt),
  rsqrt: approximate(unary('rsqrt'), simd.approximateRsqrt),
  rcpOfUpperWord: approximate(upperWord('rcp')),
  rsqrtOfUpperWord: approximate(upperWord('rsqrt')),
  sin: approximate(unary('sin')),
  cos: approximate(unary('cos')),
  lg2: approximate(unary('lg2')),
  ex2: approximate(unary('ex2'), simd.approximateEx2),
  tanh: approximate(unary('tanh')),
  divideApproximately: approximate((op) => onFloats(op, fastQuotient), simd.approximateRcp),
  divideInFullRange: approximate((op) => onFloats(op, quotient)),
} satisfies Executions;
