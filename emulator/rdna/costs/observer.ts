/** How counting attaches to waves. A run that nobody observes pays one test for each taken jump. */
import type { Device } from '../../machine/device.js';
import type { Site } from '../instruction.js';
import type { Step } from '../step.js';
import type { GfxWave } from '../wave.js';

/** Told where a wave's straight runs of instructions begin and end, as indexes into the listing. */
export interface WaveObserver {
  started(entry: number): void;
  /** The run ended just before `end`, and the next begins at `target`. */
  jumped?(end: number, target: number): void;
  finished(end: number): void;
}

/** Gives a step that runs just before an instruction, and sees the registers as that will. */
export type Watcher = (text: string, index: number, site: Site) => Step | undefined;

type Observe = (wave: GfxWave) => WaveObserver;

const observed = new WeakMap<Device, Observe>();

/** Call it before the first block runs. `observe` is called once for each wave of a block. */
export function observeWaves(device: Device, observe: Observe): void {
  observed.set(device, observe);
}

export function observerFor(wave: GfxWave): WaveObserver | undefined {
  return observed.get(wave.context.device)?.(wave);
}
