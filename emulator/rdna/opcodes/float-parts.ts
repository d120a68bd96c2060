/** Floats taken apart and put together: scaling, fractions, classes, and the steps of a division. */
import { fusedValue, isOrdinary } from '../../numerics/arithmetic.js';
import { clamp } from '../../numerics/bits.js';
import {
  dyadicProduct,
  dyadicSum,
  roundDyadic,
  toDyadic,
  type Dyadic,
} from '../../numerics/dyadic.js';
import { f64, type FloatFormat } from '../../numerics/formats.js';
import { fusedNan, nanResult } from '../../numerics/nans.js';
import { exponentOf, powerOfTwo, type Rounding } from '../../numerics/rounding.js';
import type { FloatMode } from '../float-mode.js';

/** Beyond this, every finite number overflows or vanishes. */
const MAX_SCALE = 2200;

/** floor(log2 |value|), of subnormal doubles too. */
function logOf(value: number): number {
  return Math.abs(value) < 1 ? exponentOf(value * 2 ** 64) - 64 : exponentOf(value);
}

/** The exponent as it is stored: 0 for subnormals, and all ones if not finite. */
function exponentField<Bits>(format: FloatFormat<Bits>, bits: Bits): number {
  const field = exponentOf(format.decode(bits)) - format.minExponent + 1;
  return Math.min(Math.max(field, 0), 2 * format.maxExponent + 1);
}

/** For a number. */
function ldexp<Bits>(format: FloatFormat<Bits>, bits: Bits, by: number, rounding: Rounding): Bits {
  const value = format.decode(bits);
  if (!isOrdinary(value)) return format.encode(value);
  const { significand, exponent } = toDyadic(value);
  return encodeDyadic(
    format,
    { significand, exponent: exponent + clamp(by, -MAX_SCALE, MAX_SCALE) },
    rounding,
  );
}

/** An overflow goes through the format's own `encode`, which may saturate. */
function encodeDyadic<Bits>(format: FloatFormat<Bits>, exact: Dyadic, rounding: Rounding): Bits {
  const rounded = roundDyadic(exact, format, rounding);
  if (Number.isFinite(rounded) || format.width === 64) return format.encode(rounded);
  return format.encode(Math.sign(rounded) * Number.MAX_VALUE);
}

/** `v_ldexp`. A result below the normal range is flushed even if it would round up into it. */
export function ldexpIn<Bits>(
  format: FloatFormat<Bits>,
  bits: Bits,
  by: number,
  mode: FloatMode,
): Bits {
  if (format.isNan(bits)) return nanResult(format, mode.nanRule, bits);
  const value = format.decode(bits);
  const isTiny = isOrdinary(value) && logOf(value) + by < format.minExponent;
  if (isTiny && mode.flushesResults(format)) return format.encode(0 * value);
  return ldexp(mode.resultFormat(format), bits, by, mode.rounding(format));
}

export function frexpExponent<Bits>(format: FloatFormat<Bits>, bits: Bits): number {
  const value = format.decode(bits);
  return isOrdinary(value) ? logOf(value) + 1 : 0;
}

export function frexpMantissa<Bits>(format: FloatFormat<Bits>, bits: Bits): Bits {
  return ldexp(format, bits, -frexpExponent(format, bits), 'zero');
}

/** Never reaches 1, and is +0 for an integer in every rounding mode. */
export function fract<Bits>(format: FloatFormat<Bits>, bits: Bits, rounding: Rounding): Bits {
  const value = format.decode(bits);
  if (!Number.isFinite(value)) return nanResult(format, 'amd', bits);
  if (Number.isInteger(value)) return format.encode(0);
  const rounded = format.encode(
    fusedValue(format, value, 1, -Math.floor(value), rounding),
    rounding,
  );
  return format.encode(Math.min(format.decode(rounded), 1 - powerOfTwo(-format.mantissaBits - 1)));
}

/** The bit of `v_cmp_class`'s mask: two kinds of NaN, then from -infinity up to +infinity. */
export function classOf<Bits>(format: FloatFormat<Bits>, bits: Bits): number {
  if (format.isNan(bits)) return format.isSignalling(bits) ? 0 : 1;
  const magnitude = Math.abs(format.decode(bits));
  const rank =
    Number(magnitude > 0) +
    Number(exponentField(format, bits) > 0) +
    Number(magnitude === Infinity);
  return format.hasSign(bits) ? 5 - rank : 6 + rank;
}

interface DivisionLimits {
  /** The power of two by which operands are moved away from the ends of the range. */
  readonly scale: number;
  readonly largeQuotient: number;
  readonly tinyNumerator: number;
}

function limitsOf({ width }: { readonly width: number }): DivisionLimits {
  if (width === 64) return { scale: 128, largeQuotient: 768, tinyNumerator: 53 };
  return { scale: 64, largeQuotient: 96, tinyNumerator: 24 };
}

/**
 * The powers of two by which `v_div_scale` moves the denominator and the numerator. A card looks
 * only at the exponent fields, where the manuals ask whether a quotient is subnormal.
 */
