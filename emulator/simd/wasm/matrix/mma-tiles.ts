/** PTX fragments to tiles and back. A's rows go across, and each of B's columns has a line. */
import { ElementCode, LINE_BYTES, ProductField, SLOT_BYTES } from '../../tile-codes';
import { addProducts } from './chain';
import { areInRange, unpackFactors, widthOf } from './factors';
import { magnitude, narrowPairKeepingNans, signBit, widenF16KeepingNans } from '../floats';
import { REGISTER_BYTES, transpose } from '../lanes';
import { field, registerIn } from '../records';
import { ACROSS, claimTiles, DOWN, HALF_LINE, SUMS } from './tiles';

const LINES = 8;

/** A register with its lanes sorted by thread: 32 bytes for each of the four, one word a group. */
const BY_THREAD = memory.data(128, 64);

function transposeRows(to: usize, toStride: usize, from: usize, fromStride: usize): void {
  transpose(
    to,
    to + toStride,
    to + 2 * toStride,
    to + 3 * toStride,
    v128.load(from),
    v128.load(from + fromStride),
    v128.load(from + 2 * fromStride),
    v128.load(from + 3 * fromStride),
  );
}

function sortByThread(register: usize): void {
  transposeRows(BY_THREAD, 32, register, 16);
  transposeRows(BY_THREAD + 16, 32, register + 64, 16);
}

/** `to` is where the register's first k goes. Returns what `unpackFactors` does. */
function loadRegister(element: ElementCode, tile: usize, to: usize, register: usize): v128 {
  const wordBytes = (32 / widthOf(element)) * SLOT_BYTES;
  let largest = i16x8.splat(0);
  sortByThread(register);
  for (let thread = 0; thread < 4; thread++) {
    const words = BY_THREAD + thread * HALF_LINE;
    largest = i16x8.max_s(largest, unpackFactors(element, tile, to + thread * wordBytes, words));
  }
  return largest;
}

/** A register holds 128 bits of k, for eight of A's rows or for B's eight columns. */
function registerCount(element: ElementCode, isA: bool, record: usize): i32 {
  return (field(record, ProductField.depth) * widthOf(element)) >> (isA ? 6 : 7);
}

/** Returns whether all factors are in range. */
function loadFactorsAs(element: ElementCode, tile: usize, record: usize, base: usize): bool {
  const isA = tile === ACROSS;
  const blockSlots = 128 / widthOf(element);
  const count = registerCount(element, isA, record);
  let largest = i16x8.splat(0);
  for (let index = 0; index < count; index++) {
    const register = registerIn(record, (isA ? ProductField.a : ProductField.b) + index, base);
    const block = tile + (isA ? index >> 1 : index) * blockSlots * SLOT_BYTES;
    const to = isA ? block + (index & 1) * HALF_LINE : block;
    largest = i16x8.max_s(largest, loadRegister(element, tile, to, register));
  }
  return areInRange(largest);
}

/* out of line */ function loadF16Factors(tile: usize, record: usize, base: usize): bool {
  return loadFactorsAs(ElementCode.f16, tile, record, base);
}

/* out of line */ function loadE4m3Factors(tile: usize, record: usize, base: usize): bool {
  return loadFactorsAs(ElementCode.e4m3, tile, record, base);
}

/* out of line */ function loadAnyFactors(
  element: ElementCode,
  tile: usize,
  record: usize,
  base: usize,
): bool {
  return loadFactorsAs(element, tile, record, base);
}

/** The common types have their own copies of the loops, with the branches folded away. */
function loadFactors(element: ElementCode, tile: usize, record: usize, base: usize): bool {
  if (element === ElementCode.f16) return loadF16Factors(tile, record, base);
  if (element === ElementCode.e4m3) return loadE4m3Factors(tile, record, base);
  return loadAnyFactors(element, tile, record, base);
}

/** A's registers as they were last unpacked. Most products have the same A as the one before. */
const LAST_A = memory.data(4 * REGISTER_BYTES, 64);
let lastAInRange = false;

