/**
 * The upper half of an f32 holds its sign and exponent. Work on those alone takes two vectors at a
 * time, with the first one's lanes in the low halves of the words and the second's in the high.
 */

export const EXPONENT_SHIFT = 7;

/** The low half of each word of `low`, and the high half of each of `high`. */
export function joinHalves(low: v128, high: v128): v128 {
  return i16x8.shuffle(low, high, 0, 9, 2, 11, 4, 13, 6, 15);
}

export function upperHalves(first: v128, second: v128): v128 {
  return joinHalves(i32x4.shr_u(first, 16), second);
}

export function lowerHalves(first: v128, second: v128): v128 {
  return joinHalves(first, i32x4.shl(second, 16));
}

/** These two undo `upperHalves`, with zeros below. */
export function firstOf(halves: v128): v128 {
  return i32x4.shl(halves, 16);
}

export function secondOf(halves: v128): v128 {
  return joinHalves(i32x4.splat(0), halves);
}

export function binades(halves: v128): v128 {
  return v128.and(halves, i16x8.splat(0x7f80));
}

export function signBits(halves: v128): v128 {
  return v128.and(halves, i16x8.splat(-0x8000));
}

export function powersOfTwo(exponent: i32): v128 {
  return exponentSteps(exponent + 127);
}

/** What multiplies by 2^`count` when it is added. */
export function exponentSteps(count: i32): v128 {
  return i16x8.splat(i16(count << EXPONENT_SHIFT));
}

/** Divides powers of two by 2^`count`. Zero stays zero. */
export function lowered(powers: v128, count: i32): v128 {
  return i16x8.sub_sat_u(powers, exponentSteps(count));
}
