/**
 * A WMMA's operand as lines of 16 words: the bytes that the product reads or writes, and no others.
 * `operand` is its field in the record.
 */
import { LINE_BYTES, ProductField } from '../matrix/tile-codes';
import { widthOf } from './factors';
import { field, pointerIn, registerIn } from './records';
import { MOST_LINES } from './tiles';

function isFactor(operand: ProductField): bool {
  return operand === ProductField.a || operand === ProductField.b;
}

export function bytesOf(record: usize, operand: ProductField): usize {
  if (!isFactor(operand)) return MOST_LINES * LINE_BYTES;
  const bits = field(record, ProductField.depth) * widthOf(field(record, ProductField.aElement));
  return (bits >> 5) * LINE_BYTES;
}

function tableOf(record: usize, operand: ProductField): usize {
  return pointerIn(record, isFactor(operand) ? ProductField.words : ProductField.rows);
}

export function lineOf(record: usize, base: usize, operand: ProductField, index: i32): usize {
  return registerIn(record, operand, base) + pointerIn(tableOf(record, operand), index);
}

function copyLine(to: usize, from: usize): void {
  /* unroll 4 */ for (let at = 0; at < LINE_BYTES; at += 16) {
    v128.store(to + at, v128.load(from + at));
  }
}

/** Copies the lines to `to`, one after another, and returns their end. */
export function gatherLines(record: usize, base: usize, operand: ProductField, to: usize): usize {
  const registers = registerIn(record, operand, base);
  const end = to + bytesOf(record, operand);
  let offsets = tableOf(record, operand);
  for (let line = to; line < end; line += LINE_BYTES, offsets += 4) {
    copyLine(line, registers + load<usize>(offsets));
  }
  return end;
}

export function scatterResult(record: usize, base: usize, from: usize): void {
  const registers = registerIn(record, ProductField.d, base);
  const end = from + bytesOf(record, ProductField.d);
  let offsets = tableOf(record, ProductField.d);
  for (let line = from; line < end; line += LINE_BYTES, offsets += 4) {
    copyLine(registers + load<usize>(offsets), line);
  }
}

/** Zero if they are equal. */
export function differenceOfLines(first: usize, second: usize): v128 {
  let differences = v128.xor(v128.load(first), v128.load(second));
  /* unroll 3 */ for (let at = 16; at < LINE_BYTES; at += 16) {
    differences = v128.or(differences, v128.xor(v128.load(first + at), v128.load(second + at)));
  }
  return differences;
}

/** Whether `gatherLines` would leave `kept` as it is. */
export function linesEqual(record: usize, base: usize, operand: ProductField, kept: usize): bool {
  const registers = registerIn(record, operand, base);
  const end = kept + bytesOf(record, operand);
  let offsets = tableOf(record, operand);
  let differences = i32x4.splat(0);
  for (let line = kept; line < end; line += LINE_BYTES, offsets += 4) {
    differences = v128.or(differences, differenceOfLines(registers + load<usize>(offsets), line));
  }
  return !v128.any_true(differences);
}
