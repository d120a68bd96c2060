import type { MatrixShape } from '../../../ptx/instruction/modifiers.js';
import { fma } from '../arithmetic.js';
import { f64 } from '../formats.js';
import { heapU32 } from '../../simd/heap.js';
import type { Rounding } from '../rounding.js';
import type { Fragment, MmaFunction } from './product-form.js';
import { MMA_COLUMNS } from './mma-fragments.js';
import { ascending } from './summation.js';

function read(fragment: Fragment, element: number, lane: number): bigint {
  const low = heapU32[(fragment[2 * element] >>> 2) + lane];
  const high = heapU32[(fragment[2 * element + 1] >>> 2) + lane];
  return (BigInt(high) << 32n) | BigInt(low);
}

function write(fragment: Fragment, element: number, lane: number, bits: bigint): void {
  heapU32[(fragment[2 * element] >>> 2) + lane] = Number(BigInt.asUintN(32, bits));
  heapU32[(fragment[2 * element + 1] >>> 2) + lane] = Number(bits >> 32n);
}

/** A chain of fused multiply-adds from C, by ascending k. */
export function f64Mma(
  { m: rows, k: depth }: MatrixShape,
  rounding: Rounding = 'nearest-even',
): MmaFunction {
  const outputs = ascending(rows).flatMap((row) =>
    ascending(MMA_COLUMNS).map((column) => ({
      row,
      column,
      element: 2 * (row >>> 3) + (column & 1),
      lane: 4 * (row & 7) + (column >>> 1),
    })),
  );
  return (d, a, b, c) => {
    const results = outputs.map(({ row, column, element, lane }) => {
      let sum = read(c, element, lane);
      for (let k = 0; k < depth; k++) {
        const left = read(a, (k >>> 2) * (rows / 8) + (row >>> 3), 4 * (row & 7) + (k & 3));
        const right = read(b, k >>> 2, 4 * column + (k & 3));
        sum = fma(f64, left, right, sum, rounding, 'nvidia');
      }
      return sum;
    });
    outputs.forEach(({ element, lane }, index) => write(d, element, lane, results[index]));
  };
}
