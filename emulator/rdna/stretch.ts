import { CallList, MAX_CALLS } from '../numerics/kernel-calls.js';
import type { Decoded } from './decode.js';
import { slotSet } from './outstanding.js';
import type { Shortcut, Step } from './step.js';
import type { GfxWave } from './wave.js';

/** Leaves room for the calls of one more instruction. */
const ENOUGH_CALLS = MAX_CALLS / 2;

const NO_SLOTS = new Int32Array(0);

/**
 * Consecutive instructions that are all kernel calls, run in one visit to WebAssembly. None of them
 * branches, waits, loads or changes EXEC, so what holds at the start holds throughout.
 */
export class Stretch {
  readonly instructions: number = 0;
  /** Every register that they use. */
  readonly slots: Int32Array;
  private readonly calls: CallList;
  private readonly fallbacks: readonly Step[];

  /** @param following The instruction so many after the first, if there is one. */
  constructor(following: (distance: number) => Decoded | undefined) {
    const shortcuts: Shortcut[] = [];
    const slots: number[] = [];
    while (shortcuts.length < ENOUGH_CALLS) {
      const next = following(this.instructions);
      if (!next?.shortcuts) break;
      shortcuts.push(...next.shortcuts);
      slots.push(...next.slots);
      this.instructions++;
    }
    this.slots = slots.length > 0 ? slotSet(slots) : NO_SLOTS;
    this.calls = new CallList(shortcuts.map(({ call }) => call));
    this.fallbacks = shortcuts.map(({ step }) => step);
  }

  run(wave: GfxWave): void {
    const { calls } = this;
    let next = 0;
    while (next < calls.length) {
      next = calls.run(wave.vgprs, next);
      if (next < calls.length) this.fallbacks[next++](wave);
    }
  }
}
