/** gfx12's steps; see radeon-steps.ts. `next` is the distance to a step's second pair, or four. */
import { ElementCode, LINE_BYTES, SLOT_BYTES } from '../../tile-codes';
import { magnitude, powerOfTwo, reciprocal, truncated } from '../floats';
import { firstOf, secondOf } from './halves';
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

/** As `UNITS_OFFSET`, for the units of an FP8 step's two fours. */
const QUAD_UNITS_OFFSET = 2 * UNITS_OFFSET;

function floored(values: v128): v128 {
  return truncated(f32x4.floor(values));
}

/** Of the four sums at byte `at` of their line, from the units of its half. */
function unitAt(at: i32, units: v128): v128 {
  return at % HALF_LINE === 0 ? firstOf(units) : secondOf(units);
}

function addToSums(running: ElementCode, sums: usize, productUnits: v128, unit: v128): void {
  const sum = v128.load(sums);
  let vanishes = i32x4.gt_s(unit, magnitude(sum));
  if (running === ElementCode.f16) vanishes = v128.and(vanishes, i32x4.gt_s(unit, powerOfTwo(-14)));
  const sumUnits = floored(f32x4.mul(v128.andnot(sum, vanishes), reciprocal(unit)));
  storeTotal(running, sums, i32x4.add(sumUnits, productUnits), unit);
}

function unitsOfPairs(across: usize, first: v128, second: v128): v128 {
  const ofFirst = i16x8.add(exponentsAt(across, 0), first);
  return i16x8.max_s(ofFirst, i16x8.add(exponentsAt(across, 1), second));
}

/**
 * The floor of a pair's sum. The larger product is whole in the pair's own unit, so flooring to that
 * first would change nothing.
 *
 * The sum may not fit an f32, so each product is split into the nearest whole number and a rest.
 * Rounding cannot move the sum of the rests onto a whole number: not onto 0, and near 1 or -1 both
 * are near a half, where their 22 bits add up exactly.
 */
function pairInUnits(across: usize, first: v128, second: v128, scale: v128): v128 {
  const x = f32x4.mul(f32x4.mul(valuesAt(across, 0), first), scale);
  const y = f32x4.mul(f32x4.mul(valuesAt(across, 1), second), scale);
  const wholeX = f32x4.nearest(x);
  const wholeY = f32x4.nearest(y);
  const rests = f32x4.add(f32x4.sub(x, wholeX), f32x4.sub(y, wholeY));
  return i32x4.add(i32x4.add(truncated(wholeX), truncated(wholeY)), floored(rests));
}

/** A step of one pair, as in `v_dot2`, or of two. */
export function gfx12Step(
  running: ElementCode,
  pairs: i32,
  first: usize,
  end: usize,
  across: usize,
  firstDown: usize,
  next: usize,
): void {
  const nextAcross = across + next;
  for (let line = first, down = firstDown; line < end; line += LINE_BYTES, down += 4) {
    const down0 = exponentAt(down, 0);
    const down1 = exponentAt(down, 1);
    const down2 = pairs === 2 ? exponentAt(down + next, 0) : down0;
    const down3 = pairs === 2 ? exponentAt(down + next, 1) : down1;
    /* unroll 2 */ for (let at = 0; at < LINE_BYTES; at += HALF_LINE) {
      let units = unitsOfSums(running, halvesOfSums(line + at));
      units = i16x8.max_s(units, unitsOfPairs(across + at, down0, down1));
      if (pairs === 2) units = i16x8.max_s(units, unitsOfPairs(nextAcross + at, down2, down3));
      v128.store(line + at, units, UNITS_OFFSET);
    }
  }
  for (let line = first, down = firstDown; line < end; line += LINE_BYTES, down += 4) {
    const down0 = valueAt(down, 0);
    const down1 = valueAt(down, 1);
    const down2 = pairs === 2 ? valueAt(down + next, 0) : down0;
    const down3 = pairs === 2 ? valueAt(down + next, 1) : down1;
    /* unroll 4 */ for (let at = 0; at < LINE_BYTES; at += 16) {
      const unit = unitAt(at, v128.load(line + (at & HALF_LINE), UNITS_OFFSET));
      const scale = reciprocal(unit);
      let units = pairInUnits(across + at, down0, down1, scale);
      if (pairs === 2) units = i32x4.add(units, pairInUnits(nextAcross + at, down2, down3, scale));
      addToSums(running, line + at, units, unit);
    }
  }
}

function unitsOfQuads(across: usize, down: usize): v128 {
  const first = unitsOfPairs(across, exponentAt(down, 0), exponentAt(down, 1));
  const second = unitsOfPairs(across + 2 * SLOT_BYTES, exponentAt(down, 2), exponentAt(down, 3));
  return i16x8.max_s(i16x8.max_s(first, second), i16x8.splat(0));
}

/** Four products floored to their own unit, whose sum is then floored to the step's. */
function quadInUnits(across: usize, down: usize, ownUnit: v128, unit: v128): v128 {
  const scale = reciprocal(ownUnit);
  let units = i32x4.splat(0);
  /* unroll 4 */ for (let slot = 0; slot < 4; slot++) {
    const product = f32x4.mul(valuesAt(across, slot), valueAt(down, slot));
    const whole = floored(f32x4.mul(product, scale));
    units = slot === 0 ? whole : i32x4.add(units, whole);
  }
  // 28 bits do not fit an f32, so the last four shift apart. One part stays whole or the other vanishes.
  const low = v128.and(units, i32x4.splat(15));
  const ratio = f32x4.mul(ownUnit, reciprocal(unit));
  const high = floored(f32x4.mul(f32x4.convert_i32x4_s(i32x4.sub(units, low)), ratio));
  return i32x4.add(high, truncated(f32x4.mul(f32x4.convert_i32x4_s(low), ratio)));
}

export function gfx12Fp8Step(
  first: usize,
  end: usize,
  across: usize,
  firstDown: usize,
  next: usize,
): void {
  const nextAcross = across + next;
  for (let line = first, down = firstDown; line < end; line += LINE_BYTES, down += 4) {
    /* unroll 2 */ for (let at = 0; at < LINE_BYTES; at += HALF_LINE) {
      const ofSums = unitsOfSums(ElementCode.f32, halvesOfSums(line + at));
      const ofFirst = unitsOfQuads(across + at, down);
      const ofSecond = unitsOfQuads(nextAcross + at, down + next);
      v128.store(line + at, i16x8.max_s(ofSums, i16x8.max_s(ofFirst, ofSecond)), UNITS_OFFSET);
      v128.store(line + at, ofFirst, QUAD_UNITS_OFFSET);
      v128.store(line + at, ofSecond, QUAD_UNITS_OFFSET + 16);
    }
  }
  for (let line = first, down = firstDown; line < end; line += LINE_BYTES, down += 4) {
    /* unroll 4 */ for (let at = 0; at < LINE_BYTES; at += 16) {
      const half = line + (at & HALF_LINE);
      const unit = unitAt(at, v128.load(half, UNITS_OFFSET));
      const firstUnit = unitAt(at, v128.load(half, QUAD_UNITS_OFFSET));
      const secondUnit = unitAt(at, v128.load(half, QUAD_UNITS_OFFSET + 16));
      const ofFirst = quadInUnits(across + at, down, firstUnit, unit);
      const ofSecond = quadInUnits(nextAcross + at, down + next, secondUnit, unit);
      addToSums(ElementCode.f32, line + at, i32x4.add(ofFirst, ofSecond), unit);
    }
  }
}
