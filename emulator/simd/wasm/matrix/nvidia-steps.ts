/**
 * SIMD versions of numerics/matrix/nvidia-steps.ts, and the integer sums. The list from `order` to
 * `end` holds the offsets of a step's slots. `marks` is where the outputs' marks are (see
 * marks.ts).
 */
import { LINE_BYTES, ProductField, StepCode } from '../../tile-codes';
import {
  fromF64,
  highToF64,
  lowToF64,
  outsideRange,
  overflowsF16,
  reciprocal,
  towardZero,
  truncated,
  unitsToF16Precision,
  wideSumToOdd,
} from '../floats';
import { binades, firstOf, lowered, powersOfTwo, secondOf } from './halves';
import { mark, MARKS } from './marks';
import { field, pointerIn } from '../records';
import {
  ACROSS,
  DOWN,
  HALF_LINE,
  exponentAt,
  exponentsAt,
  halvesOfSums,
  SUMS,
  valueAt,
  valuesAt,
} from './tiles';

function listedProduct(entry: usize, across: usize, down: usize): v128 {
  const slot = load<usize>(entry);
  return f32x4.mul(valuesAt(across + slot, 0), valueAt(down + slot, 0));
}

/** 2^-24 of the binades of the eight sums at `at`, or 0. An f16's counts as at least 2^-14. */
function unitsOfSums(toF16: bool, at: usize): v128 {
  const powers = binades(halvesOfSums(SUMS + at));
  const least = v128.andnot(powersOfTwo(-14), i16x8.eq(powers, i16x8.splat(0)));
  return lowered(toF16 ? i16x8.max_s(powers, least) : powers, 24);
}

function unitsOf(values: v128, scale: v128): v128 {
  return truncated(f32x4.mul(values, scale));
}

/** Adds the products, which are counted in `unit`, to the four sums at `at`. */
function finishH100Step(toF16: bool, at: usize, products: v128, unit: v128): void {
  // Sixteen products stay below 2^31 units, but may not with the running sum.
  let marks = i32x4.gt_s(i32x4.abs(products), i32x4.splat(15 << 27));
  const units = i32x4.add(products, unitsOf(v128.load(at, SUMS), reciprocal(unit)));
  const sums = toF16 ? unitsToF16Precision(units, unit) : f32x4.mul(towardZero(units), unit);
  if (toF16) marks = v128.or(marks, overflowsF16(sums));
  v128.store(at, sums, SUMS);
  mark(MARKS + at, marks);
}

/** On a whole line, whose four vectors share each look at the order and at `down`. */
function h100Step(toF16: bool, line: i32, order: usize, end: usize): void {
  const start = line * LINE_BYTES;
  const down = DOWN + 4 * line;
  let left = unitsOfSums(toF16, start);
  let right = unitsOfSums(toF16, start + HALF_LINE);
  for (let at = order; at < end; at += 4) {
    const slot = load<usize>(at);
    const exponent = exponentAt(down + slot, 0);
    left = i16x8.max_s(left, i16x8.add(exponentsAt(ACROSS + slot, 0), exponent));
    right = i16x8.max_s(right, i16x8.add(exponentsAt(ACROSS + slot + HALF_LINE, 0), exponent));
  }
  left = lowered(left, 1);
  right = lowered(right, 1);

  const scale0 = reciprocal(firstOf(left));
  const scale1 = reciprocal(secondOf(left));
  const scale2 = reciprocal(firstOf(right));
  const scale3 = reciprocal(secondOf(right));
  let units0 = i32x4.splat(0);
  let units1 = units0;
  let units2 = units0;
  let units3 = units0;
  for (let at = order; at < end; at += 4) {
    const slot = load<usize>(at);
    const across = ACROSS + slot;
    const factor = valueAt(down + slot, 0);
    units0 = i32x4.add(units0, unitsOf(f32x4.mul(valuesAt(across, 0), factor), scale0));
    units1 = i32x4.add(units1, unitsOf(f32x4.mul(valuesAt(across + 16, 0), factor), scale1));
    units2 = i32x4.add(units2, unitsOf(f32x4.mul(valuesAt(across + 32, 0), factor), scale2));
    units3 = i32x4.add(units3, unitsOf(f32x4.mul(valuesAt(across + 48, 0), factor), scale3));
  }
  finishH100Step(toF16, start, units0, firstOf(left));
  finishH100Step(toF16, start + 16, units1, secondOf(left));
  finishH100Step(toF16, start + 32, units2, firstOf(right));
  finishH100Step(toF16, start + 48, units3, secondOf(right));
}

/**
 * For factors no wider than f16. Two doubles hold a sum exactly: a coarse one rides on a bias and
 * keeps multiples of 2^-10, a fine one the rest, down to 2^-58.
 */
function exactStep(
  sum: v128,
  order: usize,
  end: usize,
  across: usize,
  down: usize,
  marks: usize,
): v128 {
  mark(marks, outsideRange(sum, 34));
  const bias = f64x2.splat(3.0 * 2.0 ** 41);
  let lowCoarse = f64x2.add(bias, lowToF64(sum));
  let highCoarse = f64x2.add(bias, highToF64(sum));
  let lowFine = f64x2.sub(lowToF64(sum), f64x2.sub(lowCoarse, bias));
  let highFine = f64x2.sub(highToF64(sum), f64x2.sub(highCoarse, bias));
  for (let at = order; at < end; at += 4) {
    const products = listedProduct(at, across, down);
    const low = lowToF64(products);
    const high = highToF64(products);
    const lowNext = f64x2.add(lowCoarse, low);
    const highNext = f64x2.add(highCoarse, high);
    lowFine = f64x2.add(lowFine, f64x2.sub(low, f64x2.sub(lowNext, lowCoarse)));
    highFine = f64x2.add(highFine, f64x2.sub(high, f64x2.sub(highNext, highCoarse)));
    lowCoarse = lowNext;
    highCoarse = highNext;
  }
  return fromF64(
    wideSumToOdd(f64x2.sub(lowCoarse, bias), lowFine),
    wideSumToOdd(f64x2.sub(highCoarse, bias), highFine),
  );
}

/** 32 products of bytes add up exactly in an f32. */
function integerStep(sum: v128, order: usize, end: usize, across: usize, down: usize): v128 {
  let products = f32x4.splat(0);
  for (let at = order; at < end; at += 4) {
    products = f32x4.add(products, listedProduct(at, across, down));
  }
  return i32x4.add(sum, truncated(products));
}

function stepOnLine(step: StepCode, line: i32, order: usize, end: usize): void {
  const down = DOWN + 4 * line;
  for (let entry = 0; entry < LINE_BYTES; entry += 16) {
    const at = line * LINE_BYTES + entry;
    const sum = v128.load(at, SUMS);
    const next =
      step === StepCode.exact
        ? exactStep(sum, order, end, ACROSS + entry, down, MARKS + at)
        : integerStep(sum, order, end, ACROSS + entry, down);
    v128.store(at, next, SUMS);
  }
}

/* out of line */ export function longChain(record: usize, lines: i32): void {
  const step = field(record, ProductField.step);
  const length = field(record, ProductField.length);
  const stepLength = field(record, ProductField.stepLength);
  const isH100 = step === StepCode.h100 || step === StepCode.h100ToF16;
  for (let first = 0; first < length; first += stepLength) {
    for (let line = 0; line < lines; line++) {
      const order = pointerIn(record, ProductField.orders) + 4 * (line * length + first);
      const end = order + 4 * stepLength;
      if (isH100) h100Step(step === StepCode.h100ToF16, line, order, end);
      else stepOnLine(step, line, order, end);
    }
  }
}
