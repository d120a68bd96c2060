import fs from 'node:fs';
import { packagePath } from '../../support/package-root.js';
import { heapMemory } from './heap.js';
import type { ElementCode, StepCode } from './matrix/tile-codes.js';

/** The stages of a matrix product. simd/tiles.ts explains them. */
interface MatrixKernels {
  loadMmaA(element: ElementCode, register: number, index: number): void;
  loadMmaB(element: ElementCode, register: number, index: number): void;
  loadMmaC(element: ElementCode, register: number, index: number): void;
  storeMmaD(element: ElementCode, register: number, index: number): void;
  loadWmmaA(element: ElementCode, operand: number, words: number, depth: number): void;
  loadWmmaB(element: ElementCode, operand: number, words: number, depth: number): void;
  loadWmmaC(element: ElementCode, operand: number, rows: number): void;
  storeWmmaD(operand: number, rows: number): void;
  operandHalvesAgree(operand: number, registers: number, waveSize: number): 0 | 1;
  addProducts(
    step: StepCode,
    stepLength: number,
    orders: number,
    length: number,
    lines: number,
  ): 0 | 1;
  holdSums(lines: number): void;
  addHeldSums(lines: number): void;
  marksOffset(): number;
}

export type SimdKernels = MatrixKernels;

const module = new WebAssembly.Module(fs.readFileSync(packagePath('dist', 'simd.wasm')));
const instance = new WebAssembly.Instance(module, { env: { memory: heapMemory } });

/** What simd/index.ts exports. */
export const simd = instance.exports as unknown as SimdKernels;
