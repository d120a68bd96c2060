/**
 * The steps of the `sm_90` and `exact` profiles, which have NVIDIA's one NaN.
 *
 * An H100 computes an `mma` as follows:
 * - f16, bf16 and tf32 take one step. With M the largest exponent among the products and C, and at
 *   least -133, each term is truncated to a multiple of 2^(M-25), and the terms are added. An f16
 *   result is rounded to nearest even, an f32 result is truncated, and a zero is +0. The low 13
 *   bits of a tf32 are ignored.
 * - The card has no e4m3 or e5m2 `mma`. ptxas converts to f16, emits two such steps from +0, first
 *   for the k with `k & 2 == 0`, and then adds C with an ordinary addition. sm_89 has a real FP8
 *   instruction, which we have not measured.
 * - m8n8k4 of f16 is f32 arithmetic. An f32 result is (p0 + p1 + p2 + p3) + C, and an f16 result is
 *   (C + (p0 + p1)) + (p2 + p3).
 * - f64 is fused multiply-adds from C, by ascending k.
 * - s8 and u8 are exact, and `.satfinite` clamps once, at the end.
 */
import { dyadicSum, roundDyadic, toDyadic } from '../dyadic.js';
import { f16 } from '../formats.js';
import { powerOfTwo } from '../rounding.js';
import { exponentField, largestExponent, roughSum, type DotStep } from './products.js';

/** The H100's adder keeps this many bits below the largest exponent of a step. */
const H100_BITS = 25;
const H100_LEAST_EXPONENT = -133;

export const h100Step: DotStep = (products, sum, running) => {
  const start = running.decode(sum);
  const rough = roughSum(products) + start;
  if (!Number.isFinite(rough)) return running.encode(rough);

  const largest = Math.max(largestExponent(products), exponentField(start, running));
  const unit = powerOfTwo(Math.max(largest, H100_LEAST_EXPONENT) - H100_BITS);
  let units = Math.trunc(start / unit);
  for (const { value } of products) units += Math.trunc(value / unit);
  const total = units * unit;

  // An f32 result is truncated, yet overflows to infinity.
  const overflows = Math.abs(total) >= powerOfTwo(running.maxExponent + 1);
  const bits = running.encode(total, running === f16 || overflows ? 'nearest-even' : 'zero');
  return running.decode(bits) === 0 ? 0 : bits;
};

/** One rounding. Terms that sum to zero give +0. */
export const exactStep: DotStep = (products, sum, running) => {
  const start = running.decode(sum);
  const rough = roughSum(products) + start;
  if (!Number.isFinite(rough)) return running.encode(rough);

  let total = toDyadic(start);
  for (const { value } of products) total = dyadicSum(total, toDyadic(value));
  return running.encode(roundDyadic(total, running, 'nearest-even'));
};

/** Ordinary f32 additions: the products to each other, then to the running sum. */
export const addingStep: DotStep = (products, sum, running) => {
  const stepSum = products.reduce((total, { value }) => Math.fround(total + value), -0);
  return running.encode(running.decode(sum) + stepSum);
};
