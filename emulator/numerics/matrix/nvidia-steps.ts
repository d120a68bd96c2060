/** The steps of the `sm_90` and `exact` profiles, which have NVIDIA's one NaN. */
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
