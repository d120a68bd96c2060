/** The lane loops of a memory access. Addresses are 32 doubles, offsets 32 words. */
import { REGISTER_BYTES, laneMasks } from '../lanes';

const TWO_TO_32: f64 = 4294967296;
/** Adding it to a small whole number leaves that number in the low word of the double. */
const TWO_TO_52: f64 = 4503599627370496;

function upperPair(words: v128): v128 {
  return i32x4.shuffle(words, words, 2, 3, 2, 3);
}

function lowWords(first: v128, second: v128): v128 {
  return i32x4.shuffle(first, second, 0, 2, 4, 6);
}

/** The sum of a register and `offset`, wrapped to 32 bits. */
export function addresses32(addresses: usize, register: usize, offset: i32): void {
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const sums = i32x4.add(v128.load(register + at), i32x4.splat(offset));
    v128.store(addresses + 2 * at, f64x2.convert_low_i32x4_u(sums));
    v128.store(addresses + 2 * at, f64x2.convert_low_i32x4_u(upperPair(sums)), 16);
  }
}

function addressPair(low: v128, high: v128, offset: f64): v128 {
  const upper = f64x2.mul(f64x2.convert_low_i32x4_s(high), f64x2.splat(TWO_TO_32));
  return f64x2.add(f64x2.add(upper, f64x2.convert_low_i32x4_u(low)), f64x2.splat(offset));
}

/** The sum of a signed 64-bit value, in two registers in a row, and `offset`. */
export function addresses64(addresses: usize, register: usize, offset: f64): void {
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const low = v128.load(register + at);
    const high = v128.load(register + at + REGISTER_BYTES);
    v128.store(addresses + 2 * at, addressPair(low, high, offset));
    v128.store(addresses + 2 * at, addressPair(upperPair(low), upperPair(high), offset), 16);
  }
}

function isWithin(distances: v128, last: f64): v128 {
  return v128.and(f64x2.ge(distances, f64x2.splat(0)), f64x2.le(distances, f64x2.splat(last)));
}

export function placeLanes(
  offsets: usize,
  addresses: usize,
  lanes: i32,
  base: f64,
  lastOffset: f64,
  heapOffset: i32,
  alignment: i32,
): i32 {
  const baseBits = i32x4.splat(i32(i64(base)));
  let placed = 0;
  for (let at = 0; at < REGISTER_BYTES; at += 16) {
    const first = f64x2.sub(v128.load(addresses + 2 * at), f64x2.splat(base));
    const second = f64x2.sub(v128.load(addresses + 2 * at, 16), f64x2.splat(base));
    const magic = f64x2.splat(TWO_TO_52);
    const distances = lowWords(f64x2.add(first, magic), f64x2.add(second, magic));
    const strayBits = v128.and(i32x4.add(distances, baseBits), i32x4.splat(alignment - 1));
    const inside = lowWords(isWithin(first, lastOffset), isWithin(second, lastOffset));
    const wanted = v128.and(laneMasks(lanes >> (at >> 2)), i32x4.eq(strayBits, i32x4.splat(0)));
    const good = v128.and(inside, wanted);
    const results = i32x4.add(distances, i32x4.splat(heapOffset));
    v128.store(offsets + at, v128.bitselect(results, v128.load(offsets + at), good));
    placed |= i32x4.bitmask(good) << (at >> 2);
  }
  return placed;
}

export function gatherWords(register: usize, offsets: usize, lanes: i32, skip: i32): void {
  for (let rest = lanes; rest !== 0; rest &= rest - 1) {
    const at = ctz(rest) << 2;
    store<i32>(register + at, load<i32>(load<i32>(offsets + at) + skip));
  }
}

/** Where lanes collide, the highest wins. */
export function scatterWords(register: usize, offsets: usize, lanes: i32, skip: i32): void {
  for (let rest = lanes; rest !== 0; rest &= rest - 1) {
    const at = ctz(rest) << 2;
    store<i32>(load<i32>(offsets + at) + skip, load<i32>(register + at));
  }
}

function copyElement(to: usize, from: usize, bytes: i32): void {
  if (bytes === 4) store<i32>(to, load<i32>(from));
  else if (bytes === 2) store<u16>(to, load<u16>(from));
  else store<u8>(to, load<u8>(from));
}

export function gatherElements(first: usize, offsets: usize, bytes: i32, skip: i32): void {
  for (let at = 0; at < REGISTER_BYTES; at += 4) {
    copyElement(first + at, load<i32>(offsets + at) + skip, bytes);
  }
}

export function scatterElements(first: usize, offsets: usize, bytes: i32, skip: i32): void {
  for (let at = 0; at < REGISTER_BYTES; at += 4) {
    copyElement(load<i32>(offsets + at) + skip, first + at, bytes);
  }
}
