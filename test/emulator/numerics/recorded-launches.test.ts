import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import type { MmaFunction, ProductForm } from '../../../emulator/numerics/matrix/product-form.js';
import { mmaFor, plainMma } from '../../../emulator/numerics/matrix/mma.js';
import { packagePath } from '../../../support/package-root.js';
import { Registers } from './registers.js';

const WARPS = 64;

function readWords(launch: string, file: string) {
  const bytes = fs.readFileSync(packagePath('test/fixtures/launches', launch, file));
  return new Uint32Array(new Uint8Array(bytes).buffer);
}

/** In the launch's buffers each thread's registers lie together. */
function countDifferences(launch: string, mma: MmaFunction) {
  const files = ['alloc-0.bin', 'alloc-1.bin', 'alloc-2.bin', 'expected/alloc-3.bin'];
  const buffers = files.map((file) => readWords(launch, file));
  const fragments = [4, 2, 2, 2].map((count) => new Registers(count));
  const [a, b, c, expected] = fragments;
  let differences = 0;
  for (let warp = 0; warp < WARPS; warp++) {
    fragments.forEach(({ words, offsets }, operand) => {
      words.forEach((_, index) => {
        const thread = 32 * warp + (index & 31);
        words[index] = buffers[operand][thread * offsets.length + (index >>> 5)];
      });
    });
    mma(c.offsets, a.offsets, b.offsets, c.offsets);
    differences += c.words.filter((word, index) => word !== expected.words[index]).length;
  }
  return differences;
}

const F16: ProductForm = { shape: 'm16n8k16', a: 'f16', b: 'f16', c: 'f16', d: 'f16' };
const E4M3: ProductForm = { ...F16, shape: 'm16n8k32', a: 'e4m3', b: 'e4m3' };

describe.each([
  ['plain', plainMma],
  ['SIMD', mmaFor],
])('the %s sm_90 model', (_, build) => {
  it.each([
    ['mma-f16', F16],
    ['mma-e4m3', E4M3],
  ])('reproduces the H100 recording %s', (launch, form) => {
    expect(countDifferences(launch, build({ name: 'sm_90' }, form))).toBe(0);
  });
});

it('tells the H100 from exact sums', () => {
  expect(countDifferences('mma-e4m3', mmaFor({ name: 'exact' }, E4M3))).toBeGreaterThan(1000);
});
