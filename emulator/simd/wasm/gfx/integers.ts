/** Integer instructions of gfx. Those that shift decline unless all lanes have one count. */
import { isUniform, REGISTER_BYTES } from '../lanes';

enum Operation {
  extractU32,
  alignBits,
  addShiftLeft,
  xorAdd,
  mulS24,
  madS24,
  subHalves,
  mulHalves,
  minSignedHalves,
  maxSignedHalves,
}

function signed24(words: v128): v128 {
  return i32x4.shr_s(i32x4.shl(words, 8), 8);
}

/** `second` and `third` are the low five bits of those sources in lane 0. */
function compute(operation: Operation, x: v128, y: v128, z: v128, second: i32, third: i32): v128 {
  if (operation === Operation.extractU32)
    return v128.and(i32x4.shr_u(x, second), i32x4.splat(~(-1 << third)));
  if (operation === Operation.alignBits)
    return v128.or(i32x4.shr_u(y, third), i32x4.shl(i32x4.shl(x, 1), 31 - third));
  if (operation === Operation.addShiftLeft) return i32x4.shl(i32x4.add(x, y), third);
  if (operation === Operation.xorAdd) return i32x4.add(v128.xor(x, y), z);
  if (operation === Operation.mulS24) return i32x4.mul(signed24(x), signed24(y));
  if (operation === Operation.madS24) return i32x4.add(i32x4.mul(signed24(x), signed24(y)), z);
  if (operation === Operation.subHalves) return i16x8.sub(x, y);
  if (operation === Operation.mulHalves) return i16x8.mul(x, y);
  return operation === Operation.minSignedHalves ? i16x8.min_s(x, y) : i16x8.max_s(x, y);
}

function onWords(operation: Operation, d: usize, a: usize, b: usize, c: usize): bool {
  const second = load<i32>(b) & 31;
  const third = load<i32>(c) & 31;
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const x = v128.load(a + at);
    v128.store(d + at, compute(operation, x, v128.load(b + at), v128.load(c + at), second, third));
  }
  return true;
}

export function extractU32(d: usize, a: usize, b: usize, c: usize): bool {
  return isUniform(b) && isUniform(c) && onWords(Operation.extractU32, d, a, b, c);
}

export function alignBits32(d: usize, a: usize, b: usize, c: usize): bool {
  return isUniform(c) && onWords(Operation.alignBits, d, a, b, c);
}

export function addShiftLeft32(d: usize, a: usize, b: usize, c: usize): bool {
  return isUniform(c) && onWords(Operation.addShiftLeft, d, a, b, c);
}

export function xorAdd32(d: usize, a: usize, b: usize, c: usize): bool {
  return onWords(Operation.xorAdd, d, a, b, c);
}

export function mulS24(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.mulS24, d, a, b, a);
}

export function madS24(d: usize, a: usize, b: usize, c: usize): bool {
  return onWords(Operation.madS24, d, a, b, c);
}

export function sub16x2(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.subHalves, d, a, b, a);
}

export function mul16x2(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.mulHalves, d, a, b, a);
}

export function minS16x2(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.minSignedHalves, d, a, b, a);
}

export function maxS16x2(d: usize, a: usize, b: usize): bool {
  return onWords(Operation.maxSignedHalves, d, a, b, a);
}
