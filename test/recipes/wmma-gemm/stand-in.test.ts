import { describe, expect, it } from 'vitest';
import { seededLaunches } from '../../../oracle/inputs/seeded-launch.js';
import { GEMM_SIZES, gemmShape, wmmaGemm } from '../../../recipes/wmma-gemm.js';
import { largestError, runStandIn } from '../../support/stand-in-run.js';

/**
 * Sums stay below 16, where a rounding to f16 is off by 2^-8 at most, and there are up to ten of
 * those. A single product is 0.16 on average.
 */
const TOLERANCE = 10 * 2 ** -8;

function product(a: number[], b: number[], m: number, n: number, k: number) {
  return Array.from({ length: m * n }, (_, index) => {
    const [row, column] = [index % m, Math.floor(index / m)];
    let sum = 0;
    for (let i = 0; i < k; i++) sum += a[row * k + i] * b[column * k + i];
    return sum;
  });
}

describe('the stand-in of wmma-gemm', () => {
  it.each(Object.values(GEMM_SIZES))('gives the f64 product at $m x $n x $k', async (size) => {
    const [launch] = seededLaunches([gemmShape(size)])({ seed: 3, data: 'gentle' });
    const parameters = (await runStandIn(wmmaGemm.standIn!, [launch], { name: 'sm_90' }))(launch);
    const [a, b, c] = [0, 1, 2].map(() => parameters.array('f16'));
    const { m, n, k } = size;
    expect(largestError(c, product(a, b, m, n, k))).toBeLessThan(TOLERANCE);

    const withoutLastK = a.map((value, index) => (index % k === k - 1 ? 0 : value));
    expect(largestError(c, product(withoutLastK, b, m, n, k))).toBeGreaterThan(10 * TOLERANCE);
  });
});
