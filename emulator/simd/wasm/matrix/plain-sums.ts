/**
 * On mild data, FP8 above all, gfx12's adder often has nothing to cut off. Let every product and
 * every C be a multiple of a grain, and the sizes of an output's terms add up to less than 2^24
 * grains. Then no step's unit is above the grain and each partial sum fits an f32, so ordinary
 * additions, in any order, give the same bits for far less work.
 */
import { ElementCode, LINE_BYTES, ProductField, SLOT_BYTES } from '../../tile-codes';
import { leastExponent } from './factors';
import { binade, larger, magnitude, powerOfTwo, reciprocal } from '../floats';
import { FACTOR_RANGE } from './marks';
import { field } from '../records';
import { ACROSS, DOWN, SUMS, valueAt } from './tiles';

/** Far more than the rounding errors of a bound. */
const MARGIN: f32 = 1 + 1.0 / 1024;
/** Data that fail the test mostly go on failing it, so this many products then skip it. */
const PAUSE = 7;

let productsToSkip = 0;
let plainlyAdded = 0;

/** For tests: how many products were added up here since the last call, which also ends a pause. */
export function takePlainSumCount(): i32 {
  const count = plainlyAdded;
  plainlyAdded = 0;
  productsToSkip = 0;
  return count;
}

function largestLane(values: v128): v128 {
  const pairs = larger(values, v128.shuffle<i32>(values, values, 2, 3, 0, 1));
  return larger(pairs, v128.shuffle<i32>(pairs, pairs, 1, 0, 3, 2));
}

/**
 * The Euclidean length of a tile's longest row or column, in every lane. It is at least the least
 * normal value, because a subnormal factor sets a unit as if it were that.
 */
function longestOf(element: ElementCode, tile: usize, entries: i32, depth: i32): v128 {
  let longest = powerOfTwo(2 * max(leastExponent(element), -FACTOR_RANGE));
  for (let first = tile; first < tile + 4 * entries; first += 32) {
    let left = f32x4.splat(0);
    let right = left;
    for (let slot = first; slot < first + depth * SLOT_BYTES; slot += SLOT_BYTES) {
      const leftValues = v128.load(slot);
      const rightValues = v128.load(slot, 16);
      left = f32x4.add(left, f32x4.mul(leftValues, leftValues));
      right = f32x4.add(right, f32x4.mul(rightValues, rightValues));
    }
    longest = larger(longest, larger(left, right));
  }
  return f32x4.sqrt(largestLane(longest));
}

/** A power of two that divides all of a tile's factors, or 0 if they span more than 22 bits. */
function grainOf(tile: usize, entries: i32, depth: i32, longest: v128): f32 {
  // Adding this leaves a factor in the mantissa, as a whole number of `finest`.
  const bias = f32x4.mul(binade(longest), f32x4.splat(6));
  const finest = f32x4.extract_lane(binade(longest), 0) / f32(1 << 21);
  let bits = i32x4.splat(0);
  let lost = bits;
  for (let slot = tile; slot < tile + depth * SLOT_BYTES; slot += SLOT_BYTES) {
    /* unroll 4 */ for (let at = 0; at < 4 * entries; at += 16) {
      const values = v128.load(slot + at);
      const biased = f32x4.add(values, bias);
      bits = v128.or(bits, biased);
      lost = v128.or(lost, f32x4.ne(f32x4.sub(biased, bias), values));
    }
  }
  const lowest = v128.and(bits, i32x4.neg(bits));
  const leastBit = -i32x4.extract_lane(largestLane(i32x4.neg(lowest)), 0);
  return v128.any_true(lost) ? 0 : finest * f32(leastBit);
}

function largestSum(end: usize): v128 {
  let largest = f32x4.splat(0);
  for (let at = SUMS; at < end; at += 32) {
    largest = larger(largest, larger(magnitude(v128.load(at)), magnitude(v128.load(at, 16))));
  }
  return largestLane(largest);
}

