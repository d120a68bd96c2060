/**
 * The hash of matrix/disturbed-sum.ts. Each factor gets a key such that the key of a product is the
 * product of two keys, so hashing a group is a small dot product of integers.
 *
 * The keys lie in tiles of their own. After a slot's keys come the classes of its factors: 0, 1, an
 * infinity or NaN, with the factor's sign.
 */
import {
  DRAW_INCREMENT,
  EXPONENT_BASE,
  MIX_MULTIPLIER,
  SIGNIFICAND_BITS,
} from '../../../numerics/matrix/disturbance-constants';
import {
  ElementCode,
  LINE_BYTES,
  ProductField,
  SLOT_BYTES,
  StepCode,
  ZERO_SLOT,
} from '../../tile-codes';
import { leastExponent } from './factors';
import {
  binade,
  flushed,
  larger,
  magnitude,
  powerOfTwo,
  reciprocal,
  signBit,
  truncated,
} from '../floats';
import { field, pointerIn } from '../records';
import { ACROSS, DOWN, valueAt, valuesAt } from './tiles';

const ACROSS_KEYS = memory.data((ZERO_SLOT + 2) * SLOT_BYTES, 64);
const DOWN_KEYS = memory.data((ZERO_SLOT + 2) * SLOT_BYTES, 64);
/** `EXPONENT_BASE` to the power of each biased exponent. */
const POWERS = memory.data(4 * 256, 64);

export function fillPowers(): void {
  for (let exponent = 0, power = 1; exponent < 256; exponent++, power *= EXPONENT_BASE) {
    store<i32>(POWERS + 4 * exponent, power);
  }
}

export function mix(words: v128): v128 {
  const folded = v128.xor(words, i32x4.shr_u(words, 16));
  const product = i32x4.mul(folded, i32x4.splat(MIX_MULTIPLIER));
  return v128.xor(product, i32x4.shr_u(product, 15));
}

export function nextDraw(draws: v128): v128 {
  return mix(i32x4.add(draws, i32x4.splat(DRAW_INCREMENT)));
}

function powersAt(table: usize, exponents: v128): v128 {
  const offsets = i32x4.shl(exponents, 2);
  let powers = v128.load32_zero(table + i32x4.extract_lane(offsets, 0));
  powers = v128.load32_lane(table + i32x4.extract_lane(offsets, 1), powers, 1);
  powers = v128.load32_lane(table + i32x4.extract_lane(offsets, 2), powers, 2);
  return v128.load32_lane(table + i32x4.extract_lane(offsets, 3), powers, 3);
}

/** Of finite factors. `scale` is added to their exponents. */
function keysOf(values: v128, leastNormal: v128, scale: i32): v128 {
  const power = larger(binade(values), leastNormal);
  // By way of half the power, since the reciprocal of 2^127 is no normal f32.
  const doubled = f32x4.mul(values, reciprocal(i32x4.sub(power, i32x4.splat(1 << 23))));
  const significands = f32x4.mul(doubled, powerOfTwo(SIGNIFICAND_BITS - 1));
  const powers = powersAt(POWERS + 4 * scale, i32x4.shr_u(power, 23));
  return i32x4.mul(truncated(significands), powers);
}

function classesOf(values: v128): v128 {
  const size = magnitude(values);
  const isFinite = i32x4.lt_s(size, powerOfTwo(128));
  const isOrdinary = v128.and(isFinite, i32x4.gt_s(size, i32x4.splat(0)));
  return v128.bitselect(v128.or(signBit(values), f32x4.splat(1)), values, isOrdinary);
}

/* out of line */ function keyTile(
  record: usize,
  keys: usize,
  tile: usize,
  entries: i32,
  element: ElementCode,
  scale: i32,
): void {
  const leastNormal = powerOfTwo(max(leastExponent(element), -126));
  const flushes = field(record, ProductField.step) === StepCode.gfx11;
  const end = field(record, ProductField.depth) * SLOT_BYTES;
  for (let slot = 0; slot < end; slot += SLOT_BYTES) {
    for (let at = slot; at < slot + 4 * entries; at += 16) {
      const values = flushes ? flushed(v128.load(tile + at)) : v128.load(tile + at);
      v128.store(keys + at, keysOf(values, leastNormal, scale));
      v128.store(keys + at, classesOf(values), LINE_BYTES);
    }
  }
}

/** Makes the keys of both unpacked operands. One of them takes on the whole scale of a product. */
export function keyFactors(
  record: usize,
  lines: i32,
  across: ElementCode,
  down: ElementCode,
): void {
  keyTile(record, ACROSS_KEYS, ACROSS, 16, across, field(record, ProductField.scale));
  keyTile(record, DOWN_KEYS, DOWN, lines, down, 0);
}

/** In what follows, `entry` is the byte offset of four outputs in their line. */
function groupKey(slot: usize, length: i32, line: i32, entry: i32): v128 {
  const across = ACROSS_KEYS + slot + entry;
  const down = DOWN_KEYS + slot + 4 * line;
  let keys = i32x4.splat(0);
  /* unroll 4 */ for (let index = 0; index < length; index++) {
    keys = i32x4.add(keys, i32x4.mul(valuesAt(across, index), valueAt(down, index)));
  }
  return mix(keys);
}

/** `order` points at the offsets of the step's slots. */
export function stepKey(step: StepCode, order: usize, line: i32, entry: i32): v128 {
  const length = step === StepCode.gfx12Fp8 ? 4 : 2;
  const first = groupKey(pointerIn(order, 0), length, line, entry);
  if (step === StepCode.gfx11) return first;
  return i32x4.add(first, groupKey(pointerIn(order, length), length, line, entry));
}

function acrossClasses(slot: usize, entry: i32): v128 {
  return v128.load(ACROSS_KEYS + LINE_BYTES + slot + entry);
}

function downClass(slot: usize, line: i32): v128 {
  return v128.load32_splat(DOWN_KEYS + LINE_BYTES + slot + 4 * line);
}

/** 1 where the product in a slot has its sign bit set, and otherwise 0. */
export function productSign(slot: usize, line: i32, entry: i32): v128 {
  return i32x4.shr_u(v128.xor(acrossClasses(slot, entry), downClass(slot, line)), 31);
}

/** NaN or infinite just where the sum of the record's products is. */
export function roughSum(record: usize, line: i32, entry: i32): v128 {
  const order = pointerIn(record, ProductField.orders);
  let sum = f32x4.splat(0);
  for (let index = 0; index < field(record, ProductField.length); index++) {
    const slot = pointerIn(order, index);
    sum = f32x4.add(sum, f32x4.mul(acrossClasses(slot, entry), downClass(slot, line)));
  }
  return sum;
}
