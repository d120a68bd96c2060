/** Moves of whole vector registers. Only those that say so heed EXEC. */
import { arrangeHalvesCall, constantRow } from '../../simd/routine-calls.js';
import { simd } from '../../simd/routines.js';
import type { CallWriter } from '../call-writer.js';
import {
  constantTable,
  heapOffsetOf,
  rowOf,
  spreadPlace,
  vectorPlace,
  type Place,
} from '../places.js';
import { ROW_LANES, Sgpr } from '../registers.js';
import { withCalls, type Action } from '../action.js';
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
  return wave.vgprs + vectorPlace(wave.size, register);
}

export function rowOffsetOf(wave: GfxWave, place: Place, row: number): number {
  return heapOffsetOf(wave, rowOf(wave.size, place, row));
}

export function copyActiveLanes(wave: GfxWave, to: number, from: Place): void {
  for (let row = 0; row < wave.rows; row++) {
    const target = rowOffsetOf(wave, vectorPlace(wave.size, to), row);
    simd.mergeLanes(target, rowOffsetOf(wave, from, row), wave.sgprs[Sgpr.exec + row]);
  }
}

/** Between scalar registers. */
export function copyMaskAction(to: number, from: number): Action {
  return withCalls(
    ({ sgprs, rows }) => void sgprs.copyWithin(to, from, from + rows),
    (calls) => {
      for (let row = 0; row < calls.rows; row++) {
        calls.routine(simd.copyWord, calls.scalar(to + row), calls.scalar(from + row));
      }
    },
  );
}

/** Gives each lane of the staging register `to` the word that its source lane has in `from`. */
export function writeGather(
  calls: CallWriter,
  to: number,
  from: number,
  sourceLanes: readonly number[],
): void {
  const offsets = sourceLanes.map((lane) => 4 * lane);
  for (let row = 0; row < calls.rows; row++) {
    const table = constantTable(offsets.slice(ROW_LANES * row, ROW_LANES * (row + 1)));
    calls.routine(simd.gatherLanes, calls.vector(to, row), calls.vector(from, 0), table);
  }
}

export function fillAction(register: number, word: number): Action {
  return arrangeAction(register, constantRow(word), UNCHANGED);
}

/** Gives every lane of the register's `spreadPlace` its value. */
export function spreadAction(sgpr: number): Action {
  return withCalls(
    (wave) => simd.broadcast(wave.vgprs + spreadPlace(wave.size, sgpr), wave.sgprs[sgpr]),
    (calls) => calls.spread(sgpr),
  );
}

export function arrangeAction(to: number, from: Place, arrangement: Arrangement): Action {
  const { lowShift, highShift, and, xor } = arrangement;
  return withCalls(
    (wave) => {
      for (let row = 0; row < wave.rows; row++) {
        const target = rowOffsetOf(wave, vectorPlace(wave.size, to), row);
        simd.arrangeHalves(target, rowOffsetOf(wave, from, row), lowShift, highShift, and, xor);
      }
    },
    (calls) => {
      for (let row = 0; row < calls.rows; row++) {
        const [d, a] = [calls.vector(to, row), calls.row(from, row)];
        if (arrangement === UNCHANGED) calls.routine(simd.copy32, d, a);
        else calls.call(arrangeHalvesCall(d, a, lowShift, highShift, and, xor));
      }
    },
  );
}