/** Copies A to `LAST_A`, and returns whether that changed anything. */
function keepA(record: usize, base: usize): bool {
  const count = registerCount(field(record, ProductField.aElement), true, record);
  let differences = i32x4.splat(0);
  for (let index = 0, last = LAST_A; index < count; index++, last += REGISTER_BYTES) {
    const register = registerIn(record, ProductField.a + index, base);
    /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
      const words = v128.load(register + at);
      differences = v128.or(differences, v128.xor(words, v128.load(last + at)));
      v128.store(last + at, words);
    }
  }
  return v128.any_true(differences);
}

function loadA(record: usize, base: usize): bool {
  const isOtherForm = claimTiles(record);
  if (keepA(record, base) || isOtherForm) {
    lastAInRange = loadFactors(field(record, ProductField.aElement), ACROSS, record, base);
  }
  return lastAInRange;
}

/** Where the sums of four groups lie, for the vector at `at` of a sorted register. */
function sumsAt(element: ElementCode, index: i32, at: i32): usize {
  const packed = element === ElementCode.f16;
  const column = 2 * (at >> 5) + (packed ? 0 : index & 1);
  return column * LINE_BYTES + 32 * (packed ? index : index >> 1) + (at & 16);
}

function loadSums(element: ElementCode, register: usize, index: i32): void {
  sortByThread(register);
  for (let at = 0; at < 128; at += 16) {
    const words = v128.load(at, BY_THREAD);
    const sums = sumsAt(element, index, at);
    if (element === ElementCode.f16) {
      v128.store(sums, widenF16KeepingNans(i32x4.shl(words, 16)), SUMS);
      v128.store(sums, widenF16KeepingNans(words), SUMS + LINE_BYTES);
    } else {
      v128.store(sums, words, SUMS);
    }
  }
}

function storeSums(element: ElementCode, register: usize, index: i32): void {
  for (let at = 0; at < 128; at += 16) {
    const sums = SUMS + sumsAt(element, index, at);
    let words = v128.load(sums);
    if (element === ElementCode.f16)
      words = narrowPairKeepingNans(words, v128.load(sums, LINE_BYTES));
    v128.store(at, words, BY_THREAD);
  }
  transposeRows(register, 16, BY_THREAD, 32);
  transposeRows(register + 64, 16, BY_THREAD + 16, 32);
}

function sumRegisters(element: ElementCode): i32 {
  return element === ElementCode.f16 ? 2 : 4;
}

/** The least f32 that rounds to 2^-14 with an f16's precision and no limit on its exponent. */
const LEAST_UNFLUSHED = 0x387ff000;

/* out of line */ function flushTinySums(): void {
  for (let at = 0; at < LINES * LINE_BYTES; at += 16) {
    const sums = v128.load(at, SUMS);
    const isTiny = i32x4.lt_s(magnitude(sums), i32x4.splat(LEAST_UNFLUSHED));
    v128.store(at, v128.bitselect(signBit(sums), sums, isTiny), SUMS);
  }
}

export function storeMma(record: usize, base: usize): void {
  if (field(record, ProductField.flushesResult) !== 0) flushTinySums();
  const element = field(record, ProductField.sumElement);
  for (let index = 0; index < sumRegisters(element); index++) {
    storeSums(element, registerIn(record, ProductField.d + index, base), index);
  }
}

/** For shapes of 16 rows. Declines if an output is marked; the others then wait for `storeMma`. */
export function mma(record: usize, base: usize, _lanes: i32): bool {
  const aInRange = loadA(record, base);
  const bInRange = loadFactors(field(record, ProductField.bElement), DOWN, record, base);
  const sumElement = field(record, ProductField.sumElement);
  for (let index = 0; index < sumRegisters(sumElement); index++) {
    loadSums(sumElement, registerIn(record, ProductField.c + index, base), index);
  }
  if (!addProducts(record, LINES, aInRange && bInRange)) return false;
  storeMma(record, base);
  return true;
}
