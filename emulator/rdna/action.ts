import type { RunState } from '../machine/kernel.js';
import type { CallWriter } from './call-writer.js';
import type { GfxWave } from './wave.js';

/**
 * Executes one instruction, or a part of one, for a whole wave. The function is the plain
 * definition in TypeScript, which the faster routine calls are tested against.
 */
export interface Action {
  (wave: GfxWave): void;
  /** Writes the same work as routine calls. Without it, a stretch runs the action itself. */
  write?: (calls: CallWriter) => void;
}

/** An action that can also end the wave's turn. Its instruction must be marked `runsLast`. */
export type ControlAction = (wave: GfxWave) => RunState | undefined;

export function withCalls(action: Action, write: Action['write']): Action {
  action.write = write;
  return action;
}

export const NOTHING = withCalls(
  () => undefined,
  () => undefined,
);

export function sequence(actions: readonly Action[]): Action {
  if (actions.length === 1) return actions[0];
  return withCalls(
    (wave) => {
      for (const action of actions) action(wave);
    },
    (calls) => {
      for (const action of actions) calls.add(action);
    },
  );
}
