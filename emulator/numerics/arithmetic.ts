/** Correctly rounded operations on raw bits. Callers flush subnormals before and after. */
import {
  dyadicProduct,
  dyadicQuotient,
  dyadicRoot,
  dyadicSum,
  roundDyadic,
  toDyadic,
} from './dyadic.js';
import { f64, type FloatFormat } from './formats.js';
import { convertNan, fusedNan, nanResult, type NanRule } from './nans.js';
import { sumToOdd, type Rounding } from './rounding.js';

export function isOrdinary(value: number): boolean {
  return value !== 0 && Number.isFinite(value);
}

/** For narrower formats a double has bits to spare, so that rounding twice changes nothing. */
function needsDyadic<Bits>(format: FloatFormat<Bits>, rounding: Rounding): boolean {
  return format.width === 64 && rounding !== 'nearest-even';
}

/** Terms that cancel give +0, except when rounding down. */
function zeroSum(x: number, y: number, rounding: Rounding): number {
  return rounding === 'down' ? -(-x - y) : x + y;
}

/** A double that `format` rounds as it would round the exact x + y. */
function sum<Bits>(format: FloatFormat<Bits>, x: number, y: number, rounding: Rounding): number {
  if (x === -y) return zeroSum(x, y, rounding);
  if (format.width < 64) return sumToOdd(x, y);
  if (!needsDyadic(format, rounding) || !isOrdinary(x) || !isOrdinary(y)) return x + y;
  return roundDyadic(dyadicSum(toDyadic(x), toDyadic(y)), f64, rounding);
}

/**
 * A double that `format` rounds as it would round the exact x * y + z. Unless the format is f64,
 * the operands must fit f32; they need not fit the format.
 */
export function fusedValue<Bits>(
  format: FloatFormat<Bits>,
  x: number,
  y: number,
  z: number,
  rounding: Rounding,
): number {
  if (format.width < 64 || !isOrdinary(x) || !isOrdinary(y)) return sum(format, x * y, z, rounding);
  if (!Number.isFinite(z)) return z;
  const exact = dyadicSum(dyadicProduct(toDyadic(x), toDyadic(y)), toDyadic(z));
  return exact.significand === 0n ? zeroSum(z, -z, rounding) : roundDyadic(exact, f64, rounding);
}

export function add<Bits>(
  format: FloatFormat<Bits>,
  a: Bits,
  b: Bits,
  rounding: Rounding,
  rule: NanRule,
): Bits {
  const result = sum(format, format.decode(a), format.decode(b), rounding);
  return Number.isNaN(result) ? nanResult(format, rule, a, b) : format.encode(result, rounding);
}

export function sub<Bits>(
  format: FloatFormat<Bits>,
  a: Bits,
  b: Bits,
  rounding: Rounding,
  rule: NanRule,
): Bits {
  const result = sum(format, format.decode(a), -format.decode(b), rounding);
  if (!Number.isNaN(result)) return format.encode(result, rounding);
  // AMD subtracts by negating, as packed code must spell out, so a NaN in `b` changes its sign.
  return nanResult(format, rule, a, rule === 'nvidia' ? b : format.negate(b));
}

/** @param exactly The same as `onDoubles`, for the roundings that a double's own cannot give. */
function scaling(
  onDoubles: (x: number, y: number) => number,
  exactly: typeof dyadicProduct,
): typeof add {
  return (format, a, b, rounding, rule) => {
    const x = format.decode(a);
    const y = format.decode(b);
    let result = onDoubles(x, y);
    if (needsDyadic(format, rounding) && isOrdinary(x) && isOrdinary(y)) {
      result = roundDyadic(exactly(toDyadic(x), toDyadic(y)), f64, rounding);
    }
    return Number.isNaN(result) ? nanResult(format, rule, a, b) : format.encode(result, rounding);
  };
}

export const mul = scaling((x, y) => x * y, dyadicProduct);

export function fma<Bits>(
  format: FloatFormat<Bits>,
  a: Bits,
  b: Bits,
  c: Bits,
  rounding: Rounding,
  rule: NanRule,
): Bits {
  const result = fusedValue(format, format.decode(a), format.decode(b), format.decode(c), rounding);
  return Number.isNaN(result) ? fusedNan(format, rule, a, b, c) : format.encode(result, rounding);
}

export function div<Bits>(
  format: FloatFormat<Bits>,
  a: Bits,
  b: Bits,
  rounding: Rounding,
  rule: NanRule,
): Bits {
  const x = format.decode(a);
  const y = format.decode(b);
  let result = x / y;
  if (needsDyadic(format, rounding) && isOrdinary(x) && isOrdinary(y)) {
    result = roundDyadic(dyadicQuotient(toDyadic(x), toDyadic(y)), f64, rounding);
  }
  return Number.isNaN(result) ? nanResult(format, rule, a, b) : format.encode(result, rounding);
}

export function sqrt<Bits>(
  format: FloatFormat<Bits>,
  a: Bits,
  rounding: Rounding,
  rule: NanRule,
): Bits {
  const x = format.decode(a);
  let result = Math.sqrt(x);
  if (needsDyadic(format, rounding) && isOrdinary(result)) {
    result = roundDyadic(dyadicRoot(toDyadic(x)), f64, rounding);
  }
  return Number.isNaN(result) ? nanResult(format, rule, a) : format.encode(result, rounding);
}

export function convert<From, To>(
  from: FloatFormat<From>,
  to: FloatFormat<To>,
  bits: From,
  rounding: Rounding,
  rule: NanRule,
): To {
  const value = from.decode(bits);
  return Number.isNaN(value) ? convertNan(from, to, bits, rule) : to.encode(value, rounding);
}

export function fromInteger<Bits>(
  format: FloatFormat<Bits>,
  value: number | bigint,
  rounding: Rounding,
): Bits {
  const nearest = Number(value);
  if (Number.isSafeInteger(nearest)) return format.encode(nearest, rounding);
  return format.encode(roundDyadic({ significand: BigInt(value), exponent: 0 }, format, rounding));
}
