/**
 * The dot steps of gfx11 and gfx12. A WMMA is a chain of them, and `v_dot2` is one step with one
 * pair. The authors of AMD's rocjitsu emulator inferred these rules from a gfx1100 and a gfx1201;
 * docs/evidence.md says what the code was held against.
 *
 * Products are exact. A value's exponent is its unbiased exponent field (the least normal one for a
 * subnormal), a product's is the sum of its factors', and a zero has none. A step counts in a unit:
 * 2^-24 of the largest product's exponent or 2^-26 of the running sum's, whichever is larger. The
 * total is rounded to nearest even, and a zero is +0. The kernel's float modes play no part.
 *
 * - gfx11 adds two products. Each term is truncated to m units. One with the running sum's sign
 *   adds m, and any other adds -m - 1, even a zero. So -1 + 3 * 8 + 8 * 4 is 0x425c0001 rather than
 *   55. f32 and bf16 subnormals are flushed.
 * - gfx12 adds two pairs of 16-bit products. Each pair's sum, and the running sum, is floored to
 *   the unit, and a running sum below one unit vanishes. Subnormals are kept.
 * - With 8-bit factors gfx12 adds two groups of four likewise, after flooring each product to 2^-24
 *   of the largest exponent in its group.
 *
 * An f16 accumulator is rounded after every step, and its exponent counts as at least -14. Special
 * values take this priority: a NaN factor; infinity * 0 or opposed infinite products; a NaN running
 * sum, which is quieted; an infinite running sum against an infinite product.
 */
import { bf16, f16, f32, type NarrowFormat } from '../formats.js';
import { exponentOf, isNegative, powerOfTwo } from '../rounding.js';
import { largestExponent, roughSum, type DotStep, type Product } from './products.js';

/** The adder's unit lies this far below the largest product's exponent, or the running sum's. */
const PRODUCT_BITS = 24;
const SUM_BITS = 26;

function factorNan(running: NarrowFormat): number {
  return running === f32 ? 0xffc00a3d : running === f16 ? 0xfe3d : 0xfffd;
}

function invalidNan(running: NarrowFormat): number {
  return running.quietNan(true, 0);
}

/** The result of a step with a term that is not finite; undefined for any other step. */
function specialResult(
  products: readonly Product[],
  sum: number,
  running: NarrowFormat,
  invalid: (running: NarrowFormat) => number,
): number | undefined {
  const productSum = roughSum(products);
  const total = productSum + running.decode(sum);
  if (Number.isFinite(total)) return undefined;
  if (products.some(({ hasNanFactor }) => hasNanFactor)) return factorNan(running);
  if (Number.isNaN(productSum)) return invalid(running);
  if (running.isNan(sum)) return running.quiet(sum);
  return Number.isNaN(total) ? invalid(running) : running.encode(total);
}

/** Zero is +0. bf16 is the top half of the f32 result. */
function encodeSum(value: number, running: NarrowFormat): number {
  if (running === bf16) return encodeSum(value, f32) >>> 16;
  const bits = running.encode(value);
  return running.decode(bits) === 0 ? 0 : bits;
}

/** gfx11 rounds to 24 bits as if exponents had no floor, and only then flushes. */
function underflowsF32(value: number): boolean {
  const lift = powerOfTwo(64);
  return Math.fround(Math.abs(value) * lift) < powerOfTwo(f32.minExponent) * lift;
}

/** Two products. */
export const gfx11Step: DotStep = (products, sum, running) => {
  const special = specialResult(products, sum, running, invalidNan);
  if (special !== undefined) return special;

  const start = running.decode(running === f16 ? sum : running.flush(sum));
  if (start === 0 && products.every(({ value }) => value === 0)) return 0;
  const startExponent = Math.max(exponentOf(start), running === f16 ? f16.minExponent : -Infinity);
  const unit = powerOfTwo(
    Math.max(largestExponent(products) - PRODUCT_BITS, startExponent - SUM_BITS),
  );

  // A term against the running sum's sign enters as a one's complement, even if it is zero.
  const negative = isNegative(start);
  let units = Math.floor(Math.abs(start) / unit);
  for (const { value } of products) {
    const magnitude = Math.floor(Math.abs(value) / unit);
    units += isNegative(value) === negative ? magnitude : -magnitude - 1;
  }
  const total = (negative ? -units : units) * unit;
  return underflowsF32(total) ? 0 : encodeSum(total, running);
};

/** Products floored to the unit of the largest among them, and added. */
function groupSum(group: readonly Product[]): number {
  const largest = largestExponent(group);
  if (largest === -Infinity) return 0;
  const unit = powerOfTwo(largest - PRODUCT_BITS);
  let units = 0;
  for (const { value } of group) units += Math.floor(value / unit);
  return units * unit;
}

function gfx12StepOf(groupLength: number, invalid: (running: NarrowFormat) => number): DotStep {
  return (products, sum, running) => {
    const special = specialResult(products, sum, running, invalid);
    if (special !== undefined) return special;

    const start = running.decode(sum);
    const unitExponent = Math.max(
      largestExponent(products) - PRODUCT_BITS,
      Math.max(exponentOf(start), running.minExponent) - SUM_BITS,
    );
    const unit = powerOfTwo(unitExponent);
    const vanishes = Math.abs(start) < unit && unitExponent > running.minExponent;
    let units = vanishes ? 0 : Math.floor(start / unit);
    for (let first = 0; first < products.length; first += groupLength) {
      units += Math.floor(groupSum(products.slice(first, first + groupLength)) / unit);
    }
    return encodeSum(units * unit, running);
  };
}

/** One or two pairs of 16-bit products. */
export const gfx12Step = gfx12StepOf(2, invalidNan);

/** One or two groups of four 8-bit products. */
export const gfx12Fp8Step = gfx12StepOf(4, factorNan);
