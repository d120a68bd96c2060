/**
 * The release build has no taps, so the tapped build shows which of a wave's WMMAs belong to which
 * phase: those since its last tap go to the phase that it taps next.
 */
import { remembered } from '../../../support/lazy.js';
import type { Device } from '../../machine/device.js';
import type { WaveContext } from '../../machine/wave-context.js';
import { StoreEntryField, StoreLogField } from '../../simd/call-codes.js';
import { heapI32, heapU32 } from '../../simd/heap.js';
import { constantRow, routineCall } from '../../simd/routine-calls.js';
import { simd } from '../../simd/routines.js';
import type { CallWriter } from '../call-writer.js';
import type { Place } from '../places.js';
import type { Address } from '../effects.js';
import { Vgpr } from '../registers.js';
import { withCalls, type Action } from '../action.js';
import type { GfxWave } from '../wave.js';
import { observeWaves, type InstructionHook, type WaveObserver } from './observer.js';

/** Two lists of numbers, since an object for each mark fills V8's old space with garbage. */
export interface WaveMarks {
  readonly phases: number[];
  /** Each of those runs until the wave has executed so many WMMAs. */
  readonly untilWmmas: number[];
  wmmas: number;
}

/** The phase whose accumulators are tapped to an address, if any. */
export type PhaseAt = (address: number) => number | undefined;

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

function noMarks(): WaveMarks {
  return { phases: [], untilWmmas: [], wmmas: 0 };
}

function marksOf(all: PhaseMarks, context: WaveContext): WaveMarks {
  return remembered(all, keyOf(context), noMarks);
}

function keyOf({ device, blockPosition, index }: WaveContext): string {
  return `${device.launch.kernel} ${blockPosition.join()} ${index}`;
}

const WORD = 2 ** 32;

/** The index into `heapI32` of a wave's log. */
function logOf(wave: GfxWave): number {
  return wave.wordOf(Vgpr.storeLog);
}

function clearLog(wave: GfxWave): void {
  heapI32.fill(0, logOf(wave), logOf(wave) + StoreLogField.firstEntry);
}

/** A routine logs most stores, which this then reads many at a time. */
class TapFollower implements WaveObserver {
  private own = noMarks();
  /** The WMMAs up to the last mark. */
  private placed = 0;
  private readonly log: number;

  constructor(
    private readonly wave: GfxWave,
    private readonly all: PhaseMarks,
    private readonly phaseAt: PhaseAt,
  ) {
    wave.code.setHook(followTaps);
    this.log = logOf(wave);
  }

  started(): void {
    this.own = marksOf(this.all, this.wave.context);
    this.placed = this.own.untilWmmas.at(-1) ?? 0;
    // An earlier call by this warp may have run WMMAs that no tap has followed yet.
    heapI32[this.log + StoreLogField.unplaced] = this.own.wmmas - this.placed;
    heapI32[this.log + StoreLogField.length] = 0;
  }

  finished(): void {
    this.own.wmmas = this.readLog();
  }

  /** For a store that the routine has not logged. */
  stores(address: number): void {
    const wmmas = this.readLog();
    this.mark(address, wmmas);
    heapI32[this.log + StoreLogField.unplaced] = wmmas - this.placed;
  }

  /** Empties the log, and returns the number of WMMAs so far. */
  private readLog(): number {
    const { log, placed } = this;
    for (let index = 0; index < heapI32[log + StoreLogField.length]; index++) {
      const entry = log + StoreLogField.firstEntry + StoreEntryField.count * index;
      const high = heapU32[entry + StoreEntryField.addressHigh];
      const address = high * WORD + heapU32[entry + StoreEntryField.address];
      this.mark(address, placed + heapI32[entry + StoreEntryField.unplaced]);
    }
    heapI32[log + StoreLogField.length] = 0;
    return placed + heapI32[log + StoreLogField.unplaced];
  }

  private mark(address: number, untilWmma: number): void {
    const phase = untilWmma > this.placed ? this.phaseAt(address) : undefined;
    if (phase === undefined) return;
    const { phases, untilWmmas } = this.own;
    if (phases.at(-1) !== phase) phases.push(phase);
    untilWmmas[phases.length - 1] = untilWmma;
    this.placed = untilWmma;
  }
}

function unplacedIn(calls: CallWriter): Place {
  return calls.vector(Vgpr.storeLog, 0) + 4 * StoreLogField.unplaced;
}

const COUNT_WMMA = withCalls(
  (wave) => void heapI32[logOf(wave) + StoreLogField.unplaced]++,
  (calls) => calls.routine(simd.incrementWord, unplacedIn(calls), 0),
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
    if (wave.observer instanceof TapFollower) wave.observer.stores(addressOf(wave));
    else clearLog(wave);
  };
  return withCalls(action, (calls) => {
    const call =
      calls.allActive && base !== undefined
        ? routineCall(
            simd.logStore,
            calls.vector(Vgpr.storeLog, 0),
            calls.vector(register, 0),
            calls.scalar(base),
            constantRow(offset),
          )
        : routineCall(simd.isZeroWord, 0, unplacedIn(calls));
    calls.call(call, action);
  });
}
