/** Integer helpers of both emulators. Shift counts wrap, as JavaScript's and the hardware's do. */

export function bitField(word: number, first: number, width: number): number {
  return (word >>> first) & (2 ** width - 1);
}

export function countOnes(word: number): number {
  let count = 0;
  for (let rest = word | 0; rest !== 0; rest &= rest - 1) count++;
  return count;
}

export function reverseBits(word: number): number {
  let reversed = 0;
  for (let bit = 0; bit < 32; bit++) reversed = (reversed << 1) | ((word >>> bit) & 1);
  return reversed;
}

/** These three give -1 if there is no such bit. */
export function leadingZeros(word: number): number {
  return word === 0 ? -1 : Math.clz32(word);
}

export function trailingZeros(word: number): number {
  return word === 0 ? -1 : 31 - Math.clz32(word & -word);
}

export function leadingSigns(word: number): number {
  return leadingZeros(word ^ (word >> 31));
}

export function lowBits(count: number): number {
  return ~(-1 << count);
}

export function signExtend(word: number, bits: number): number {
  return bits === 0 ? 0 : (word << (32 - bits)) >> (32 - bits);
}

export function byteOf(word: number, index: number): number {
  return (word >>> (8 * index)) & 0xff;
}

export function withByte(word: number, index: number, byte: number): number {
  return (word & ~(0xff << (8 * index))) | ((byte & 0xff) << (8 * index));
}

export function joinHalves(low: number, high: number): number {
  return (low & 0xffff) | (high << 16);
}

export function lowWord(value: bigint): number {
  return Number(BigInt.asIntN(32, value));
}

export function highWord(value: bigint): number {
  return lowWord(value >> 32n);
}

export function joinWords(low: number, high: number): bigint {
  return (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0);
}

/** Bits 32 to 63 of a product of two signed or two unsigned words. */
export function highProduct(a: number, b: number): number {
  const upper = Math.floor(b / 65536);
  const lower = b - 65536 * upper;
  return Math.floor((a * upper + Math.floor((a * lower) / 65536)) / 65536);
}

export function bitLength(magnitude: bigint): number {
  return magnitude === 0n ? 0 : magnitude.toString(2).length;
}

export function clamp<N extends number | bigint>(value: N, least: N, most: N): N {
  if (value < least) return least;
  return value > most ? most : value;
}

export const outsideU32 = (value: number): boolean => value >>> 0 !== value;
