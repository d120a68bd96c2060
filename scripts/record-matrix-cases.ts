/** What a recording of the `mma` forms holds, and how its inputs are made again to compare with it. */
import { Arena, heapU32 } from '../emulator/simd/heap.js';
import { widthOf, type Element } from '../emulator/numerics/matrix/elements.js';
import type { MmaFunction, ProductForm } from '../emulator/numerics/matrix/product-form.js';
import { MMA_COLUMNS, shapeOf } from '../emulator/numerics/matrix/mma-fragments.js';
import { ascending } from '../emulator/numerics/matrix/summation.js';
import { sha256 } from '../support/cache.js';
import { Random } from '../support/random.js';
import { fillOperand, FLAVOURS, type Flavour } from './record-matrix-operands.js';

export const RECORDING_FILE = 'test/fixtures/mma-h100.json';

/** A recording covers this many warps of each form and flavour. */
export const RECORDED_WARPS = 8;

export interface MatrixRecording {
  readonly version: 1;
  readonly card: string;
  /** By form: a digest of the card's results for each of `FLAVOURS`. */
  readonly digests: Readonly<Record<string, string>>;
}

export const LANES = 32;

export type RegisterCounts = Readonly<Record<'a' | 'b' | 'c' | 'd', number>>;

export function registerCounts(form: ProductForm): RegisterCounts {
  const { m: rows, k: depth } = shapeOf(form);
  const products = form.shape === 'm8n8k4' && form.a === 'f16' ? 4 : 1;
  const count = (elements: number, type: Element | 'f64'): number =>
    (products * elements * (type === 'f64' ? 64 : widthOf(type))) / (32 * LANES);
  return {
    a: count(rows * depth, form.a),
    b: count(depth * MMA_COLUMNS, form.b),
    c: count(rows * MMA_COLUMNS, form.c),
    d: count(rows * MMA_COLUMNS, form.d),
  };
}

/** Warp after warp: A's registers, then B's, then C's. More warps only add to the end. */
export function caseInputs(form: ProductForm, flavour: Flavour, warps: number): Uint32Array {
  const counts = registerCounts(form);
  const random = new Random(FLAVOURS.indexOf(flavour));
  const inputs = new Uint32Array(warps * (counts.a + counts.b + counts.c) * LANES);
  for (let at = 0; at < inputs.length;) {
    for (const operand of ['a', 'b', 'c'] as const) {
      const words = inputs.subarray(at, (at += counts[operand] * LANES));
      fillOperand(words, random, form[operand], flavour, operand === 'c');
    }
  }
  return inputs;
}

/** Warp after warp, D's registers. */
export function emulatedResults(
  mma: MmaFunction,
  form: ProductForm,
  inputs: Uint32Array,
): Uint32Array {
  const counts = registerCounts(form);
  const inputWords = (counts.a + counts.b + counts.c) * LANES;
  const resultWords = counts.d * LANES;
  const arena = new Arena();
  const base = arena.allocate(4 * (inputWords + resultWords));
  const offsets = ascending((inputWords + resultWords) / LANES).map((n) => base + 4 * LANES * n);
  const [a, b, c, d] = [counts.a, counts.b, counts.c, counts.d].map((n) => offsets.splice(0, n));

  const warps = inputs.length / inputWords;
  const results = new Uint32Array(warps * resultWords);
  for (let warp = 0; warp < warps; warp++) {
    heapU32.set(inputs.subarray(warp * inputWords, (warp + 1) * inputWords), base / 4);
    mma(d, a, b, c);
    results.set(heapU32.subarray(d[0] / 4, d[0] / 4 + resultWords), warp * resultWords);
  }
  arena.release();
  return results;
}

export function digestOf(form: ProductForm, results: Uint32Array): string {
  const bytes = 4 * RECORDED_WARPS * registerCounts(form).d * LANES;
  return sha256(new Uint8Array(results.buffer, results.byteOffset, bytes)).slice(0, 10);
}
