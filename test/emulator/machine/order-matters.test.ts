import { expect, it } from 'vitest';
import { Block } from '../../../emulator/machine/block.js';
import { Device } from '../../../emulator/machine/device.js';
import { KIND_CODES, reads, writes } from '../../../emulator/machine/race-detector.js';
import { ORDER_MATTERS } from '../../../emulator/machine/region.js';
import { WaveContext } from '../../../emulator/machine/wave-context.js';
import { heapU8 } from '../../../emulator/simd/heap.js';
import { flagsOfBoth } from '../../../oracle/run/join-memory.js';
import { launchOf } from './ptx-launch.js';

const KINDS = Object.keys(KIND_CODES);
const UPDATES = ['atomic', 'read-for-swap', 'poll-for-swap'];
const TRIPLES = KINDS.flatMap((a) => KINDS.flatMap((b) => KINDS.map((c) => [a, b, c])));

/** Each access is by a block of its own, to one word. Gives the flags of its four bytes. */
function flagsAfter(kinds, storedBy = (_block: number) => [1, 2, 3, 4]) {
  const device = new Device(launchOf({ warps: 1, bytes: 4 }), 0);
  const block = new Block(device, { waveSize: 32, sharedBytes: 0, privateBytes: 0 });
  const context = new WaveContext(block, 0);
  const [region] = device.allocations;
  const location = { file: 'k' };
  kinds.forEach((kind, number) => {
    block.start([number, 0, 0]);
    context.start();
    context.memory.addresses[0] = region.base;
    const [at] = context.memory.resolve(
      { space: 'global', kind, bytes: 4, alignment: 4, location },
      1,
    );
    if (writes(kind)) heapU8.set(storedBy(number), at);
    block.races.compareRivalStores();
  });
  const flags = [...region.accessFlags()];
  device.arena.release();
  return flags;
}

function dependsOnOrder(kinds) {
  const updates = kinds.filter((kind) => UPDATES.includes(kind));
  if (updates.length > 0) return updates.length < kinds.length;
  return kinds.some(reads) && kinds.some(writes);
}

it('marks a byte unless all its accesses only read, only store alike or only update', () => {
  const marked = TRIPLES.filter((kinds) => flagsAfter(kinds)[0] & ORDER_MATTERS);
  expect(marked).toEqual(TRIPLES.filter(dependsOnOrder));
});

it('gives the same flags to blocks that ran apart', () => {
  for (const [first, ...rest] of TRIPLES) {
    const joined = flagsOfBoth(flagsAfter([first])[0], flagsAfter(rest)[0]);
    expect(joined).toBe(flagsAfter([first, ...rest])[0]);
  }
});

it.each([0, 1, 2])('marks just the byte in which the store of block %i differs', (odd) => {
  const flags = flagsAfter(['write', 'atomic-write', 'write'], (block) => [
    1,
    2,
    block === odd ? 9 : 3,
    4,
  ]);
  expect(flags.map((flag) => flag & ORDER_MATTERS)).toEqual([0, 0, ORDER_MATTERS, 0]);
});
