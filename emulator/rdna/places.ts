/** Where an operand's lanes are, in the form that routine calls take. */
import { remembered } from '../../support/lazy.js';
import { Arena, heapI32 } from '../simd/heap.js';
import { ROW_BYTES, Sgpr, sgprOffset } from './registers.js';

/**
 * A byte offset from a wave's v0 or, if negative, minus the heap offset of a constant. Adding
 * `HIGH_HALF_BYTES` to a register's place makes its high halves read as low ones.
 */
export type Place = number;

export const HIGH_HALF_BYTES = 2;

export function vectorPlace(waveSize: number, register: number): Place {
  return 4 * waveSize * register;
}

/** A row that can hold a scalar register's value in every lane. These follow the registers. */
export function spreadPlace(waveSize: number, sgpr: number): Place {
  return sgprOffset(waveSize, 0) + ROW_BYTES * (Math.ceil(Sgpr.count / 32) + sgpr);
}

export function waveBytes(waveSize: number): number {
  return spreadPlace(waveSize, Sgpr.count);
}

/** A value that all lanes share has only one row. */
export function rowOf(waveSize: number, place: Place, row: number): Place {
  return place < 0 || place >= sgprOffset(waveSize, 0) ? place : place + row * ROW_BYTES;
}

export function heapOffsetOf({ vgprs }: { readonly vgprs: number }, place: Place): number {
  return place < 0 ? -place : vgprs + place;
}

const arena = new Arena();
const tables = new Map<string, Place>();

/** Constant words, which stay for the life of the thread. */
export function constantTable(words: readonly number[]): Place {
  return remembered(tables, words.join(), () => {
    const at = arena.allocate(4 * words.length);
    heapI32.set(words, at / 4);
    return -at;
  });
}