function dividesSums(grain: v128, end: usize): bool {
  const scale = reciprocal(grain);
  let fractions = i32x4.splat(0);
  for (let at = SUMS; at < end; at += 16) {
    const grains = f32x4.mul(v128.load(at), scale);
    fractions = v128.or(fractions, f32x4.ne(f32x4.nearest(grains), grains));
  }
  return !v128.any_true(fractions);
}

function losesNothing(record: usize, lines: i32): bool {
  const depth = field(record, ProductField.depth);
  const end = SUMS + lines * LINE_BYTES;
  // Where A and B have different types, the larger least normal serves both.
  const a = field(record, ProductField.aElement);
  const b = field(record, ProductField.bElement);
  const element = leastExponent(a) > leastExponent(b) ? a : b;
  const across = longestOf(element, ACROSS, 16, depth);
  const down = longestOf(element, DOWN, lines, depth);
  // By Cauchy and Schwarz, the sizes of an output's products add up to at most `across` x `down`.
  const bound = f32x4.mul(f32x4.add(f32x4.mul(across, down), largestSum(end)), f32x4.splat(MARGIN));
  const grain = f32x4.mul(binade(bound), powerOfTwo(1 - 24));
  const productGrain = grainOf(ACROSS, 16, depth, across) * grainOf(DOWN, lines, depth, down);
  return productGrain >= f32x4.extract_lane(grain, 0) && dividesSums(grain, end);
}

/** The products are exact, so it does not matter whether this fuses. */
function addProduct(sum: v128, across: v128, down: v128): v128 {
  return f32x4.relaxed_madd(across, down, sum);
}

/** Adding +0 turns -0 into +0, as the steps do. */
function startAt(sums: usize): v128 {
  return f32x4.add(v128.load(sums), f32x4.splat(0));
}

/** Eight sums share each round's six loads. */
function addToTwoLines(line: i32, depth: i32): void {
  const upper = SUMS + line * LINE_BYTES;
  const lower = upper + LINE_BYTES;
  let upper0 = startAt(upper);
  let upper1 = startAt(upper + 16);
  let upper2 = startAt(upper + 32);
  let upper3 = startAt(upper + 48);
  let lower0 = startAt(lower);
  let lower1 = startAt(lower + 16);
  let lower2 = startAt(lower + 32);
  let lower3 = startAt(lower + 48);
  let down = DOWN + 4 * line;
  for (
    let slot = ACROSS;
    slot < ACROSS + depth * SLOT_BYTES;
    slot += SLOT_BYTES, down += SLOT_BYTES
  ) {
    const ofUpper = valueAt(down, 0);
    const ofLower = valueAt(down + 4, 0);
    upper0 = addProduct(upper0, v128.load(slot, 0), ofUpper);
    lower0 = addProduct(lower0, v128.load(slot, 0), ofLower);
    upper1 = addProduct(upper1, v128.load(slot, 16), ofUpper);
    lower1 = addProduct(lower1, v128.load(slot, 16), ofLower);
    upper2 = addProduct(upper2, v128.load(slot, 32), ofUpper);
    lower2 = addProduct(lower2, v128.load(slot, 32), ofLower);
    upper3 = addProduct(upper3, v128.load(slot, 48), ofUpper);
    lower3 = addProduct(lower3, v128.load(slot, 48), ofLower);
  }
  v128.store(upper, upper0, 0);
  v128.store(upper, upper1, 16);
  v128.store(upper, upper2, 32);
  v128.store(upper, upper3, 48);
  v128.store(lower, lower0, 0);
  v128.store(lower, lower1, 16);
  v128.store(lower, lower2, 32);
  v128.store(lower, lower3, 48);
}

/** For values in range. Returns false, with the sums unchanged, if the steps have to run. */
/* out of line */ export function addPlainly(record: usize, lines: i32): bool {
  if (productsToSkip > 0) {
    productsToSkip--;
    return false;
  }
  if (!losesNothing(record, lines)) {
    productsToSkip = PAUSE;
    return false;
  }
  for (let line = 0; line < lines; line += 2)
    addToTwoLines(line, field(record, ProductField.depth));
  plainlyAdded++;
  return true;
}
