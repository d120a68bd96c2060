import { expect, it } from 'vitest';
import { unchanging } from '../../../emulator/machine/contents.js';
import { LaunchArena } from '../../../emulator/machine/launch-arena.js';
import { launchOf } from './ptx-launch.js';

const MIB = 2 ** 20;
const weights = { name: 'weights', base: 2 ** 40, bytes: unchanging(new Uint8Array(MIB).fill(7)) };

/** Three sides hold the launch at once. Its large buffer takes only addresses, to keep this quick. */
function loadOnThreeSides(largeMib: number): number[] {
  const large = { name: 'large', base: 2 ** 41, bytes: new Uint8Array(largeMib * MIB) };
  const launch = { ...launchOf({}), allocations: [large, weights] };
  const arenas = [];
  try {
    return [0, 1, 2].map(() => {
      const arena = new LaunchArena(launch);
      arenas.push(arena);
      arena.allocate(large.bytes.length);
      return arena.load('weights', weights).bytes[0];
    });
  } finally {
    for (const arena of arenas) arena.release();
  }
}

it('finds room for larger buffers than those between which the shared ones were kept', () => {
  expect(loadOnThreeSides(400)).toEqual([7, 7, 7]);
  expect(loadOnThreeSides(600)).toEqual([7, 7, 7]);
});
