import {
  amdApproximateF16,
  amdApproximateF32,
  isExactInF16,
  roundedFunction,
  type ApproximateFunction,
} from '../../numerics/approximate.js';
import { add, fma, mul, sub } from '../../numerics/arithmetic.js';
import { f16, f32, f64 } from '../../numerics/formats.js';
import { max, min } from '../../numerics/min-max.js';
import { nanResult } from '../../numerics/nans.js';
import { flushingTinyResults } from '../../numerics/range-edges.js';
import { roundToIntegral, type Rounding } from '../../numerics/rounding.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import {
  B32,
  BIT,
  F16,
  F32,
  F64,
  I16,
  I32,
  unflushed,
  type FloatKind,
  type Kind,
  type Value,
} from '../alu/kinds.js';
import { accumulating, op, packed, type Operation, type OperationTable } from '../alu/operation.js';
import type { FloatMode } from '../float-mode.js';
import {
  divisionFixup,
  divisionScale,
  fract,
  frexpExponent,
  frexpMantissa,
  ldexpIn,
  rescaledFma,
  scalesQuotient,
  twoOverPiSegment,
} from './float-parts.js';

const F16_ROUTINES = ['add', 'sub', 'mul', 'fma', 'min', 'max'] as const;
const F32_ROUTINES = [
  ...F16_ROUTINES,
  ...(['minOfThree', 'maxOfThree', 'trunc', 'ceil', 'floor', 'nearest', 'ldexp'] as const),
  ...(['divisionScale', 'divisionFixup'] as const),
];

type Binary<V> = (a: V, b: V, mode: FloatMode) => V;
type Routines = Partial<Record<(typeof F32_ROUTINES)[number] | ApproximateFunction, WarpRoutine>>;
type Orderings<V> = Record<'least' | 'most' | 'minimum' | 'maximum', Binary<V>>;

/** `least` and `most` prefer a number to a NaN; gfx12's `minimum` and `maximum` do the opposite. */
function orderingsOf<V extends Value>({ format }: FloatKind<V>): Orderings<V> {
  return {
    least: (a, b, { ieee, nanRule }) => min(format, a, b, nanRule, ieee ? 'signalling' : 'none'),
    most: (a, b, { ieee, nanRule }) => max(format, a, b, nanRule, ieee ? 'signalling' : 'none'),
    minimum: (a, b) => min(format, a, b, 'amd', 'all'),
    maximum: (a, b) => max(format, a, b, 'amd', 'all'),
  };
}

/** `add` or one of its kin, under the mode. */
function inMode<V extends Value>({ format }: FloatKind<V>, operate: typeof add): Binary<V> {
  return (a, b, mode) =>
    operate(mode.resultFormat(format), a, b, mode.rounding(format), mode.nanRule);
}

function fusedIn<V extends Value>({ format }: FloatKind<V>, a: V, b: V, c: V, mode: FloatMode): V {
  return fma(mode.resultFormat(format), a, b, c, mode.rounding(format), mode.nanRule);
}

/** A function of one float, which gets only numbers. */
function unary<V extends Value>(
  T: FloatKind<V>,
  compute: (a: V, mode: FloatMode) => V,
  extras?: Pick<Operation, 'simd' | 'approximate' | 'transcendental'>,
): Operation {
  const { format } = T;
  const lane = (a: V, mode: FloatMode): V =>
    format.isNan(a) ? nanResult(format, mode.nanRule, a) : compute(a, mode);
  return op(T, [T], lane, extras);
}

/** What exists for f16, f32 and f64. The routines of min and max decline any NaN source. */
function everyWidth<V extends Value>(
  T: FloatKind<V>,
  Exponent: Kind<number>,
  routines: Routines,
): OperationTable {
  const { format } = T;
  const t = `f${format.width}`;
  const { least, most, minimum, maximum } = orderingsOf(T);
  const integral = (rounding: Rounding, routine?: WarpRoutine): Operation =>
    unary(T, (a) => format.encode(roundToIntegral(format.decode(a), rounding)), { simd: routine });
  // What an instruction only selects or passes on is not flushed as a result.
  const Raw = unflushed(T);
  const Quotient = format.width === 16 ? T : Raw;
  // prettier-ignore
  return {
    [`v_add_${t}`]:        op(T, [T, T], inMode(T, add), { simd: routines.add }),
    [`v_mul_${t}`]:        op(T, [T, T], inMode(T, mul), { simd: routines.mul, mayUnderflow: true }),
    [`v_fma_${t}`]:        op(T, [T, T, T], (a, b, c, mode) => fusedIn(T, a, b, c, mode), { simd: routines.fma, mayUnderflow: true }),
    [`v_min_${t}`]:        op(Raw, [T, T], least, { simd: routines.min }),
    [`v_max_${t}`]:        op(Raw, [T, T], most, { simd: routines.max }),
    [`v_minimum_${t}`]:    op(Raw, [T, T], minimum, { simd: routines.min }),
    [`v_maximum_${t}`]:    op(Raw, [T, T], maximum, { simd: routines.max }),
    [`v_trunc_${t}`]:      integral('zero', routines.trunc),
    [`v_ceil_${t}`]:       integral('up', routines.ceil),
    [`v_floor_${t}`]:      integral('down', routines.floor),
    [`v_rndne_${t}`]:      integral('nearest-even', routines.nearest),
    [`v_fract_${t}`]:      unary(T, (a, mode) => fract(format, a, mode.rounding(format))),
    [`v_ldexp_${t}`]:      op(T, [T, Exponent], (a, b, mode) => ldexpIn(format, a, b, mode), { simd: routines.ldexp, mayUnderflow: true }),
    [`v_frexp_mant_${t}`]: unary(T, (a) => frexpMantissa(format, a)),
    [`v_frexp_exp_i${Exponent.bits}_${t}`]: op(Exponent, [T], (a) => frexpExponent(format, a)),
    [`v_div_fixup_${t}`]:  op(Quotient, [Raw, T, T], (a, b, c, mode) => divisionFixup(Quotient === T ? mode.resultFormat(format) : format, [a, b, c], mode.rounding(format)), { simd: routines.divisionFixup }),
  };
}

