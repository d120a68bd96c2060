/**
 * A matrix product first unpacks its two factors into tiles of f32. A tile has one slot for each k,
 * with a line of 16 values. A step multiplies four values of the `across` tile at a time by one
 * value of the `down` tile, whose position picks the line of sums.
 *
 * After a slot's values come their exponents, in the 16-bit form of halves.ts. Those of `across`
 * are packed, eight to a vector; each of `down` fills both halves of a word. They are biased so
 * that adding two gives the unit of a Radeon's adder for their product: 2^-24 of the factors'
 * binades (the powers of two at or below them). If a factor is zero, the sum is at most 0.
 */
import { LINE_BYTES, ProductField, SLOT_BYTES, ZERO_SLOT } from '../../tile-codes';
import { upperHalves } from './halves';
import { pointerIn } from '../records';

export const MOST_LINES = 16;
/** Eight sums, which share a vector of exponents. */
export const HALF_LINE = LINE_BYTES / 2;

export const ACROSS = memory.data((ZERO_SLOT + 2) * SLOT_BYTES, 64);
export const DOWN = memory.data((ZERO_SLOT + 2) * SLOT_BYTES, 64);
/** A step keeps each half line's units this far after its sums, and more of them twice as far. */
export const UNITS_OFFSET = MOST_LINES * LINE_BYTES;
export const SUMS = memory.data(3 * UNITS_OFFSET, 64);

let formInTiles: usize = 0;

/** Comes before any unpacking. Returns whether the tiles held another form's factors. */
export function claimTiles(record: usize): bool {
  const before = formInTiles;
  // Each form has its own table of orders, so that table's place names it.
  formInTiles = pointerIn(record, ProductField.orders);
  return formInTiles !== before;
}

/** These read four entries of `across`, or the exponents of eight, `slots` further on. */
export function valuesAt(across: usize, slots: i32): v128 {
  return v128.load(across + slots * SLOT_BYTES);
}

export function exponentsAt(across: usize, slots: i32): v128 {
  return valuesAt(across + LINE_BYTES, slots);
}

/** These read one entry of `down` into every lane. */
export function valueAt(down: usize, slots: i32): v128 {
  return v128.load32_splat(down + slots * SLOT_BYTES);
}

export function exponentAt(down: usize, slots: i32): v128 {
  return valueAt(down + LINE_BYTES, slots);
}

/** The upper halves of the eight sums at `sums`. */
export function halvesOfSums(sums: usize): v128 {
  return upperHalves(v128.load(sums), v128.load(sums, 16));
}
