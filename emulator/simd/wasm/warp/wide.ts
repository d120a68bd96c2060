/** 64-bit integers, each in two registers in a row, and the upper words of products. */
import { REGISTER_BYTES } from '../lanes';

enum Operation {
  mad,
  shiftLeft,
  shiftRightSigned,
  shiftRightUnsigned,
}

export function wideAt(pair: usize): i64 {
  return i64(load<u32>(pair)) | (i64(load<u32>(pair, REGISTER_BYTES)) << 32);
}

/** As in PTX, a count beyond 63 shifts everything out. */
function compute(operation: Operation, x: i64, b: usize, c: usize): i64 {
  if (operation === Operation.mad) return x * wideAt(b) + wideAt(c);
  const count = i64(load<u32>(b));
  if (operation === Operation.shiftRightSigned) return x >> min<i64>(count, 63);
  if (count > 63) return 0;
  return operation === Operation.shiftLeft ? x << count : x >>> count;
}

function laneByLane(operation: Operation, d: usize, a: usize, b: usize, c: usize): bool {
  for (let at = 0; at < REGISTER_BYTES; at += 4) {
    const result = compute(operation, wideAt(a + at), b + at, c + at);
    store<i32>(d + at, i32(result));
    store<i32>(d + at, i32(result >> 32), REGISTER_BYTES);
  }
  return true;
}

export function mad64(d: usize, a: usize, b: usize, c: usize): bool {
  return laneByLane(Operation.mad, d, a, b, c);
}

export function clampedShiftLeft64(d: usize, a: usize, b: usize): bool {
  return laneByLane(Operation.shiftLeft, d, a, b, b);
}

export function clampedShiftRightS64(d: usize, a: usize, b: usize): bool {
  return laneByLane(Operation.shiftRightSigned, d, a, b, b);
}

export function clampedShiftRightU64(d: usize, a: usize, b: usize): bool {
  return laneByLane(Operation.shiftRightUnsigned, d, a, b, b);
}

/** Stores the sum of four values and the four at `addend`. */
function storeSums(to: usize, low: v128, high: v128, addend: usize): void {
  const lowSums = i32x4.add(low, v128.load(addend));
  const highSums = i32x4.add(high, v128.load(addend, REGISTER_BYTES));
  v128.store(to, lowSums);
  v128.store(to, i32x4.sub(highSums, i32x4.lt_u(lowSums, low)), REGISTER_BYTES);
}

export function addWide(d: usize, a: usize, b: usize): bool {
  /* unroll 8 */ for (let at = 0; at < REGISTER_BYTES; at += 16) {
    storeSums(d + at, v128.load(a + at), v128.load(a + at, REGISTER_BYTES), b + at);
  }
  return true;
}

export function subWide(d: usize, a: usize, b: usize): bool {
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const x = v128.load(a + at);
    const y = v128.load(b + at);
    const high = i32x4.sub(v128.load(a + at, REGISTER_BYTES), v128.load(b + at, REGISTER_BYTES));
    v128.store(d + at, i32x4.sub(x, y));
    v128.store(d + at, i32x4.add(high, i32x4.lt_u(x, y)), REGISTER_BYTES);
  }
  return true;
}

function signedHighProducts(x: v128, y: v128): v128 {
  const first = i64x2.extmul_low_i32x4_s(x, y);
  return i32x4.shuffle(first, i64x2.extmul_high_i32x4_s(x, y), 1, 3, 5, 7);
}

export function upperProductS32(d: usize, a: usize, b: usize): bool {
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    v128.store(d + at, signedHighProducts(v128.load(a + at), v128.load(b + at)));
  }
  return true;
}

export function madWideS32(d: usize, a: usize, b: usize, c: usize): bool {
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const x = v128.load(a + at);
    const y = v128.load(b + at);
    storeSums(d + at, i32x4.mul(x, y), signedHighProducts(x, y), c + at);
  }
  return true;
}