/** What exists for f16 and f32. */
function narrowWidths(
  T: FloatKind<number>,
  routines: Routines,
  transcendental: (name: ApproximateFunction, routine?: WarpRoutine) => Operation,
): OperationTable {
  const { format } = T;
  const t = `f${format.width}`;
  const common = everyWidth(T, format.width === 16 ? I16 : I32, routines);
  const { least, most, minimum, maximum } = orderingsOf(T);
  const Raw = unflushed(T);
  const nested = (outer: Binary<number>, inner: Binary<number>, routine?: WarpRoutine): Operation =>
    op(Raw, [T, T, T], (a, b, c, mode) => outer(inner(a, b, mode), c, mode), { simd: routine });
  const difference = inMode(T, sub);
  // Unlike the manuals' pseudocode, a card keeps -0 below +0 here.
  const median = (a: number, b: number, c: number, mode: FloatMode): number => {
    const lower = least(a, b, mode);
    if (format.isNan(a) || format.isNan(b) || format.isNan(c)) return least(lower, c, mode);
    return most(lower, least(most(a, b, mode), c, mode), mode);
  };
  // prettier-ignore
  return {
    ...common,
    [`v_sub_${t}`]:      op(T, [T, T], difference, { simd: routines.sub }),
    [`v_subrev_${t}`]:   op(T, [T, T], (a, b, mode) => difference(b, a, mode), { simd: routines.sub, simdSwapsSources: true }),
    [`v_fmac_${t}`]:     accumulating(common[`v_fma_${t}`]),
    [`v_fmaak_${t}`]:    common[`v_fma_${t}`],
    [`v_fmamk_${t}`]:    common[`v_fma_${t}`],
    [`v_med3_${t}`]:     op(Raw, [T, T, T], median),
    [`v_min3_${t}`]:     nested(least, least, routines.minOfThree),
    [`v_max3_${t}`]:     nested(most, most, routines.maxOfThree),
    [`v_minmax_${t}`]:   nested(most, least),
    [`v_maxmin_${t}`]:   nested(least, most),
    [`v_minimum3_${t}`]: nested(minimum, minimum, routines.minOfThree),
    [`v_maximum3_${t}`]: nested(maximum, maximum, routines.maxOfThree),
    [`v_minimummaximum_${t}`]: nested(maximum, minimum),
    [`v_maximumminimum_${t}`]: nested(minimum, maximum),
    [`v_rcp_${t}`]:      transcendental('rcp', routines.rcp),
    [`v_rsq_${t}`]:      transcendental('rsqrt', routines.rsqrt),
    [`v_sqrt_${t}`]:     transcendental('sqrt', routines.sqrt),
    [`v_exp_${t}`]:      transcendental('ex2', routines.ex2),
    [`v_log_${t}`]:      transcendental('lg2'),
    [`v_sin_${t}`]:      transcendental('sinTurns'),
    [`v_cos_${t}`]:      transcendental('cosTurns'),
  };
}

/** What exists for f32 and f64. `v_div_fmas` takes subnormal sources in any mode. */
function division<V extends Value>(T: FloatKind<V>, routines: Routines): OperationTable {
  const { format } = T;
  const Raw = unflushed(T);
  const fused = (a: V, b: V, c: V, scaled: number, mode: FloatMode): V =>
    scaled
      ? rescaledFma(format, [a, b, c], mode.rounding(format))
      : fma(format, a, b, c, mode.rounding(format), 'amd');
  return {
    [`v_div_scale_f${format.width}`]: op(
      T,
      [T, T, T],
      (a, b, c, mode) => divisionScale(format, [a, b, c], mode),
      {
        flag: (_, b, c) => scalesQuotient(format, b, c),
        simd: routines.divisionScale,
        flagSimd: routines.divisionScale && simd.maskScalesQuotient,
      },
    ),
    [`v_div_fmas_f${format.width}`]: op(T, [Raw, Raw, Raw, BIT], fused, {
      implicit: 'vcc',
      simd: routines.fma,
    }),
  };
}

