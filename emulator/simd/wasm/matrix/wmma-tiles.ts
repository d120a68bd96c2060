/** WMMA registers to tiles and back. B's columns go across, and each of A's rows has a line. */
import { ElementCode, LINE_BYTES, ProductField, SLOT_BYTES } from '../../tile-codes';
import { addProducts, addProductsToHalves } from './chain';
import { areInRange, unpackFactors, widthOf } from './factors';
import { isNan, narrowToF16, widenF16KeepingNans } from '../floats';
import { field, pointerIn, registerIn } from '../records';
import { ACROSS, claimTiles, DOWN, HALF_LINE, SUMS } from './tiles';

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

function copyLine(to: usize, from: usize): void {
  /* unroll 4 */ for (let at = 0; at < LINE_BYTES; at += 16) {
    v128.store(to + at, v128.load(from + at));
  }
}

function loadSums(record: usize, base: usize): void {
  const c = registerIn(record, ProductField.c, base);
  const rows = pointerIn(record, ProductField.rows);
  for (let line = 0; line < LINES; line++)
    copyLine(SUMS + line * LINE_BYTES, c + field(rows, line));
}

export function storeWmma(record: usize, base: usize): void {
  const d = registerIn(record, ProductField.d, base);
  const rows = pointerIn(record, ProductField.rows);
  for (let line = 0; line < LINES; line++)
    copyLine(d + field(rows, line), SUMS + line * LINE_BYTES);
}

/** Declines if an output is marked. The others then wait in the sums for `storeWmma`. */
export function wmma(record: usize, base: usize, _lanes: i32): bool {
  const inRange = loadBothFactors(record, base);
  loadSums(record, base);
  if (!addProducts(record, LINES, inRange)) return false;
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
    const payloads = v128.and(isNan(sums), v128.and(i32x4.shr_u(sums, 13), i32x4.splat(0x3ff)));
    const halves = isF16 ? v128.or(narrowToF16(sums), payloads) : i32x4.shr_u(sums, 16);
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
    const words = i32x4.shl(v128.load(halvesAt(record, c, at)), 16);
    v128.store(at, isF16 ? widenF16KeepingNans(words) : words, SUMS);
  }
  if (!addProductsToHalves(record, LINES, inRange)) return false;
  storeWmmaHalves(record, base);
  return true;
}

/** Zero if they are equal. */
function differenceOfLines(first: usize, second: usize): v128 {
  let differences = v128.xor(v128.load(first), v128.load(second));
  /* unroll 3 */ for (let at = 16; at < LINE_BYTES; at += 16) {
    differences = v128.or(differences, v128.xor(v128.load(first + at), v128.load(second + at)));
  }
  return differences;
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