function divisionScales<Bits>(format: FloatFormat<Bits>, d: Bits, n: Bits): [d: number, n: number] {
  const { scale, largeQuotient, tinyNumerator } = limitsOf(format);
  const [below, above] = [exponentField(format, d), exponentField(format, n)];
  const isTinyQuotient = below - above >= largeQuotient;
  if (above - below >= largeQuotient) return [scale, 0];
  if (below === 0) return [scale, scale];
  if (below >= 2 * format.maxExponent - 1) return [-scale, isTinyQuotient ? 0 : -scale];
  if (isTinyQuotient) return [0, scale];
  return above <= tinyNumerator ? [scale, scale] : [0, 0];
}

/** `v_div_scale`. `bits` is the denominator `d` or the numerator `n`. */
export function divisionScale<Bits>(
  format: FloatFormat<Bits>,
  [bits, d, n]: readonly [Bits, Bits, Bits],
  mode: FloatMode,
): Bits {
  if (format.decode(d) === 0 || format.decode(n) === 0) return format.quietNan(true, 0);
  if (format.isNan(bits)) return nanResult(format, mode.nanRule, bits);
  const [ofDenominator, ofNumerator] = divisionScales(format, d, n);
  const isDenominator = format.decode(bits) === format.decode(d);
  return ldexp(format, bits, isDenominator ? ofDenominator : ofNumerator, mode.rounding(format));
}

/** Whether `v_div_fmas` must scale the quotient back. */
export function scalesQuotient<Bits>(format: FloatFormat<Bits>, d: Bits, n: Bits): boolean {
  const [ofDenominator, ofNumerator] = divisionScales(format, d, n);
  return ofDenominator !== ofNumerator;
}

/**
 * `v_div_fmas` with VCC set: an fma that undoes `v_div_scale` before its one rounding. The manual
 * has one fixed factor; a division needs the direction that the quotient `c` shows.
 */
export function rescaledFma<Bits>(
  format: FloatFormat<Bits>,
  [a, b, c]: readonly [Bits, Bits, Bits],
  rounding: Rounding,
): Bits {
  const [x, y, z] = [a, b, c].map((bits) => format.decode(bits));
  const fused = fusedValue(format, x, y, z, rounding);
  if (Number.isNaN(fused)) return fusedNan(format, 'amd', a, b, c);
  if (![x, y, z].every(Number.isFinite)) return format.encode(fused);
  const exact = dyadicSum(dyadicProduct(toDyadic(x), toDyadic(y)), toDyadic(z));
  if (exact.significand === 0n) return format.encode(fused);
  const { scale } = limitsOf(format);
  const exponent = exact.exponent + (Math.abs(z) >= 2 ? scale : -scale);
  return format.encode(roundDyadic({ ...exact, exponent }, format, rounding));
}

/** `v_div_fixup`: the special cases of `n` / `d`, else the quotient with the right sign. */
export function divisionFixup<Bits>(
  format: FloatFormat<Bits>,
  [quotient, d, n]: readonly [Bits, Bits, Bits],
  rounding: Rounding,
): Bits {
  const denominator = format.decode(d);
  const numerator = format.decode(n);
  if (!isOrdinary(denominator) || !isOrdinary(numerator)) {
    const special = numerator / denominator;
    return Number.isNaN(special) ? nanResult(format, 'amd', n, d) : format.encode(special);
  }
  const sign = Math.sign(numerator) * Math.sign(denominator);
  const beyond = (exponent: number): Bits =>
    encodeDyadic(format, { significand: BigInt(sign), exponent }, rounding);
  const vanishing = format.minExponent - format.mantissaBits - 1;
  const gap = exponentField(format, n) - exponentField(format, d);
  if (format.width > 16 && gap < vanishing) return beyond(vanishing - 1);
  const magnitude = Math.abs(format.decode(quotient));
  return Number.isFinite(magnitude) ? format.encode(sign * magnitude) : beyond(MAX_SCALE);
}

const TWO_OVER_PI_BITS = 1201;
let twoOverPi: bigint | undefined;

/** floor(2/pi x 2^1201), by Machin's formula. */
function computeTwoOverPi(): bigint {
  const one = 1n << BigInt(TWO_OVER_PI_BITS + 64);
  const arctangentOfInverse = (x: bigint): bigint => {
    let sum = 0n;
    for (let power = one / x, n = 1n; power !== 0n; power /= -x * x, n += 2n) sum += power / n;
    return sum;
  };
  const pi = 16n * arctangentOfInverse(5n) - 4n * arctangentOfInverse(239n);
  return ((2n * one) << BigInt(TWO_OVER_PI_BITS)) / pi;
}

/** `v_trig_preop_f64`: the 53 bits of 2/pi that a range reduction of `bits` needs next. */
export function twoOverPiSegment(bits: bigint, segment: number): bigint {
  twoOverPi ??= computeTwoOverPi();
  const field = exponentField(f64, bits);
  const shift = 53 * (segment & 31) + Math.max(field - 1077, 0);
  const significand = BigInt.asUintN(53, twoOverPi >> BigInt(TWO_OVER_PI_BITS - 53 - shift));
  const exponent = -53 - shift + (field >= 1968 ? 128 : 0);
  return f64.encode(roundDyadic({ significand, exponent }, f64, 'zero'));
}
