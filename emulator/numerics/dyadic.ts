import { bitLength } from './bits.js';
import type { FloatFormat } from './formats.js';
import {
  exponentOf,
  overflowsToInfinity,
  powerOfTwo,
  roundsAway,
  type Rounding,
} from './rounding.js';

/** significand x 2^exponent, of any size: for results that a double cannot hold. */
export interface Dyadic {
  readonly significand: bigint;
  readonly exponent: number;
}

/** A quotient or root keeps this many bits beyond its operand's, then one that marks a remainder. */
const GUARD_BITS = 128;

/** `value` must be finite. */
export function toDyadic(value: number): Dyadic {
  const exponent = Math.max(exponentOf(value), -1022) - 52;
  return { significand: BigInt(value / powerOfTwo(exponent)), exponent };
}

export function dyadicProduct(x: Dyadic, y: Dyadic): Dyadic {
  return { significand: x.significand * y.significand, exponent: x.exponent + y.exponent };
}

export function dyadicSum(x: Dyadic, y: Dyadic): Dyadic {
  if (x.significand === 0n) return y;
  if (y.significand === 0n) return x;
  const [low, high] = x.exponent < y.exponent ? [x, y] : [y, x];
  const aligned = high.significand << BigInt(high.exponent - low.exponent);
  return { significand: low.significand + aligned, exponent: low.exponent };
}

/** Not exact, but rounds to a double or less as the exact quotient does. */
export function dyadicQuotient(x: Dyadic, y: Dyadic): Dyadic {
  const dividend = x.significand << BigInt(GUARD_BITS);
  const whole = dividend / y.significand;
  const remainder = dividend % y.significand === 0n ? 0n : whole < 0n ? -1n : 1n;
  return {
    significand: 2n * whole + remainder,
    exponent: x.exponent - y.exponent - GUARD_BITS - 1,
  };
}

/** Of a positive number. Not exact, but rounds to a double or less as the exact root does. */
export function dyadicRoot({ significand, exponent }: Dyadic): Dyadic {
  const shift = GUARD_BITS + (exponent & 1);
  const square = significand << BigInt(shift);
  let root = 1n << BigInt(Math.ceil(bitLength(square) / 2));
  while (root * root > square) root = (root + square / root) / 2n;
  const remainder = root * root === square ? 0n : 1n;
  return { significand: 2n * root + remainder, exponent: (exponent - shift) / 2 - 1 };
}

/** The value that `format` rounds the number to. Zero gives +0. */
export function roundDyadic<Bits>(
  { significand, exponent }: Dyadic,
  format: FloatFormat<Bits>,
  rounding: Rounding,
): number {
  if (significand === 0n) return 0;
  const negative = significand < 0n;
  const sign = negative ? -1 : 1;
  const magnitude = negative ? -significand : significand;
  const top = exponent + bitLength(magnitude) - 1;
  if (top > format.maxExponent) {
    if (overflowsToInfinity(rounding, negative)) return sign * Infinity;
    return sign * (2 - powerOfTwo(-format.mantissaBits)) * powerOfTwo(format.maxExponent);
  }
  const unit = Math.max(top, format.minExponent) - format.mantissaBits;
  const dropped = BigInt(unit - 1 - exponent);
  const halves = magnitude >> dropped;
  const fraction = Number(halves & 1n) / 2 + (halves << dropped === magnitude ? 0 : 0.25);
  const steps = Number(halves >> 1n);
  const away = roundsAway(rounding, negative, steps % 2 === 1, fraction);
  return sign * (steps + Number(away)) * powerOfTwo(unit);
}
