/** Shifts, and moves of register halves, on whole registers. */
import { REGISTER_BYTES } from '../lanes';

enum Shift {
  left,
  rightUnsigned,
  rightSigned,
  halvesLeft,
  halvesRight,
}

function shifted(direction: Shift, words: v128, count: u32): v128 {
  if (direction === Shift.left) return i32x4.shl(words, count);
  if (direction === Shift.rightUnsigned) return i32x4.shr_u(words, count);
  if (direction === Shift.rightSigned) return i32x4.shr_s(words, count);
  return direction === Shift.halvesLeft ? i16x8.shl(words, count) : i16x8.shr_u(words, count);
}

/** SIMD128 shifts all lanes alike, and PTX and AMD differ on counts from the width up. */
function shift(direction: Shift, d: usize, a: usize, counts: usize): bool {
  const halves = direction === Shift.halvesLeft || direction === Shift.halvesRight;
  const count = load<u32>(counts) & (halves ? 15 : 31);
  const expected = i32x4.splat(halves ? count | (count << 16) : count);
  let differences = i32x4.splat(0);
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    differences = v128.or(differences, v128.xor(v128.load(counts + at), expected));
  }
  if (v128.any_true(differences)) return false;
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    v128.store(d + at, shifted(direction, v128.load(a + at), count));
  }
  return true;
}

export function shiftLeft32(d: usize, a: usize, b: usize): bool {
  return shift(Shift.left, d, a, b);
}

export function shiftRightU32(d: usize, a: usize, b: usize): bool {
  return shift(Shift.rightUnsigned, d, a, b);
}

export function shiftRightS32(d: usize, a: usize, b: usize): bool {
  return shift(Shift.rightSigned, d, a, b);
}

export function shiftLeftU16x2(d: usize, a: usize, b: usize): bool {
  return shift(Shift.halvesLeft, d, a, b);
}

export function shiftRightU16x2(d: usize, a: usize, b: usize): bool {
  return shift(Shift.halvesRight, d, a, b);
}

export function arrangeHalves(
  d: usize,
  a: usize,
  lowShift: i32,
  highShift: i32,
  and: i32,
  xor: i32,
): void {
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const words = v128.load(a + at);
    const low = v128.and(i32x4.shr_u(words, lowShift), i32x4.splat(0xffff));
    const halves = v128.or(low, i32x4.shl(i32x4.shr_u(words, highShift), 16));
    v128.store(d + at, v128.xor(v128.and(halves, i32x4.splat(and)), i32x4.splat(xor)));
  }
}
