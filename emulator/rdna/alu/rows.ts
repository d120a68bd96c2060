/** Moves of whole vector registers. Only those that say so heed EXEC. */
import {
  arrangeHalvesCall,
  broadcastCall,
  insertHalfCall,
  kernelCall,
} from '../../numerics/kernel-calls.js';
import { simd } from '../../numerics/simd-kernels.js';
import { ROW_BYTES, sgprOffset, Vgpr } from '../registers.js';
import { withCall, type Step } from '../step.js';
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

export function copyActiveLanes(wave: GfxWave, to: number, from: number): void {
  const target = offsetOf(wave, to);
  const source = offsetOf(wave, from);
  simd.mergeLanes(target, source, wave.lanes);
  if (wave.size === 64) simd.mergeLanes(target + ROW_BYTES, source + ROW_BYTES, wave.highLanes);
}

export function fillRegister(wave: GfxWave, register: number, word: number): void {
  const offset = offsetOf(wave, register);
  simd.broadcast(offset, word);
  if (wave.size === 64) simd.broadcast(offset + ROW_BYTES, word);
}

export function fillStep(register: number, word: number): Step {
  const call = broadcastCall(ROW_BYTES * register, word);
  return withCall((wave) => fillRegister(wave, register, word), call);
}

export function fillFromSgprStep(register: number, sgpr: number): Step {
  const call = kernelCall(simd.broadcastWord, ROW_BYTES * register, sgprOffset(32, sgpr));
  return withCall((wave) => fillRegister(wave, register, wave.sgprs[sgpr]), call);
}

export function arrangeStep(to: number, from: number, arrangement: Arrangement): Step {
  const { lowShift, highShift, and, xor } = arrangement;
  const step: Step = (wave) => {
    for (let at = 0; at < 4 * wave.size; at += ROW_BYTES) {
      const source = offsetOf(wave, from) + at;
      simd.arrangeHalves(offsetOf(wave, to) + at, source, lowShift, highShift, and, xor);
    }
  };
  return withCall(
    step,
    arrangeHalvesCall(ROW_BYTES * to, ROW_BYTES * from, lowShift, highShift, and, xor),
  );
}

/** In the active lanes, replaces the 16 bits of `to` at `shift` with the low half of `from`. */
export function insertHalfStep(to: number, from: number, shift: number): Step {
  const step: Step = (wave) => {
    for (let at = 0; at < 4 * wave.size; at += ROW_BYTES) {
      const merged = offsetOf(wave, Vgpr.unmasked) + at;
      simd.copy32(merged, offsetOf(wave, to) + at, 0, 0);
      simd.insertHalf(merged, offsetOf(wave, from) + at, shift);
    }
    copyActiveLanes(wave, to, Vgpr.unmasked);
  };
  return withCall(step, insertHalfCall(ROW_BYTES * to, ROW_BYTES * from, shift));
}
