/**
 * Without the FP8 WMMA, e4m3 products are summed at a smaller scale. The multiplications that scale
 * an f32 sum there and back follow the kernel's denormal mode, so in a kernel that flushes, C and D
 * are zero wherever they would be subnormal at that scale.
 */
import { Arena, heapU32 } from '../../simd/heap.js';
import { f32 } from '../formats.js';
import type { Profile } from '../profile.js';
import { powerOfTwo } from '../rounding.js';
import { mmaSummation } from './mma-summations.js';
import type { MmaFunction, ProductForm } from './product-form.js';
import { productScale } from './summation.js';

const LANES = 32;
const SUM_ROWS = 4;
const SIGN = 0x80000000;

/** C may be read again after the product, so it is flushed in a copy. */
const arena = new Arena();
const SPARE_ROWS = Array.from({ length: SUM_ROWS }, () => arena.allocate(4 * LANES));

/** Undefined if the form's f32 sums are not scaled. */
export function flushingScaledSums(
  product: MmaFunction,
  profile: Profile,
  form: ProductForm,
): MmaFunction | undefined {
  const { a, b, d } = form;
  if (d !== 'f32' || a === 'f64' || b === 'f64') return undefined;
  const summation = mmaSummation(profile, form, { a, b, c: d, d });
  const scale = summation ? productScale(summation) : 0;
  if (scale === 0) return undefined;

  const least = f32.encode(powerOfTwo(f32.minExponent - scale));
  const flushRow = (from: number, to: number): void => {
    for (let lane = 0; lane < LANES; lane++) {
      const bits = heapU32[from / 4 + lane];
      heapU32[to / 4 + lane] = (bits & ~SIGN) < least ? bits & SIGN : bits;
    }
  };
  return (results, left, right, sums) => {
    SPARE_ROWS.forEach((spare, row) => flushRow(sums[row], spare));
    product(results, left, right, SPARE_ROWS);
    for (let row = 0; row < SUM_ROWS; row++) flushRow(results[row], results[row]);
  };
}
