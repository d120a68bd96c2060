/** Moves the data of a transfer. A lane's bytes lie at `start` plus its word of `offsets`. */
import { Quads, TransferField } from '../../../machine/records';
import { gatherWords, scatterWords } from './lane-memory';
import { REGISTER_BYTES, transpose } from '../lanes';
import { field, pointerIn, registerIn } from '../records';

const HALF_BYTES = REGISTER_BYTES / 2;

function rowOf(record: usize, index: i32, base: usize): usize {
  return registerIn(record, TransferField.firstRow + index, base);
}

function loadFourRows(record: usize, base: usize, start: usize, offsets: usize, first: i32): void {
  const row0 = rowOf(record, first, base);
  const row1 = rowOf(record, first + 1, base);
  const row2 = rowOf(record, first + 2, base);
  const row3 = rowOf(record, first + 3, base);
  const from = start + 4 * first;
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    transpose(
      row0 + at,
      row1 + at,
      row2 + at,
      row3 + at,
      v128.load(from + pointerIn(offsets + at, 0)),
      v128.load(from + pointerIn(offsets + at, 1)),
      v128.load(from + pointerIn(offsets + at, 2)),
      v128.load(from + pointerIn(offsets + at, 3)),
    );
  }
}

function storeFourRows(record: usize, base: usize, start: usize, offsets: usize): void {
  const row0 = rowOf(record, 0, base);
  const row1 = rowOf(record, 1, base);
  const row2 = rowOf(record, 2, base);
  const row3 = rowOf(record, 3, base);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    transpose(
      start + pointerIn(offsets + at, 0),
      start + pointerIn(offsets + at, 1),
      start + pointerIn(offsets + at, 2),
      start + pointerIn(offsets + at, 3),
      v128.load(row0 + at),
      v128.load(row1 + at),
      v128.load(row2 + at),
      v128.load(row3 + at),
    );
  }
}

/** The eight bytes of `lane`, then those of the next. */
function twoPairs(quads: Quads, start: usize, offsets: usize, lane: i32): v128 {
  const first = start + pointerIn(offsets, lane);
  if (quads === Quads.adjacent) return v128.load(first);
  return v128.load64_lane(start + pointerIn(offsets, lane + 1), v128.load64_zero(first), 1);
}

function storeQuad(to: usize, words: v128, repeats: bool): void {
  v128.store(to, words);
  if (repeats) v128.store(to, words, HALF_BYTES);
}

function loadTwoRowsAs(
  quads: Quads,
  repeats: bool,
  low: usize,
  high: usize,
  start: usize,
  offsets: usize,
): void {
  const end = repeats ? HALF_BYTES : REGISTER_BYTES;
  /* unroll 8 */ for (let at = 0; at < end; at += 16) {
    const first = twoPairs(quads, start, offsets + at, 0);
    const second = twoPairs(quads, start, offsets + at, 2);
    storeQuad(low + at, i32x4.shuffle(first, second, 0, 2, 4, 6), repeats);
    storeQuad(high + at, i32x4.shuffle(first, second, 1, 3, 5, 7), repeats);
  }
}

export function loadTwoRows(
  record: usize,
  base: usize,
  start: usize,
  offsets: usize,
  quads: Quads,
  repeats: bool,
): void {
  const low = rowOf(record, 0, base);
  const high = rowOf(record, 1, base);
  if (quads !== Quads.adjacent) loadTwoRowsAs(Quads.scattered, false, low, high, start, offsets);
  else if (repeats) loadTwoRowsAs(Quads.adjacent, true, low, high, start, offsets);
  else loadTwoRowsAs(Quads.adjacent, false, low, high, start, offsets);
}

function storeTwoRows(low: usize, high: usize, start: usize, offsets: usize): void {
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const lows = v128.load(low + at);
    const highs = v128.load(high + at);
    const first = i32x4.shuffle(lows, highs, 0, 4, 1, 5);
    const second = i32x4.shuffle(lows, highs, 2, 6, 3, 7);
    v128.store64_lane(start + pointerIn(offsets + at, 0), first, 0);
    v128.store64_lane(start + pointerIn(offsets + at, 1), first, 1);
    v128.store64_lane(start + pointerIn(offsets + at, 2), second, 0);
    v128.store64_lane(start + pointerIn(offsets + at, 3), second, 1);
  }
}

function quadAt(quads: Quads, start: usize, offsets: usize): v128 {
  const first = start + pointerIn(offsets, 0);
  if (quads === Quads.adjacent) return v128.load(first);
  if (quads === Quads.uniform) return v128.load32_splat(first);
  let words = v128.load32_lane(start + pointerIn(offsets, 1), v128.load32_zero(first), 1);
  words = v128.load32_lane(start + pointerIn(offsets, 2), words, 2);
  return v128.load32_lane(start + pointerIn(offsets, 3), words, 3);
}

function loadRowAs(quads: Quads, repeats: bool, row: usize, start: usize, offsets: usize): void {
  const end = repeats ? HALF_BYTES : REGISTER_BYTES;
  /* unroll 8 */ for (let at = 0; at < end; at += 16) {
    storeQuad(row + at, quadAt(quads, start, offsets + at), repeats);
  }
}

