/** The part of the SIMD path that `mma` and WMMA share: from loaded tiles to sums. */
import { isDeepStrictEqual } from 'node:util';
import { Arena, heapI32 } from '../../simd/heap.js';
import { simd } from '../../simd/routines.js';
import type { Element } from './elements.js';
import { ascending, productScale, type Summation } from './summation.js';
import {
  ElementCode,
  LINE_BYTES,
  ProductField,
  SLOT_BYTES,
  StepCode,
  ZERO_SLOT,
} from '../../simd/tile-codes.js';

/** Never released: each form is built once. */
const tables = new Arena();

const FIRST_MARK = simd.marksOffset() >>> 2;

/** Returns the table's byte offset. */
export function storeTable(entries: readonly number[]): number {
  const offset = tables.allocate(4 * entries.length);
  heapI32.set(entries, offset >>> 2);
  return offset;
}

/** ZLUDA's shift needs no code: it scales all of a step's terms alike. */
function factorCode(element: Element, { widening }: Summation): ElementCode {
  const converted = element === 'e4m3' && widening === 'converted';
  return converted ? ElementCode.e4m3AsF16 : ElementCode[element];
}

function stepCode({ step, stepLength, a, running }: Summation): StepCode | undefined {
  if (step === 'h100') return running === 'f16' ? StepCode.h100ToF16 : StepCode.h100;
  switch (step) {
    case 'gfx11':
      return StepCode.gfx11;
    case 'gfx12':
      return stepLength === 2 ? StepCode.gfx12Pair : StepCode.gfx12TwoPairs;
    case 'gfx12-fp8':
      return StepCode.gfx12Fp8;
    case 'exact':
      return a === 'bf16' || a === 'tf32' ? undefined : StepCode.exact;
    case 'wrapping':
    case 'saturating':
      return StepCode.integer;
    case 'adding':
    case 'doubles':
      return undefined;
  }
}

/** The Radeon steps look up only the first slot of each pair, or of each four. */
function groupLength(step: StepCode): number {
  if (step > StepCode.gfx12Fp8) return 1;
  return step === StepCode.gfx12Fp8 ? 4 : 2;
}

function linesPerOrder({ order }: Summation, lines: number): number {
  const sharesOrder = (run: number): boolean =>
    ascending(lines).every((line) => isDeepStrictEqual(order(line), order(line - (line % run))));
  return [lines, 2].find(sharesOrder) ?? 1;
}

/**
 * The record of a product, but for its operands. `depth` is their k, and `lines` the number of lines
 * of sums. Undefined where the summation has no SIMD version.
 */
export function productRecord(
  summation: Summation,
  depth: number,
  lines: number,
): Int32Array | undefined {
  const step = stepCode(summation);
  if (step === undefined) return undefined;
  const ks = ascending(lines).flatMap((line) => summation.order(line));
  const placeInGroup = (index: number): number => index % groupLength(step);
  if (ks.some((k, index) => k !== ks[index - placeInGroup(index)] + placeInGroup(index))) {
    return undefined;
  }
  const length = ks.length / lines;
  const record = tables.words(ProductField.count);
  record[ProductField.step] = step;
  record[ProductField.stepLength] = step === StepCode.integer ? length : summation.stepLength;
  record[ProductField.orders] = storeTable(ks.map((k) => SLOT_BYTES * (k < depth ? k : ZERO_SLOT)));
  record[ProductField.length] = length;
  record[ProductField.linesPerOrder] = linesPerOrder(summation, lines);
  record[ProductField.addsCLast] = summation.addsCLast ? 1 : 0;
  record[ProductField.depth] = depth;
  record[ProductField.aElement] = factorCode(summation.a, summation);
  record[ProductField.bElement] = factorCode(summation.b, summation);
  record[ProductField.sumElement] = ElementCode[summation.d];
  record[ProductField.flushesResult] = summation.flushesResult ? 1 : 0;
  record[ProductField.onWmma] = summation.onWmma ? 1 : 0;
  record[ProductField.scale] = summation.onWmma ? productScale(summation) : 0;
  return record;
}

/** Whether the last product left this output to the plain definition. */
export function isMarked(line: number, entry: number): boolean {
  return heapI32[FIRST_MARK + (line * LINE_BYTES) / 4 + entry] !== 0;
}
