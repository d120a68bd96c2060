import { typeBits } from '../../../ptx/syntax/types.js';
import { remembered } from '../../../support/lazy.js';
import { Arena, heapI32, heapU32 } from '../../simd/heap.js';
import { simd } from '../../simd/routines.js';

export const LANES = 32;
export const ALL_LANES = -1;

/**
 * Where an operand is: a word index into the running function's frame, or the negated index of a
 * place in the heap that all warps share. A value of 32 bits or fewer is one row of 32 words, with
 * anything in its unused high bits. A wider one is several rows, the low word first. A predicate
 * is a single word with a bit for each lane.
 */
export type Slot = number;

/** The index into `heapI32` of a slot's first word. */
export function locate(frameBase: number, slot: Slot): number {
  return slot < 0 ? -slot : frameBase + slot;
}

export function rowOf(slot: Slot, row: number): Slot {
  return slot < 0 ? slot - row * LANES : slot + row * LANES;
}

export function bitsOf(type: string): number {
  const bits = typeBits(type);
  if (bits === undefined) throw new Error(`${type} is not a PTX type`);
  return bits;
}

export function rowCount(type: string): number {
  return Math.ceil(bitsOf(type) / 32);
}

export function rowsOf(slot: Slot, type: string): Slot[] {
  const rows: Slot[] = [];
  for (let row = 0; row < rowCount(type); row++) rows.push(rowOf(slot, row));
  return rows;
}

export function isSigned(type: string): boolean {
  return type.startsWith('s');
}

export function lowestLane(lanes: number): number {
  return 31 - Math.clz32(lanes & -lanes);
}

export function hasLane(lanes: number, lane: number): boolean {
  return ((lanes >>> lane) & 1) === 1;
}

/** Shared rows last as long as the thread. They come in chunks, so as not to splinter the heap. */
const sharedArena = new Arena();
const CHUNK_WORDS = 512 * LANES;
let nextWord = 0;
let chunkEnd = 0;

/** Rows outside every frame. What an instruction leaves in them is lost to the next one. */
export function sharedRows(count: number): Slot {
  if (nextWord + count * LANES > chunkEnd) {
    nextWord = sharedArena.allocate(4 * CHUNK_WORDS) / 4;
    chunkEnd = nextWord + CHUNK_WORDS;
  }
  const slot = -nextWord;
  nextWord += count * LANES;
  return slot;
}

/** Takes what is written to `_`. */
export const SINK = sharedRows(4);

const constants = new Map<bigint, Slot>();

/** A 64-bit value in every lane. */
export function constantSlot(value: bigint): Slot {
  const bits = BigInt.asUintN(64, value);
  return remembered(constants, bits, () => {
    const slot = sharedRows(2);
    heapI32.fill(Number(BigInt.asIntN(32, bits)), -slot, -slot + LANES);
    heapI32.fill(Number(bits >> 32n), -slot + LANES, -slot + 2 * LANES);
    return slot;
  });
}

/** A lane's 64-bit address, given the index of its low word. */
export function readAddress(at: number): number {
  return heapU32[at + LANES] * 2 ** 32 + heapU32[at];
}

/** Copies the words of `lanes` between two located rows. */
export function copyRow(to: number, from: number, lanes: number): void {
  if (lanes === ALL_LANES) simd.copy32(4 * to, 4 * from, 0, 0);
  else simd.mergeLanes(4 * to, 4 * from, lanes);
}

export function fillRow(to: number, value: number, lanes: number): void {
  for (let lane = 0; lane < LANES; lane++) {
    if ((lanes >>> lane) & 1) heapI32[to + lane] = value;
  }
}

/** Sets the bits of `lanes` in a located predicate. */
export function writePredicate(to: number, bits: number, lanes: number): void {
  heapI32[to] = (heapI32[to] & ~lanes) | (bits & lanes);
}