const APPROXIMATE = { approximate: true, transcendental: true };

/** Under `FP16_OVFL` even a pole gives a finite result. Only an infinite source can give infinity. */
function transcendentalF16(name: ApproximateFunction): Operation {
  const compute = (a: number, { saturatesF16 }: FloatMode): number => {
    const result = amdApproximateF16(name, a);
    const saturates = saturatesF16 && Number.isFinite(f16.decode(a)) && !f16.isNan(result);
    return saturates ? f16.encodeFinite(f16.decode(result)) : result;
  };
  return unary(F16, compute, { transcendental: true, approximate: !isExactInF16(name) });
}

function transcendentalF32(name: ApproximateFunction, routine?: WarpRoutine): Operation {
  return unary(F32, (a) => amdApproximateF32(name, a), { ...APPROXIMATE, simd: routine });
}

function transcendentalF64(name: ApproximateFunction): Operation {
  return unary(F64, (a) => roundedFunction(f64, name, a, 'amd'), APPROXIMATE);
}

function eitherIsZero(a: number, b: number): boolean {
  return f32.decode(a) === 0 || f32.decode(b) === 0;
}

const product = inMode(F32, mul);

/** By DirectX 9's rule, zero times anything is +0. */
function dx9Product(a: number, b: number, mode: FloatMode): number {
  return eitherIsZero(a, b) ? 0 : product(a, b, mode);
}

const FLUSHING_F32 = flushingTinyResults(f32);

/** It flushes its sources and its result in every mode. */
function dx9Fma(a: number, b: number, c: number, mode: FloatMode): number {
  const [x, y, z] = [a, b, c].map((bits) => f32.flush(bits));
  const [first, second] = eitherIsZero(x, y) ? [0, 0] : [x, y];
  return fma(FLUSHING_F32, first, second, z, mode.rounding(f32), mode.nanRule);
}

/** `v_mullit_f32`, for lighting: the lowest float stands for "no light". */
function lightingProduct(a: number, b: number, guard: number, mode: FloatMode): number {
  const isLit = f32.decode(b) > -f32.largestValue && f32.decode(guard) > 0;
  return isLit ? dx9Product(a, b, mode) : f32.encode(-f32.largestValue);
}

const HALF_ROUTINES = Object.fromEntries(F16_ROUTINES.map((name) => [name, simd[`${name}F16`]]));
const SINGLE_ROUTINES: Routines = {
  ...Object.fromEntries(F32_ROUTINES.map((name) => [name, simd[`${name}F32`]])),
  rcp: simd.approximateRcp,
  rsqrt: simd.approximateRsqrt,
  sqrt: simd.approximateSqrt,
  ex2: simd.approximateEx2,
};
const HALF = narrowWidths(F16, HALF_ROUTINES, transcendentalF16);
const SINGLE = narrowWidths(F32, SINGLE_ROUTINES, transcendentalF32);
const DX9_FMA = op(F32, [F32, F32, F32], dx9Fma);

// prettier-ignore
export const VECTOR_FLOAT: OperationTable = {
  ...HALF,
  v_pk_add_f16:     packed(HALF.v_add_f16, simd.addF16x2Amd),
  v_pk_mul_f16:     packed(HALF.v_mul_f16, simd.mulF16x2Amd),
  v_pk_fma_f16:     packed(HALF.v_fma_f16, simd.fmaF16x2Amd),
  v_pk_fmac_f16:    accumulating(packed(HALF.v_fma_f16, simd.fmaF16x2Amd)),
  v_pk_min_f16:     packed(HALF.v_min_f16, simd.minF16x2Amd),
  v_pk_max_f16:     packed(HALF.v_max_f16, simd.maxF16x2Amd),
  v_pk_minimum_f16: packed(HALF.v_minimum_f16, simd.minF16x2),
  v_pk_maximum_f16: packed(HALF.v_maximum_f16, simd.maxF16x2),

  ...SINGLE,
  ...division(F32, SINGLE_ROUTINES),
  v_rcp_iflag_f32:     SINGLE.v_rcp_f32,
  v_mul_dx9_zero_f32:  op(F32, [F32, F32], dx9Product),
  v_mullit_f32:        op(F32, [F32, F32, F32], lightingProduct),
  v_fma_dx9_zero_f32:  DX9_FMA,
  v_fmac_dx9_zero_f32: accumulating(DX9_FMA),

  ...everyWidth(F64, I32, {}),
  ...division(F64, {}),
  v_rcp_f64:        transcendentalF64('rcp'),
  v_rsq_f64:        transcendentalF64('rsqrt'),
  v_sqrt_f64:       transcendentalF64('sqrt'),
  v_trig_preop_f64: op(F64, [F64, B32], twoOverPiSegment),
};
