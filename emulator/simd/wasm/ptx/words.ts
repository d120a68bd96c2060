/** Further operations on 32-bit words that PTX has. */
import { commit, REGISTER_BYTES, stage } from '../lanes';

enum Operation {
  fromSigned,
  fromUnsigned,
  toSigned,
  absolute,
  packHalves,
  dotBytes,
}

function dotOfSignedBytes(x: v128, y: v128): v128 {
  const odd = i32x4.dot_i16x8_s(i16x8.shr_s(x, 8), i16x8.shr_s(y, 8));
  const even = i32x4.dot_i16x8_s(i16x8.shr_s(i16x8.shl(x, 8), 8), i16x8.shr_s(i16x8.shl(y, 8), 8));
  return i32x4.add(odd, even);
}

function compute(operation: Operation, x: v128, b: usize, c: usize): v128 {
  if (operation === Operation.fromSigned) return f32x4.convert_i32x4_s(x);
  if (operation === Operation.fromUnsigned) return f32x4.convert_i32x4_u(x);
  if (operation === Operation.toSigned) return i32x4.trunc_sat_f32x4_s(x);
  if (operation === Operation.absolute) return i32x4.abs(x);
  const y = v128.load(b);
  if (operation === Operation.dotBytes) return i32x4.add(dotOfSignedBytes(x, y), v128.load(c));
  return i16x8.shuffle(x, i32x4.shl(y, 16), 0, 9, 2, 11, 4, 13, 6, 15);
}

function onWords(operation: Operation, d: usize, a: usize, b: usize, c: usize): bool {
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    v128.store(d + at, compute(operation, v128.load(a + at), b + at, c + at));
  }
  return true;
}

export function signedToFloat(d: usize, a: usize): bool {
  return onWords(Operation.fromSigned, d, a, a, a);
}

export function unsignedToFloat(d: usize, a: usize): bool {
  return onWords(Operation.fromUnsigned, d, a, a, a);
}

export function floatToSigned(d: usize, a: usize): bool {
  return onWords(Operation.toSigned, d, a, a, a);
}

export function absoluteS32(d: usize, a: usize): bool {
  return onWords(Operation.absolute, d, a, a, a);
}

export function joinLowHalves(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.packHalves, d, a, b, a);
}

export function dotSignedBytes(d: usize, a: usize, b: usize, c: usize): bool {
  return onWords(Operation.dotBytes, d, a, b, c);
}

const F32_SIGN = 1 << 31;
const F16_SIGNS = F32_SIGN | 0x8000;

/** Flips the signs, or else clears them. Declines on a NaN. */
function changeSigns(d: usize, a: usize, signs: i32, flips: bool): bool {
  const infinities = signs === F32_SIGN ? 0x7f800000 : 0x7c007c00;
  // Adding the distance to the sign bit carries into it from a NaN only.
  const distance = i32x4.splat(~signs - infinities);
  let carries = i32x4.splat(0);
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const words = v128.load(a + at);
    const magnitudes = v128.and(words, i32x4.splat(~signs));
    carries = v128.or(carries, i32x4.add(magnitudes, distance));
    stage(at, flips ? v128.xor(words, i32x4.splat(signs)) : magnitudes);
  }
  return commit(d, v128.and(carries, i32x4.splat(signs)));
}

export function absoluteF32(d: usize, a: usize): bool {
  return changeSigns(d, a, F32_SIGN, false);
}

export function negatedF32(d: usize, a: usize): bool {
  return changeSigns(d, a, F32_SIGN, true);
}

export function absoluteF16x2(d: usize, a: usize): bool {
  return changeSigns(d, a, F16_SIGNS, false);
}

export function negatedF16x2(d: usize, a: usize): bool {
  return changeSigns(d, a, F16_SIGNS, true);
}
