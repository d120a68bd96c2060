import type { RunState } from '../machine/kernel.js';
import type { KernelCall } from '../numerics/kernel-calls.js';
import type { GfxWave } from './wave.js';

/** A kernel call, with the step that does its work if the kernel declines. */
export interface Shortcut {
  readonly call: KernelCall;
  readonly step: Step;
}

/** Executes one instruction, or a part of one, for a whole wave. */
export interface Step {
  (wave: GfxWave): void;
  /** The same as kernel calls on offsets from v0, for a wave32 with all lanes active. */
  shortcuts?: readonly Shortcut[];
}

/** A step that can also end the wave's turn. */
export type ControlStep = (wave: GfxWave) => RunState | undefined;

export const NOTHING: Step = Object.assign(() => undefined, { shortcuts: [] });

export function withCall(step: Step, call: KernelCall | undefined): Step {
  if (call) step.shortcuts = [{ call, step }];
  return step;
}

export function sequence(steps: readonly Step[]): Step {
  if (steps.length === 1) return steps[0];
  const all: Step = (wave) => {
    for (const step of steps) step(wave);
  };
  const shortcuts: Shortcut[] = [];
  for (const step of steps) {
    if (!step.shortcuts) return all;
    shortcuts.push(...step.shortcuts);
  }
  all.shortcuts = shortcuts;
  return all;
}
