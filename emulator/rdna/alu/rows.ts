/** Moves of whole vector registers. Only those that say so heed EXEC. */
import { heapI32 } from '../../numerics/heap.js';
import { simd } from '../../numerics/simd-kernels.js';
import { ROW_BYTES, Vgpr } from '../registers.js';
import type { GfxWave } from '../wave.js';

/** Picks a half of the word for each half of the result, then applies `abs` and `neg`. */
export interface Arrangement {
  readonly lowShift: number;
  readonly highShift: number;
  readonly and: number;
  readonly xor: number;
}

export const UNCHANGED: Arrangement = { lowShift: 0, highShift: 16, and: -1, xor: 0 };

export function arrangeWord(word: number, { lowShift, highShift, and, xor }: Arrangement): number {
  return ((((word >>> lowShift) & 0xffff) | ((word >>> highShift) << 16)) & and) ^ xor;
}

export function offsetOf(wave: GfxWave, register: number): number {
  return wave.vgprs + 4 * wave.size * register;
}

export function fillRegister(wave: GfxWave, register: number, word: number): void {
  const offset = offsetOf(wave, register);
  simd.broadcast(offset, word);
  if (wave.size === 64) simd.broadcast(offset + ROW_BYTES, word);
}

export function copyRegister(wave: GfxWave, to: number, from: number): void {
  heapI32.copyWithin(wave.wordOf(to), wave.wordOf(from), wave.wordOf(from + 1));
}

export function copyActiveLanes(wave: GfxWave, to: number, from: number): void {
  const target = offsetOf(wave, to);
  const source = offsetOf(wave, from);
  simd.mergeLanes(target, source, wave.lanes);
  if (wave.size === 64) simd.mergeLanes(target + ROW_BYTES, source + ROW_BYTES, wave.highLanes);
}

export function arrangeRegister(
  wave: GfxWave,
  to: number,
  from: number,
  { lowShift, highShift, and, xor }: Arrangement,
): void {
  const target = offsetOf(wave, to);
  const source = offsetOf(wave, from);
  simd.arrangeHalves(target, source, lowShift, highShift, and, xor);
  if (wave.size === 32) return;
  simd.arrangeHalves(target + ROW_BYTES, source + ROW_BYTES, lowShift, highShift, and, xor);
}

/** In the active lanes, replaces the 16 bits of `to` at `shift` with the low half of `from`. */
export function insertHalf(wave: GfxWave, to: number, from: number, shift: number): void {
  const direct = wave.allActive;
  if (!direct) copyRegister(wave, Vgpr.unmasked, to);
  const target = offsetOf(wave, direct ? to : Vgpr.unmasked);
  const source = offsetOf(wave, from);
  simd.insertHalf(target, source, shift);
  if (wave.size === 64) simd.insertHalf(target + ROW_BYTES, source + ROW_BYTES, shift);
  if (!direct) copyActiveLanes(wave, to, Vgpr.unmasked);
}
