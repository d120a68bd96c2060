/**
 * Remembers WMMAs with their results. A result is used only if the form, and every byte that the
 * product reads, are the same. The candidates are the entry after the one last recalled, and those
 * that a hash of a few bytes leads to.
 *
 * An entry is a line for the form, then the lines of A, B, C and D. Entries are numbered from 1.
 */
import { LINE_BYTES, ProductField } from '../matrix/tile-codes';
import { formOf, MOST_LINES, SUMS } from './tiles';
import { bytesOf, gatherLines, lineOf, linesEqual, scatterResult } from './wmma-lines';

const ENTRY_BYTES = (1 + 3 * MOST_LINES) * LINE_BYTES;
/** Factors of four bits have no more. */
const HASHED_LINES = 2;

/** A cell is 0, or holds an entry's number under the rest of its hash. A small table stays cached. */
const NUMBER_BITS = 14;
const NUMBER_MASK = (1 << NUMBER_BITS) - 1;
/** An entry takes one of this many cells, from the one that its hash names. */
const PROBES = 8;
const TABLE_BYTES = 4 * (NUMBER_MASK + PROBES);
const TABLE = memory.data(TABLE_BYTES, 64);

let room: usize = 0;
/** 0 while the memo is off. */
let capacity = 0;
let count = 0;
let lastRecalled = 0;
let recalled = 0;

export function startWmmaMemo(at: usize, bytes: i32): void {
  room = at;
  capacity = min(bytes / ENTRY_BYTES, NUMBER_MASK);
  recalled = 0;
}

/** Forgets all products. */
export function stopWmmaMemo(): void {
  if (count > 0) memory.fill(TABLE, 0, TABLE_BYTES);
  capacity = 0;
  count = 0;
  lastRecalled = 0;
}

export function recalledWmmas(): i32 {
  return recalled;
}

function entryAt(number: i32): usize {
  return room + (number - 1) * ENTRY_BYTES;
}

function mixed(hash: u64, words: usize): u64 {
  return rotl<u64>((hash ^ load<u64>(words)) * ((u64(0x9e3779b9) << 32) | 0x7f4a7c15), 29);
}

/** Of two words from each of the first lines of each operand. */
function hashOf(record: usize, base: usize): i32 {
  let hash: u64 = 0;
  /* unroll 2 */ for (let line = 0; line < HASHED_LINES; line++) {
    hash = mixed(hash, lineOf(record, base, ProductField.a, line) + 32 * line);
    hash = mixed(hash, lineOf(record, base, ProductField.b, line) + 32 * line);
    hash = mixed(hash, lineOf(record, base, ProductField.c, line) + 32 * line);
  }
  return i32(hash);
}

function cellAt(hash: i32, probe: i32): usize {
  return TABLE + 4 * ((hash & NUMBER_MASK) + probe);
}

/* out of line */ function recallFrom(record: usize, base: usize, number: i32): bool {
  const entry = entryAt(number);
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
  lastRecalled = number;
  recalled++;
  return true;
}

/** Writes D and returns true if the product is remembered. */
export function recall(record: usize, base: usize): bool {
  if (count === 0) return false;
  const isUnderway = lastRecalled > 0 && lastRecalled < count;
  if (isUnderway && recallFrom(record, base, lastRecalled + 1)) return true;
  lastRecalled = 0;

  const hash = hashOf(record, base);
  for (let probe = 0; probe < PROBES; probe++) {
    const cell = load<i32>(cellAt(hash, probe));
    if (cell === 0) return false;
    const isCandidate = (cell ^ hash) >>> NUMBER_BITS === 0;
    if (isCandidate && recallFrom(record, base, cell & NUMBER_MASK)) return true;
  }
  return false;
}

function enter(hash: i32, number: i32): void {
  for (let probe = 0; probe < PROBES; probe++) {
    if (load<i32>(cellAt(hash, probe)) !== 0) continue;
    store<i32>(cellAt(hash, probe), (hash & ~NUMBER_MASK) | number);
    return;
  }
}

/** Keeps the sums as the product's result. Comes before D is written, which may be an operand. */
export function remember(record: usize, base: usize): void {
  if (count === capacity) return;
  const entry = entryAt(++count);
  enter(hashOf(record, base), count);
  store<usize>(entry, formOf(record));
  const b = gatherLines(record, base, ProductField.a, entry + LINE_BYTES);
  const c = gatherLines(record, base, ProductField.b, b);
  const d = gatherLines(record, base, ProductField.c, c);
  memory.copy(d, SUMS, bytesOf(record, ProductField.d));
}
