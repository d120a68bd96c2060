/** Lets costs be measured while waves run. Without an observer, this costs one test per jump. */
import type { Device } from '../../machine/device.js';
import type { GfxEffects } from '../effects.js';
import type { Site } from '../instruction.js';
import type { Action } from '../action.js';
import type { GfxWave } from '../wave.js';

/** Told where a wave's straight runs of instructions begin and end, as indexes into the listing. */
export interface WaveObserver {
  started(entry: number): void;
  /** The run ended just before `end`, and the next begins at `target`. */
  jumped?(end: number, target: number): void;
  finished(end: number): void;
}

/** Gives an action that runs just before an instruction, and sees the registers as that will. */
export type InstructionHook = (
  effects: GfxEffects,
  index: number,
  site: Site,
) => Action | undefined;

type Observe = (wave: GfxWave) => WaveObserver;

const observed = new WeakMap<Device, Observe>();

/** Call it before the first block runs. `observe` is called once for each wave of a block. */
export function observeWaves(device: Device, observe: Observe): void {
  observed.set(device, observe);
}

export function observerFor(wave: GfxWave): WaveObserver | undefined {
  return observed.get(wave.context.device)?.(wave);
}
