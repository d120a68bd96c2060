/**
 * The release build has no taps, so the tapped build shows which of a wave's WMMAs belong to which
 * phase: those since its last tap go to the phase that it taps next.
 */
import { remembered } from '../../../support/lazy.js';
import type { Device } from '../../machine/device.js';
import type { WaveContext } from '../../machine/wave-context.js';
import { PlacingField } from '../../simd/call-codes.js';
import { heapU32 } from '../../simd/heap.js';
import { constantRow, routineCall } from '../../simd/routine-calls.js';
import { simd } from '../../simd/routines.js';
import type { Address } from '../effects.js';
import { Sgpr } from '../registers.js';
import { withCalls, type Action } from '../action.js';
import type { GfxWave } from '../wave.js';
import { observeWaves, type InstructionHook, type WaveObserver } from './observer.js';

/** A phase runs until the wave has executed so many WMMAs. */
export interface Mark {
  readonly phase: number;
  untilWmma: number;
}

export interface WaveMarks {
  readonly marks: Mark[];
  wmmas: number;
}

/** Where a phase's accumulators are tapped to. */
export interface PhasePlace {
  readonly phase: number;
  readonly start: number;
  readonly bytes: number;
}

/** The one that holds an address, if any. */
export type PhaseAt = (address: number) => PhasePlace | undefined;

/** Carries each wave's marks from the tapped build to the release build, which runs it later. */
export type PhaseMarks = Map<string, WaveMarks>;

export function markPhases(device: Device, all: PhaseMarks, phaseAt: PhaseAt): void {
  observeWaves(device, (wave) => new TapFollower(wave, all, phaseAt));
}

/** Forgets them, so that memory does not grow with the grid. */
export function takeMarks(all: PhaseMarks, context: WaveContext): WaveMarks {
  const marks = marksOf(all, context);
  all.delete(keyOf(context));
  return marks;
}

function marksOf(all: PhaseMarks, context: WaveContext): WaveMarks {
  return remembered(all, keyOf(context), () => ({ marks: [], wmmas: 0 }));
}

function keyOf({ device, blockPosition, index }: WaveContext): string {
  return `${device.launch.kernel} ${blockPosition.join()} ${index}`;
}

/** A routine takes care of the taps that stay within a stage, which most do. */
class TapFollower implements WaveObserver {
  private own: WaveMarks = { marks: [], wmmas: 0 };
  private readonly placing: Int32Array;

  constructor(
    private readonly wave: GfxWave,
    private readonly all: PhaseMarks,
    private readonly phaseAt: PhaseAt,
  ) {
    wave.code.setHook(followTaps);
    this.placing = wave.sgprs.subarray(Sgpr.placing, Sgpr.placing + PlacingField.count);
  }

  started(): void {
    this.own = marksOf(this.all, this.wave.context);
    this.placing.fill(0);
    // No address lies in this stage, so the first tap is not passed over.
    this.placing[PlacingField.stageBytes] = 1;
    // An earlier call by this warp may have run WMMAs that no tap has followed yet.
    this.placing[PlacingField.unplaced] = this.own.wmmas - (this.own.marks.at(-1)?.untilWmma ?? 0);
  }

  finished(): void {
    this.own.wmmas = this.countWmmas();
  }

  stores(address: number): void {
    const place = this.phaseAt(address);
    if (!place) return;
    const { marks } = this.own;
    const untilWmma = this.countWmmas();
    const last = marks.at(-1);
    if (last?.phase === place.phase) last.untilWmma = untilWmma;
    else marks.push({ phase: place.phase, untilWmma });
    this.placing[PlacingField.unplaced] = 0;
    this.placing[PlacingField.stageBytes] = place.bytes;
    this.wave.setAddress(Sgpr.placing + PlacingField.stageStart, place.start);
  }

  /** All so far. Those that the routine has placed join the last mark. */
  private countWmmas(): number {
    const { placing } = this;
    const last = this.own.marks.at(-1);
    if (last) last.untilWmma += placing[PlacingField.placed];
    placing[PlacingField.placed] = 0;
    return (last?.untilWmma ?? 0) + placing[PlacingField.unplaced];
  }
}

const WORD = 2 ** 32;
const UNPLACED = Sgpr.placing + PlacingField.unplaced;

const COUNT_WMMA = withCalls(
  ({ sgprs }) => void sgprs[UNPLACED]++,
  (calls) => calls.routine(simd.incrementWord, calls.scalar(UNPLACED), 0),
);

const followTaps: InstructionHook = ({ class: name, access, address }) => {
  if (name === 'wmma') return COUNT_WMMA;
  const mayBeTap = access?.path === 'global' && access.kind === 'store';
  return mayBeTap && address ? followStore(address) : undefined;
};

function followStore({ vector: register, scalar: base, offset }: Address): Action {
  /** The address that the first active lane stores to. */
  const addressOf = (wave: GfxWave): number => {
    const lanes = wave.lanes || wave.highLanes;
    if (lanes === 0) return 0;
    const lane = (wave.lanes === 0 ? 32 : 0) + 31 - Math.clz32(lanes & -lanes);
    const start =
      base === undefined ? heapU32[wave.wordOf(register + 1) + lane] * WORD : wave.addressIn(base);
    return start + heapU32[wave.wordOf(register) + lane] + offset;
  };
  const action: Action = (wave) => {
    const { observer, sgprs } = wave;
    if (!(observer instanceof TapFollower)) sgprs[UNPLACED] = 0;
    else if (sgprs[UNPLACED] !== 0) observer.stores(addressOf(wave));
  };
  return withCalls(action, (calls) => {
    const call =
      calls.allActive && base !== undefined
        ? routineCall(
            simd.placeWmmas,
            calls.scalar(Sgpr.placing),
            calls.vector(register, 0),
            calls.scalar(base),
            constantRow(offset),
          )
        : routineCall(simd.isZeroWord, 0, calls.scalar(UNPLACED));
    calls.call(call, action);
  });
}
