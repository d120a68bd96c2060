import { f16 } from '../numerics/formats.js';
import { Arena, heapU16 } from '../simd/heap.js';
import type { MmaFunction } from '../numerics/matrix/product-form.js';

const HALVES_PER_ROW = 64;
const MAX_SUM_ROWS = 4;

/** C may be read again after the product, so it is flushed in a copy. */
const arena = new Arena();
const SPARE_ROWS = Array.from({ length: MAX_SUM_ROWS }, () => arena.allocate(2 * HALVES_PER_ROW));

function flushRow(from: number, to: number): void {
  for (let half = 0; half < HALVES_PER_ROW; half++) {
    heapU16[to / 2 + half] = f16.flush(heapU16[from / 2 + half]);
  }
}

/**
 * ZLUDA widens an f16 C and rounds D with ordinary conversions, which follow the kernel's mode. This
 * flushes C. For D, the product's form must have `flushesResult`.
 */
export function withFlushedSums(product: MmaFunction): MmaFunction {
  return (d, a, b, c) => {
    for (let row = 0; row < c.length; row++) flushRow(c[row], SPARE_ROWS[row]);
    product(d, a, b, SPARE_ROWS.slice(0, c.length));
  };
}
