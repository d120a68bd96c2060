/**
 * Remembers WMMAs with their results. A hash of a few bytes only finds candidates: a result is used
 * if the form, and every byte that the product reads, are the same.
 *
 * The memo's room starts with a table, whose cells hold a hash and the place of an entry, or 0.
 * An entry is a line for the form, then the lines of A, B, C and D.
 */
import { LINE_BYTES, ProductField } from '../matrix/tile-codes';
import { formOf, SUMS } from './tiles';
import { bytesOf, gatherLines, lineOf, linesEqual, scatterResult } from './wmma-lines';

const CELL_BYTES = 8;
const HASH_BITS = 15;
/** A product takes one of this many cells, from the one that its hash names. */
const PROBES = 8;
const TABLE_BYTES = ((1 << HASH_BITS) + PROBES) * CELL_BYTES;
/** Factors of four bits have no more. */
const HASHED_LINES = 2;
const MOST_ENTRY_BYTES: usize = 49 * LINE_BYTES;

/** 0 while the memo is off. */
let table: usize = 0;
let nextEntry: usize = 0;
let roomEnd: usize = 0;
let recalled = 0;

/** Where the product that `recall` last missed can go, or 0. */
let freeCell: usize = 0;
let missedHash: u32 = 0;

/** The room must be zero, or as `stopWmmaMemo` left it. */
export function startWmmaMemo(room: usize, bytes: usize): void {
  table = room;
  nextEntry = room + TABLE_BYTES;
  roomEnd = room + bytes;
  recalled = 0;
}

/** Forgets all products. */
export function stopWmmaMemo(): void {
  if (nextEntry > table + TABLE_BYTES) memory.fill(table, 0, TABLE_BYTES);
  table = 0;
  nextEntry = 0;
  freeCell = 0;
}

export function recalledWmmas(): i32 {
  return recalled;
}

function mixed(hash: u64, words: usize): u64 {
  return rotl<u64>((hash ^ load<u64>(words)) * ((u64(0x9e3779b9) << 32) | 0x7f4a7c15), 29);
}

/** Of two words from each of the first lines of each operand, taken along a diagonal. */
function hashOf(record: usize, base: usize): u32 {
  let hash: u64 = 0;
  /* unroll 2 */ for (let line = 0; line < HASHED_LINES; line++) {
    hash = mixed(hash, lineOf(record, base, ProductField.a, line) + 32 * line);
    hash = mixed(hash, lineOf(record, base, ProductField.b, line) + 32 * line);
    hash = mixed(hash, lineOf(record, base, ProductField.c, line) + 32 * line);
  }
  return u32(hash);
}

/** Writes D and returns true if the product is remembered. */
export function recall(record: usize, base: usize): bool {
  if (table === 0) return false;
  const hash = hashOf(record, base);
  const first = table + CELL_BYTES * (hash >> (32 - HASH_BITS));
  freeCell = 0;
  for (let cell = first; cell < first + PROBES * CELL_BYTES; cell += CELL_BYTES) {
    const entry = load<usize>(cell, 4);
    if (entry === 0) {
      freeCell = cell;
      missedHash = hash;
      break;
    }
    if (load<u32>(cell) === hash && recallFrom(record, base, entry)) return true;
  }
  return false;
}

function recallFrom(record: usize, base: usize, entry: usize): bool {
  const a = entry + LINE_BYTES;
  const b = a + bytesOf(record, ProductField.a);
  const c = b + bytesOf(record, ProductField.b);
  const isSame =
    load<usize>(entry) === formOf(record) &&
    linesEqual(record, base, ProductField.a, a) &&
    linesEqual(record, base, ProductField.b, b) &&
    linesEqual(record, base, ProductField.c, c);
  if (!isSame) return false;
  scatterResult(record, base, c + bytesOf(record, ProductField.c));
  recalled++;
  return true;
}

/** Keeps the sums as the result of the product that `recall` just missed, before D is written. */
export function remember(record: usize, base: usize): void {
  if (freeCell === 0 || roomEnd - nextEntry < MOST_ENTRY_BYTES) return;
  store<u32>(freeCell, missedHash);
  store<usize>(freeCell, nextEntry, 4);
  store<usize>(nextEntry, formOf(record));
  const b = gatherLines(record, base, ProductField.a, nextEntry + LINE_BYTES);
  const c = gatherLines(record, base, ProductField.b, b);
  const d = gatherLines(record, base, ProductField.c, c);
  memory.copy(d, SUMS, bytesOf(record, ProductField.d));
  nextEntry = d + bytesOf(record, ProductField.d);
}
