import { volume, type Launch } from '../../emulator/machine/launch.js';
import type { Stage } from '../../splicer/taps/stages.js';
import { layOutTaps, type TapLayout } from '../../splicer/taps/tap-table.js';
import { cannotRun } from '../../support/errors.js';

/** For one block. The emulator keeps four more bytes for each, on both sides. */
export const MAX_TAP_BYTES = 2 ** 28;

export interface StageSet {
  readonly known: readonly Stage[];
  readonly compared: readonly Stage[];
}

export function warpsPerBlock({ block }: Launch): number {
  return Math.ceil(volume(block) / 32);
}

/**
 * How often a loop visits a stage is known only once it has run. So `attempt` first gets room for
 * one visit per warp, and runs again if the taps report that they need more.
 */
export async function withRoomForTaps<T extends { shortfalls: ReadonlyMap<string, number> }>(
  { known, compared }: StageSet,
  launch: Launch,
  attempt: (layout: TapLayout) => Promise<T>,
): Promise<T> {
  const needed = new Map<string, number>();
  for (;;) {
    const instancesOf = ({ name }: Stage): number => needed.get(name) ?? warpsPerBlock(launch);
    const layout = layOutTaps(known, compared, instancesOf);
    if (layout.blockBytes > MAX_TAP_BYTES) {
      const message = `the stages of one block take ${layout.blockBytes} bytes; the limit is ${MAX_TAP_BYTES}`;
      throw cannotRun('too-many-taps', message, {
        hint: 'Choose fewer with --phase, or use a launch with shorter loops.',
      });
    }
    const result = await attempt(layout);
    if (result.shortfalls.size === 0) return result;
    for (const [name, instances] of result.shortfalls) needed.set(name, instances);
  }
}
