import { expect, it } from 'vitest';
import { Block } from '../../../emulator/machine/block.js';
import { Device } from '../../../emulator/machine/device.js';
import { WaveContext } from '../../../emulator/machine/wave-context.js';
import { heapI32 } from '../../../emulator/simd/heap.js';
import { Random } from '../../../support/random.js';
import { launchOf } from './ptx-launch.js';

const WAVES = 4;
const writes = ({ kind }) => !kind.endsWith('read');
const isAtomic = ({ kind }) => kind.startsWith('atomic');

/** The definition: compares an access with every earlier one. */
function racesWith(earlier, later) {
  const ordered = earlier.clock[earlier.wave] <= later.clock[earlier.wave];
  const conflict = (writes(earlier) || writes(later)) && !(isAtomic(earlier) && isAtomic(later));
  return earlier.word === later.word && conflict && !ordered;
}

function openBlock(bytes) {
  const device = new Device(launchOf({ warps: WAVES, bytes }), 0);
  const block = new Block(device, { waveSize: 32, sharedBytes: 0, privateBytes: 0 });
  const contexts = Array.from({ length: WAVES }, (_, wave) => new WaveContext(block, wave));
  block.start([0, 0, 0]);
  contexts.forEach((context) => context.start());
  const touch = ({ wave, word, kind, location }) => {
    const { memory } = contexts[wave];
    memory.addresses[0] = device.allocations[0].base + 4 * word;
    const [at] = memory.resolve({ space: 'global', kind, bytes: 4, alignment: 4, location }, 1);
    if (writes({ kind })) heapI32[at / 4]++;
    block.races.compareRivalStores();
  };
  return { device, block, contexts, touch };
}

it('finds the first race of random accesses and barriers at the access that makes it', () => {
  const random = new Random(1);
  const lengths = new Set();
  for (let round = 0; round < 300; round++) {
    const { device, block, contexts, touch } = openBlock(12);
    const history = [];
    while (block.findings.list().length === 0) {
      const wave = random.integer(0, WAVES - 1);
      for (let count = random.integer(0, 3); count > 0; count--) {
        const pair = [contexts[wave], contexts[(wave + random.integer(1, WAVES - 1)) % WAVES]];
        for (const context of pair) context.waitFor(context.arrive(1, 2), { file: 'k' });
        for (const context of pair) context.tryToResume();
        block.races.forgetIfSeenBy(contexts);
      }
      const kind = random.pick(['read', 'read', 'write', 'atomic-read', 'atomic-write', 'atomic']);
      const location = { file: 'k', line: history.length };
      const clock = [...contexts[wave].clock];
      const access = { wave, kind, location, clock, word: random.integer(0, 2) };
      touch(access);
      const rivals = history.filter((earlier) => racesWith(earlier, access));
      expect(block.findings.list().length > 0).toBe(rivals.length > 0);
      for (const { related } of block.findings.list()) {
        expect(rivals.map((rival) => rival.location)).toContain(related[0]);
      }
      history.push(access);
    }
    lengths.add(history.length);
    device.arena.release();
  }
  expect(Math.max(...lengths)).toBeGreaterThan(30);
});

it('keeps histories that outgrow their room and the table of transitions', () => {
  const words = 10_000;
  const { device, block, touch } = openBlock(4 * words);
  const locations = Array.from({ length: words }, (_, line) => ({ file: 'k', line }));
  locations.forEach((location, word) => touch({ wave: 0, word, kind: 'read', location }));
  for (const word of [3, words - 1]) {
    touch({ wave: 1, word, kind: 'write', location: locations[0] });
  }
  expect(block.findings.list().map(({ related }) => related[0].line)).toEqual([3, words - 1]);
  device.arena.release();
});
