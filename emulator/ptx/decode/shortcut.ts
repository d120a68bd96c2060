/** An instruction as calls of SIMD routines, which run/stretch.ts strings together. */
import { routineCall, recordCall, type RoutineCall } from '../../simd/routine-calls.js';
import { MergeField } from '../../simd/ptx-codes.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import { rowOf, sharedRows, type Slot } from './slots.js';

/** Of the lanes that reach an instruction, those of `guard` XOR `guardFlip` run it. */
export interface Guard {
  readonly guard: Slot;
  readonly guardFlip: number;
}

/**
 * Gives the calls for a guard, or for all 32 lanes if there is none; undefined if it has no calls for
 * that case. Until the last call that can decline, they change nothing but shared rows.
 */
export type Shortcut = (guard: Guard | undefined) => readonly RoutineCall[] | undefined;

export const MOST_RESULT_ROWS = 8;
const STAGING = sharedRows(MOST_RESULT_ROWS);

/** A slot in bytes, which is how a routine call names it. */
export function registerOf(slot: Slot): number {
  return 4 * slot;
}

/** Passes a positive number in the place of a slot. The routine gets the number itself. */
export function immediate(value: number): Slot {
  return -value / 4;
}

export function callOn(
  routine: WarpRoutine,
  d: Slot,
  a: Slot,
  b: Slot = 0,
  c: Slot = 0,
): RoutineCall {
  return routineCall(routine, registerOf(d), registerOf(a), registerOf(b), registerOf(c));
}

function mergeCall(to: Slot, from: Slot, rows: number, { guard, guardFlip }: Guard): RoutineCall {
  const record: number[] = [];
  record[MergeField.to] = registerOf(to);
  record[MergeField.from] = registerOf(from);
  record[MergeField.rows] = rows;
  record[MergeField.guard] = registerOf(guard);
  record[MergeField.guardFlip] = guardFlip;
  return recordCall(simd.mergeResult, record);
}

/** For calls that write all lanes of `rows` consecutive rows, or with 0 rows of a predicate. */
export function writing(d: Slot, rows: number, callsTo: (to: Slot) => RoutineCall[]): Shortcut {
  return (guard) =>
    guard ? [...callsTo(STAGING), mergeCall(d, STAGING, rows, guard)] : callsTo(d);
}

/** As `writing`, for rows that lie anywhere. */
export function writingEach(
  rows: readonly Slot[],
  callTo: (to: Slot, index: number) => RoutineCall,
): Shortcut {
  return (guard) => {
    if (!guard) return rows.map(callTo);
    const staged = rows.map((_, index) => rowOf(STAGING, index));
    const merges = rows.map((row, index) => mergeCall(row, staged[index], 1, guard));
    return [...staged.map(callTo), ...merges];
  };
}

export function onWholeWarp(calls: () => readonly RoutineCall[] | undefined): Shortcut {
  return (guard) => (guard ? undefined : calls());
}
