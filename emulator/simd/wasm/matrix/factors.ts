/** Unpacks A and B into their tiles. */
import { ElementCode, LINE_BYTES, SLOT_BYTES } from '../../tile-codes';
import { outsideRange, widenE4m3, widenE5m2, widenF16 } from '../floats';
import { binades, EXPONENT_SHIFT, exponentSteps, powersOfTwo, upperHalves } from './halves';
import { FACTOR_RANGE } from './marks';
import { DOWN } from './tiles';

/**
 * Taken off each factor's exponent. The sum of two would have f32's bias of 127 twice, but a unit
 * needs it once, and lies 24 places lower. Each factor gives up half of the difference.
 */
const EXPONENT_EXCESS = (127 + 24) << (EXPONENT_SHIFT - 1);
/** A zero's exponent: so low that any sum with it is at most 0, yet two do not wrap round. */
const ZERO_EXPONENT = -128;

export function widthOf(element: ElementCode): i32 {
  if (element === ElementCode.f16 || element === ElementCode.bf16) return 16;
  if (element === ElementCode.s4 || element === ElementCode.u4) return 4;
  const whole = element === ElementCode.f32 || element === ElementCode.s32;
  return whole || element === ElementCode.tf32 ? 32 : 8;
}

/** Of the element in the top bits of each word. */
function valueOf(element: ElementCode, words: v128): v128 {
  switch (element) {
    case ElementCode.f16:
      return widenF16(words);
    case ElementCode.e4m3:
    case ElementCode.e4m3AsF16:
      return widenE4m3(words);
    case ElementCode.e5m2:
      return widenE5m2(words);
    case ElementCode.bf16:
      return v128.and(words, i32x4.splat(0xffff0000));
    case ElementCode.tf32:
      return v128.and(words, i32x4.splat(0xffffe000));
    case ElementCode.s4:
    case ElementCode.s8:
      return f32x4.convert_i32x4_s(i32x4.shr_s(words, 32 - widthOf(element)));
    default:
      return f32x4.convert_i32x4_s(i32x4.shr_u(words, 32 - widthOf(element)));
  }
}

/** What a subnormal's exponent counts as. */
export function leastExponent(element: ElementCode): i32 {
  if (element === ElementCode.e4m3) return -6;
  return element === ElementCode.f16 || element === ElementCode.e5m2 ? -14 : -127;
}

function storeExponents(element: ElementCode, tile: usize, to: usize, powers: v128): void {
  const counted = i16x8.max_s(powers, powersOfTwo(leastExponent(element)));
  const exponents = i16x8.relaxed_laneselect(
    exponentSteps(ZERO_EXPONENT),
    i16x8.sub(counted, i16x8.splat(i16(EXPONENT_EXCESS))),
    i16x8.eq(powers, i16x8.splat(0)),
  );
  if (tile === DOWN) {
    v128.store(to, i16x8.shuffle(exponents, exponents, 0, 0, 2, 2, 4, 4, 6, 6));
    v128.store(to, i16x8.shuffle(exponents, exponents, 1, 1, 3, 3, 5, 5, 7, 7), 16);
  } else v128.store(to, exponents);
}

/** Of the element that `shift` brings to the top of each word. */
function unpackSlot(
  element: ElementCode,
  tile: usize,
  to: usize,
  firstWords: v128,
  secondWords: v128,
  shift: i32,
): v128 {
  const first = valueOf(element, i32x4.shl(firstWords, shift));
  const second = valueOf(element, i32x4.shl(secondWords, shift));
  const powers = binades(upperHalves(first, second));
  v128.store(to, first);
  v128.store(to, second, 16);
  storeExponents(element, tile, to + LINE_BYTES, powers);
  if (element !== ElementCode.bf16 && element !== ElementCode.tf32) return powers;
  return binades(v128.or(outsideRange(first, FACTOR_RANGE), outsideRange(second, FACTOR_RANGE)));
}

/**
 * Spreads the eight words at `from` over consecutive slots of `tile`, from `to` on. Returns the
 * largest binades, with infinity's for any value that is out of range.
 */
export function unpackFactors(element: ElementCode, tile: usize, to: usize, from: usize): v128 {
  const first = v128.load(from);
  const second = v128.load(from, 16);
  const width = widthOf(element);
  let largest = i16x8.splat(0);
  let slot = to;
  /* unroll 4 */ for (let shift = 32 - width; shift >= 0; shift -= width) {
    largest = i16x8.max_s(largest, unpackSlot(element, tile, slot, first, second, shift));
    slot += SLOT_BYTES;
  }
  return largest;
}

/** Takes the maximum of what `unpackFactors` returned. */
export function areInRange(largest: v128): bool {
  return !v128.any_true(i16x8.eq(largest, powersOfTwo(128)));
}
