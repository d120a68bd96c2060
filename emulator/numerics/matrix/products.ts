import type { NarrowFormat } from '../formats.js';
import { exponentOf } from '../rounding.js';

/** Two factors, as a matrix unit's adder sees them. */
export interface Product {
  /** Exact. */
  readonly value: number;
  /** The sum of the factors' exponent fields, unbiased; -Infinity if the product is zero. */
  readonly exponent: number;
  readonly hasNanFactor: boolean;
}

/** Adds a few products to the running sum, given and returned as bits of `running`. */
export type DotStep = (products: readonly Product[], sum: number, running: NarrowFormat) => number;

/** Subnormals count as the least normal exponent, and zero stays out of every maximum. */
export function exponentField(value: number, format: NarrowFormat): number {
  return value === 0 ? -Infinity : Math.max(exponentOf(value), format.minExponent);
}

export function multiply(
  x: number,
  xFormat: NarrowFormat,
  y: number,
  yFormat: NarrowFormat,
): Product {
  return {
    value: x * y,
    exponent: exponentField(x, xFormat) + exponentField(y, yFormat),
    hasNanFactor: Number.isNaN(x) || Number.isNaN(y),
  };
}

export function largestExponent(products: readonly Product[]): number {
  let largest = -Infinity;
  for (const { exponent } of products) largest = Math.max(largest, exponent);
  return largest;
}

/** Inexact, but NaN or infinite just when IEEE arithmetic says so. */
export function roughSum(products: readonly Product[]): number {
  let sum = 0;
  for (const { value } of products) sum += value;
  return sum;
}
