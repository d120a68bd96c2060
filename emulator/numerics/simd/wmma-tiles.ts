/** WMMA registers to tiles and back. B's columns go across, and each of A's rows has a line. */
import { ElementCode, LINE_BYTES, ProductField, SLOT_BYTES } from '../matrix/tile-codes';
import { addProducts, addProductsToHalves } from './chain';
import { areInRange, unpackFactors, widthOf } from './factors';
import { lowHalves, narrowToF16 } from './floats';
import { field, pointerIn, registerIn } from './records';
import { ACROSS, claimTiles, DOWN, HALF_LINE, SUMS } from './tiles';
import { differenceOfLines, gatherLines, scatterResult } from './wmma-lines';
import { recall, remember } from './wmma-memo';

const LINES = 16;

/** Returns whether all are in range. */
function loadFactors(element: ElementCode, record: usize, operand: usize, tile: usize): bool {
  const wordBytes = (32 / widthOf(element)) * SLOT_BYTES;
  const end = tile + field(record, ProductField.depth) * SLOT_BYTES;
  let words = pointerIn(record, ProductField.words);
  let largest = i16x8.splat(0);
  for (let slot = tile; slot < end; slot += wordBytes, words += 4) {
    const lanes = operand + load<usize>(words);
    /* unroll 2 */ for (let at = 0; at < LINE_BYTES; at += HALF_LINE) {
      largest = i16x8.max_s(largest, unpackFactors(element, tile, slot + at, lanes + at));
    }
  }
  return areInRange(largest);
}

function loadBothAs(
  aElement: ElementCode,
  bElement: ElementCode,
  record: usize,
  base: usize,
): bool {
  const a = loadFactors(aElement, record, registerIn(record, ProductField.a, base), DOWN);
  const b = loadFactors(bElement, record, registerIn(record, ProductField.b, base), ACROSS);
  return a && b;
}

/* out of line */ function loadF16Factors(record: usize, base: usize): bool {
  return loadBothAs(ElementCode.f16, ElementCode.f16, record, base);
}

/* out of line */ function loadE4m3Factors(record: usize, base: usize): bool {
  return loadBothAs(ElementCode.e4m3, ElementCode.e4m3, record, base);
}

/* out of line */ function loadAnyFactors(record: usize, base: usize): bool {
  const aElement = field(record, ProductField.aElement);
  return loadBothAs(aElement, field(record, ProductField.bElement), record, base);
}

/** The common types have their own copies of the loops, with the branches folded away. */
function loadBothFactors(record: usize, base: usize): bool {
  claimTiles(record);
  const element = field(record, ProductField.aElement);
  if (element === ElementCode.f16) return loadF16Factors(record, base);
  const isE4m3 = element === ElementCode.e4m3 && field(record, ProductField.bElement) === element;
  return isE4m3 ? loadE4m3Factors(record, base) : loadAnyFactors(record, base);
}

export function storeWmma(record: usize, base: usize): void {
  scatterResult(record, base, SUMS);
}

/** Declines if an output is marked. The others then wait in the sums for `storeWmma`. */
export function wmma(record: usize, base: usize, _lanes: i32): bool {
  if (recall(record, base)) return true;
  const inRange = loadBothFactors(record, base);
  gatherLines(record, base, ProductField.c, SUMS);
  if (!addProducts(record, LINES, inRange)) return false;
  remember(record, base);
  storeWmma(record, base);
  return true;
}

/** Where four sums of 16 bits lie, each in the low half of a word. A row may start two bytes on. */
function halvesAt(record: usize, operand: usize, at: i32): usize {
  const row = field(pointerIn(record, ProductField.rows), at / LINE_BYTES);
  return operand + row + (at & (LINE_BYTES - 1));
}

export function storeWmmaHalves(record: usize, base: usize): void {
  const d = registerIn(record, ProductField.d, base);
  const isF16 = field(record, ProductField.sumElement) === ElementCode.f16;
  for (let at = 0; at < LINES * LINE_BYTES; at += 16) {
    const sums = v128.load(at, SUMS);
    const halves = isF16 ? narrowToF16(sums) : i32x4.shr_u(sums, 16);
    const to = halvesAt(record, d, at);
    v128.store(to, i16x8.shuffle(halves, v128.load(to), 0, 9, 2, 11, 4, 13, 6, 15));
  }
}

/** As `wmma`, for sums of 16 bits. */
export function wmmaOnHalves(record: usize, base: usize, _lanes: i32): bool {
  const inRange = loadBothFactors(record, base);
  const c = registerIn(record, ProductField.c, base);
  const isF16 = field(record, ProductField.sumElement) === ElementCode.f16;
  for (let at = 0; at < LINES * LINE_BYTES; at += 16) {
    const words = v128.load(halvesAt(record, c, at));
    v128.store(at, isF16 ? lowHalves(words) : i32x4.shl(words, 16), SUMS);
  }
  if (!addProductsToHalves(record, LINES, inRange)) return false;
  storeWmmaHalves(record, base);
  return true;
}

export function operandHalvesAgree(operand: usize, registers: i32, waveSize: i32): bool {
  const registerBytes = 4 * waveSize;
  const end = operand + registers * registerBytes;
  let differences = i32x4.splat(0);
  for (let group = LINE_BYTES; group < registerBytes; group += LINE_BYTES) {
    for (let first = operand; first < end; first += registerBytes) {
      differences = v128.or(differences, differenceOfLines(first, first + group));
    }
  }
  return !v128.any_true(differences);
}
