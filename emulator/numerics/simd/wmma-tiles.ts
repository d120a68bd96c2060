/** WMMA registers to tiles and back. B's columns go across, and each of A's rows has a line. */
import { ElementCode, LINE_BYTES } from '../matrix/tile-codes';
import { ACROSS, DOWN, startSums, SUMS, unpackFactors, widthOf } from './tiles';

/** `words` holds an offset from `operand` for each 16 words of it, by ascending k. */
function loadFactors(
  element: ElementCode,
  operand: usize,
  words: usize,
  depth: i32,
  tile: usize,
): void {
  const perWord = 32 / widthOf(element);
  for (let slot = 0; slot < depth; slot += perWord) {
    const lanes = operand + load<u32>(words);
    for (let at = 0; at < LINE_BYTES; at += 16) {
      unpackFactors(element, v128.load(lanes + at), tile + at, slot);
    }
    words += 4;
  }
}

export function loadWmmaA(element: ElementCode, operand: usize, words: usize, depth: i32): void {
  loadFactors(element, operand, words, depth, DOWN);
}

export function loadWmmaB(element: ElementCode, operand: usize, words: usize, depth: i32): void {
  loadFactors(element, operand, words, depth, ACROSS);
}

/** `rows` holds an offset from `operand` for each of the 16 rows. */
export function loadWmmaC(element: ElementCode, operand: usize, rows: usize): void {
  for (let row = 0; row < 16; row++) {
    const lanes = operand + load<u32>(rows + 4 * row);
    for (let at = 0; at < LINE_BYTES; at += 16) {
      startSums(element, row * LINE_BYTES + at, v128.load(lanes + at));
    }
  }
}

export function storeWmmaD(operand: usize, rows: usize): void {
  for (let row = 0; row < 16; row++) {
    const lanes = operand + load<u32>(rows + 4 * row);
    for (let at = 0; at < LINE_BYTES; at += 16) {
      v128.store(lanes + at, v128.load(row * LINE_BYTES + at, SUMS));
    }
  }
}

export function operandHalvesAgree(operand: usize, registers: i32, waveSize: i32): bool {
  const registerBytes = 4 * waveSize;
  let differences = i32x4.splat(0);
  for (let index = 0; index < registers; index++) {
    const register = operand + index * registerBytes;
    for (let at = LINE_BYTES; at < registerBytes; at += 16) {
      const first = v128.load(register + (at & (LINE_BYTES - 1)));
      differences = v128.or(differences, v128.xor(v128.load(register + at), first));
    }
  }
  return !v128.any_true(differences);
}
