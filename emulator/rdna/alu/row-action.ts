/** Runs an operation on sources that are ready: lane by lane, or in a stretch by its SIMD routine. */
import { constantRow, routineCall, type RoutineCall } from '../../simd/routine-calls.js';
import { simd, type WarpRoutine } from '../../simd/routines.js';
import type { CallWriter } from '../call-writer.js';
import type { Site } from '../instruction.js';
import { vectorPlace, type Place } from '../places.js';
import { Sgpr, Vgpr } from '../registers.js';
import type { Action } from '../action.js';
import type { GfxWave } from '../wave.js';
import { laneLoop, type LaneLoop } from './lane-loops.js';
import { resultOf, type LaneFunction, type Operation } from './operation.js';
import { rowOffsetOf } from './rows.js';

/** Where an operation's sources are, and the scalar register of a `BIT` source. */
export interface Placement {
  readonly sources: readonly Place[];
  readonly mask?: number;
}

function callFor(
  calls: CallWriter,
  routine: WarpRoutine,
  { simdSwapsSources, relation }: Operation,
  d: Place,
  { sources, mask }: Placement,
  row: number,
): RoutineCall {
  const a = calls.row(sources[simdSwapsSources ? 1 : 0], row);
  const b = calls.row(sources[simdSwapsSources ? 0 : 1] ?? 0, row);
  if (relation !== undefined) return routineCall(routine, d, a, b, constantRow(relation));
  const takesMask = mask !== undefined && sources.length < 3;
  const c = takesMask ? calls.scalar(mask + row) : calls.row(sources[2] ?? 0, row);
  return routineCall(routine, d, a, b, c);
}

function runLoop(
  loop: LaneLoop,
  wave: GfxWave,
  row: number,
  destination: number,
  { sources, mask = Sgpr.zeros }: Placement,
  mode = wave.floatMode,
): number {
  const { sgprs, size } = wave;
  const a = rowOffsetOf(wave, sources[0], row);
  const b = rowOffsetOf(wave, sources[1] ?? 0, row);
  const c = rowOffsetOf(wave, sources[2] ?? 0, row);
  const d = rowOffsetOf(wave, vectorPlace(size, destination), row);
  return loop(d, a, b, c, sgprs[mask + row], sgprs[Sgpr.exec + row], 4 * size, mode);
}

/** Routines round to nearest, and those for 64 bits know how far apart a value's words are. */
function resultRoutine({ mode, waveSize }: Site, operation: Operation): WarpRoutine | undefined {
  if (!mode.roundsToNearest) return undefined;
  const isWide = resultOf(operation).kind.bits === 64;
  return isWide && waveSize === 64 ? operation.simd && operation.wave64Simd : operation.simd;
}

/** Declines if a result has this magnitude, where the mode may ask for another than a routine's. */
interface EdgeCheck {
  readonly routine: WarpRoutine;
  readonly magnitude: number;
}

function edgeChecks({ mode }: Site, operation: Operation): EdgeCheck[] {
  const { format, arithmetic } = resultOf(operation).kind;
  if (!format || !arithmetic) return [];
  const edges: number[] = [];
  if (operation.mayUnderflow && mode.flushesResults(format)) edges.push(2 ** format.minExponent);
  if (mode.saturatesF16 && format.width === 16) edges.push(Infinity);
  const routine = format.width === 16 ? simd.lacksMagnitudeF16x2 : simd.lacksMagnitudeF32;
  return edges.map((edge) => ({ routine, magnitude: Number(format.encode(edge)) }));
}

/**
 * Computes the active lanes into a vector register. In one of the emulator's own registers,
 * inactive lanes may be overwritten too.
 */
export function resultAction(
  site: Site,
  operation: Operation,
  destination: number,
  placement: Placement,
): Action {
  const { kind, lane } = resultOf(operation);
  let loop: LaneLoop | undefined;
  const computeRow = (wave: GfxWave, row: number, target: number): void => {
    loop ??= laneLoop(lane, operation.sources, kind);
    runLoop(loop, wave, row, target, placement, site.mode);
  };
  const action: Action = (wave) => {
    for (let row = 0; row < wave.rows; row++) computeRow(wave, row, destination);
  };

  const routine = resultRoutine(site, operation);
  if (!routine) return action;
  const checks = edgeChecks(site, operation);
  // A check that declines has the row computed again, for which the sources must still be there.
  const spoilsSources =
    checks.length > 0 && placement.sources.includes(vectorPlace(site.waveSize, destination));
  action.write = (calls) => {
    const isDirect = (calls.allActive || destination >= Vgpr.architectural) && !spoilsSources;
    const target = isDirect ? destination : Vgpr.unmasked;
    for (let row = 0; row < calls.rows; row++) {
      const call = callFor(calls, routine, operation, calls.vector(target, row), placement, row);
      const fallback: Action =
        isDirect && calls.rows === 1 ? action : (wave) => computeRow(wave, row, target);
      if (placement.mask === undefined || placement.sources.length < 3) {
        calls.call(call, fallback);
      } else {
        const isClear = routineCall(simd.isZeroWord, 0, calls.scalar(placement.mask + row));
        calls.guarded(isClear, fallback, () => calls.call(call, fallback));
      }
      for (const check of checks) {
        const results = calls.vector(target, row);
        calls.call(routineCall(check.routine, 0, results, constantRow(check.magnitude)), fallback);
      }
      if (isDirect) continue;
      calls.merge(destination, target, row);
      if (kind.bits === 64) calls.merge(destination + 1, target + 1, row);
    }
  };
  return action;
}

/** Computes a lane mask into scalar registers. Inactive lanes give 0. */
export function flagAction(
  operation: Operation,
  destination: number,
  placement: Placement,
): Action {
  let loop: LaneLoop | undefined;
  const computeRow = (wave: GfxWave, row: number, target: number): void => {
    loop ??= laneLoop(operation.flag as LaneFunction<boolean>, operation.sources, undefined);
    wave.sgprs[target + row] = runLoop(loop, wave, row, 0, placement);
  };
  const action: Action = (wave) => {
    for (let row = 0; row < wave.rows; row++) computeRow(wave, row, destination);
  };

  const routine = operation.flagSimd;
  if (!routine) return action;
  action.write = (calls) => {
    const target = calls.allActive ? destination : Sgpr.staging;
    for (let row = 0; row < calls.rows; row++) {
      const flags = calls.scalar(target + row);
      const call = callFor(calls, routine, operation, flags, placement, row);
      calls.call(call, (wave) => computeRow(wave, row, target));
      if (calls.allActive) continue;
      calls.routine(
        simd.andWords,
        calls.scalar(destination + row),
        flags,
        calls.scalar(Sgpr.exec + row),
      );
    }
  };
  return action;
}