export function loadRow(
  record: usize,
  base: usize,
  start: usize,
  offsets: usize,
  quads: Quads,
  repeats: bool,
): void {
  const row = rowOf(record, 0, base);
  if (quads === Quads.uniform) loadRowAs(Quads.uniform, false, row, start, offsets);
  else if (quads === Quads.scattered) loadRowAs(Quads.scattered, false, row, start, offsets);
  else if (repeats) loadRowAs(Quads.adjacent, true, row, start, offsets);
  else loadRowAs(Quads.adjacent, false, row, start, offsets);
}

function storeRow(row: usize, start: usize, offsets: usize): void {
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    v128.store(start + pointerIn(offsets + at, 0), v128.load(row + at));
  }
}

function loadNarrow(
  record: usize,
  row: usize,
  start: usize,
  offsets: usize,
  lanes: i32,
  bytes: i32,
): void {
  const extension = field(record, TransferField.isSigned) !== 0 ? 32 - 8 * bytes : 0;
  const shift = field(record, TransferField.shift);
  const mask = field(record, TransferField.registerMask);
  for (let rest = lanes; rest !== 0; rest &= rest - 1) {
    const at = ctz(rest) << 2;
    const from = start + load<usize>(offsets + at);
    const value = bytes === 1 ? i32(load<u8>(from)) : i32(load<u16>(from));
    const placed = ((value << extension) >> extension) << shift;
    store<i32>(row + at, (load<i32>(row + at) & ~mask) | (placed & mask));
  }
}

function storeNarrow(from: usize, start: usize, offsets: usize, lanes: i32, bytes: i32): void {
  for (let rest = lanes; rest !== 0; rest &= rest - 1) {
    const at = ctz(rest) << 2;
    const to = start + load<usize>(offsets + at);
    if (bytes === 1) store<u8>(to, load<u8>(from + at));
    else store<u16>(to, load<u16>(from + at));
  }
}

function storeHalves(from: usize, start: usize, offsets: usize): void {
  /* unroll 32 */ for (let at = 0; at < REGISTER_BYTES; at += 4) {
    store<u16>(start + load<usize>(offsets + at), load<u16>(from + at));
  }
}

/* out of line */ function loadLaneByLane(
  record: usize,
  base: usize,
  start: usize,
  offsets: usize,
  lanes: i32,
): void {
  const rows = field(record, TransferField.rowCount);
  const bytes = field(record, TransferField.bytes);
  for (let index = 0; index < rows; index++) {
    const row = rowOf(record, index, base);
    if (bytes === 4 * rows) gatherWords(row, offsets, lanes, i32(start) + 4 * index);
    else if (bytes === rows) loadNarrow(record, row, start + index, offsets, lanes, 1);
    else loadNarrow(record, row, start + 2 * index, offsets, lanes, 2);
  }
}

/* out of line */ function storeLaneByLane(
  record: usize,
  base: usize,
  start: usize,
  offsets: usize,
  lanes: i32,
): void {
  const rows = field(record, TransferField.rowCount);
  const bytes = field(record, TransferField.bytes);
  for (let index = 0; index < rows; index++) {
    const row = rowOf(record, index, base);
    const part = row + (field(record, TransferField.shift) >> 3);
    if (bytes === 4 * rows) scatterWords(row, offsets, lanes, i32(start) + 4 * index);
    else if (bytes === rows) storeNarrow(part, start + index, offsets, lanes, 1);
    else if (lanes === -1) storeHalves(part, start + 2 * index, offsets);
    else storeNarrow(part, start + 2 * index, offsets, lanes, 2);
  }
}

/** `repeats` promises that the upper sixteen lanes have the offsets of the lower. */
export function loadRows(
  record: usize,
  base: usize,
  start: usize,
  offsets: usize,
  lanes: i32,
  quads: Quads,
  repeats: bool,
): void {
  const rows = field(record, TransferField.rowCount);
  if (lanes === -1 && field(record, TransferField.bytes) === 4 * rows) {
    if (rows === 1) return loadRow(record, base, start, offsets, quads, repeats);
    if (rows === 2) return loadTwoRows(record, base, start, offsets, quads, repeats);
    if ((rows & 3) === 0) {
      for (let first = 0; first < rows; first += 4)
        loadFourRows(record, base, start, offsets, first);
      return;
    }
  }
  loadLaneByLane(record, base, start, offsets, lanes);
}

/**
 * Rows are stored one after the other, which shows only where lanes overlap in part. Aligned ones
 * cannot, and `bits` has those of all their addresses.
 */
export function storeRows(
  record: usize,
  base: usize,
  start: usize,
  offsets: usize,
  lanes: i32,
  quads: Quads,
  bits: i32,
): void {
  const rows = field(record, TransferField.rowCount);
  const bytes = field(record, TransferField.bytes);
  if (lanes === -1 && bytes === 4 * rows && (bits & (bytes - 1)) === 0) {
    const first = rowOf(record, 0, base);
    if (rows === 1 && quads === Quads.adjacent) return storeRow(first, start, offsets);
    if (rows === 2) return storeTwoRows(first, rowOf(record, 1, base), start, offsets);
    if (rows === 4) return storeFourRows(record, base, start, offsets);
  }
  storeLaneByLane(record, base, start, offsets, lanes);
}
