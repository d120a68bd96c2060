/** gfx11's step; see radeon-steps.ts. Most of what it needs of `across` stays in registers. */
import { ElementCode, LINE_BYTES } from '../../tile-codes';
import { reciprocal, truncated } from '../floats';
import { firstOf, secondOf, signBits } from './halves';
import { storeTotal, unitsOfSums } from './radeon-steps';
import {
  exponentAt,
  exponentsAt,
  HALF_LINE,
  halvesOfSums,
  UNITS_OFFSET,
  valueAt,
  valuesAt,
} from './tiles';

/** A unit takes its sum's sign, so that the terms against that sign come out negative. */
function storeUnits(running: ElementCode, sums: usize, ofFirst: v128, ofSecond: v128): void {
  const halves = halvesOfSums(sums);
  const units = i16x8.max_s(i16x8.max_s(ofFirst, ofSecond), unitsOfSums(running, halves));
  v128.store(sums, v128.or(units, signBits(halves)), UNITS_OFFSET);
}

function findUnits(
  running: ElementCode,
  first: usize,
  end: usize,
  across: usize,
  down: usize,
): void {
  const left0 = exponentsAt(across, 0);
  const left1 = exponentsAt(across, 1);
  const right0 = exponentsAt(across + HALF_LINE, 0);
  const right1 = exponentsAt(across + HALF_LINE, 1);
  for (let line = first; line < end; line += LINE_BYTES, down += 4) {
    const down0 = exponentAt(down, 0);
    const down1 = exponentAt(down, 1);
    storeUnits(running, line, i16x8.add(left0, down0), i16x8.add(left1, down1));
    storeUnits(running, line + HALF_LINE, i16x8.add(right0, down0), i16x8.add(right1, down1));
  }
}

/** Truncates, and takes off one more if the sign bit is set, even that of -0. */
function onesComplement(units: v128): v128 {
  return i32x4.add(truncated(units), i32x4.shr_s(units, 31));
}

function addPair(running: ElementCode, sums: usize, unit: v128, first: v128, second: v128): void {
  const scale = reciprocal(unit);
  const products = i32x4.add(
    onesComplement(f32x4.mul(first, scale)),
    onesComplement(f32x4.mul(second, scale)),
  );
  const ofSum = truncated(f32x4.mul(v128.load(sums), scale));
  storeTotal(running, sums, i32x4.add(products, ofSum), unit);
}

/** a to d are the line's four vectors, and 0 and 1 the pair's slots. */
function addPairs(
  running: ElementCode,
  first: usize,
  end: usize,
  across: usize,
  down: usize,
): void {
  const a0 = valuesAt(across, 0);
  const a1 = valuesAt(across, 1);
  const b0 = valuesAt(across + 16, 0);
  const b1 = valuesAt(across + 16, 1);
  const c0 = valuesAt(across + 32, 0);
  const c1 = valuesAt(across + 32, 1);
  for (let line = first; line < end; line += LINE_BYTES, down += 4) {
    const down0 = valueAt(down, 0);
    const down1 = valueAt(down, 1);
    const left = v128.load(line, UNITS_OFFSET);
    addPair(running, line, firstOf(left), f32x4.mul(a0, down0), f32x4.mul(a1, down1));
    addPair(running, line + 16, secondOf(left), f32x4.mul(b0, down0), f32x4.mul(b1, down1));
    const right = v128.load(line, UNITS_OFFSET + HALF_LINE);
    addPair(running, line + 32, firstOf(right), f32x4.mul(c0, down0), f32x4.mul(c1, down1));
    // These two do not fit the registers.
    const d0 = valuesAt(across + 48, 0);
    const d1 = valuesAt(across + 48, 1);
    addPair(running, line + 48, secondOf(right), f32x4.mul(d0, down0), f32x4.mul(d1, down1));
  }
}

export function gfx11Step(
  running: ElementCode,
  first: usize,
  end: usize,
  across: usize,
  down: usize,
): void {
  findUnits(running, first, end, across, down);
  addPairs(running, first, end, across, down);
}
