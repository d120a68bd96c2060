import { Arena, heapU32 } from '../../../emulator/simd/heap.js';

/** Room for `count` registers that follow each other, with their words to hand. */
export class Registers {
  readonly offset: number;
  readonly offsets: number[];
  readonly words: Uint32Array;

  constructor(count: number, lanes = 32) {
    this.offset = new Arena().allocate(4 * lanes * count);
    this.offsets = Array.from({ length: count }, (_, index) => this.offset + 4 * lanes * index);
    this.words = heapU32.subarray(this.offset / 4, this.offset / 4 + lanes * count).fill(0);
  }
}

export function hex(bits: number | bigint): string {
  return bits.toString(16);
}

export function firstDifference(actual: Uint32Array, expected: Uint32Array) {
  const index = actual.findIndex((word, at) => word !== expected[at]);
  return index < 0
    ? undefined
    : `word ${index}: ${hex(actual[index])}, not ${hex(expected[index])}`;
}
