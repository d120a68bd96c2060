import { expect, it } from 'vitest';
import { Block } from '../../../emulator/machine/block.js';
import { Device } from '../../../emulator/machine/device.js';
import { ORDER_MATTERS, READ, WRITTEN } from '../../../emulator/machine/region.js';
import { WaveContext } from '../../../emulator/machine/wave-context.js';
import { Random } from '../../../support/random.js';
import { launchOf } from './ptx-launch.js';

const SIZE = 1001;
const WIDTHS = [16, 12, 8, 4, 2, 1];

/** Groups of lanes whose bytes lie together, in any order. Most of them cover whole wide cells. */
function randomRuns(random, bytes) {
  const length = random.pick([4, 8, 16, 16, 32]);
  const unit = random.pick([16, 16, 16, bytes]);
  const starts = Array.from({ length: 8 }, () => unit * random.integer(0, 30));
  const flip = random.pick([0, 0, random.integer(0, length - 1)]);
  const offsetOf = (lane) => starts[Math.floor(lane / length)] + bytes * ((lane % length) ^ flip);
  const lanes = random.pick([-1, -1, -1, 0xffff, -2]);
  return { offsets: Array.from({ length: 32 }, (_, lane) => offsetOf(lane)), lanes };
}

/** Wide accesses come first, so that later ones have to split cells that are in use. */
function randomAccesses(random) {
  const runChance = random.pick([0, 0.9, 1]);
  return WIDTHS.slice(0, random.integer(1, WIDTHS.length)).flatMap((bytes) =>
    [0, 1].map((wave) => {
      const step = random.chance(0.9) ? bytes & -bytes : 1;
      const scattered = {
        offsets: Array.from({ length: 32 }, () => step * random.integer(0, 60)),
        lanes: random.uint32() & random.uint32() & random.uint32() & random.uint32(),
      };
      const { offsets, lanes } = random.chance(runChance) ? randomRuns(random, bytes) : scattered;
      const alignment = random.pick([1, step]);
      return { wave, bytes, alignment, offsets, lanes, kind: random.pick(['read', 'write']) };
    }),
  );
}

it('gives the flags and races of a shadow that is kept byte by byte', () => {
  const random = new Random(1);
  const outcomes = new Set();
  for (let round = 0; round < 900; round++) {
    const device = new Device(launchOf({ bytes: SIZE }), 0);
    const block = new Block(device, { waveSize: 32, sharedBytes: 0, privateBytes: 0 });
    const contexts = [0, 1].map((wave) => new WaveContext(block, wave));
    block.start([0, 0, 0]);
    contexts.forEach((context) => context.start());

    const [region] = device.allocations;
    // This keeps its cells out of the heap.
    if (round % 5 === 0) region.watch = { byte: 0 };
    const byWave = [new Uint8Array(SIZE), new Uint8Array(SIZE)];
    for (const { wave, offsets, lanes, ...operation } of randomAccesses(random)) {
      const { memory } = contexts[wave];
      memory.addresses.set(offsets.map((offset) => region.base + offset));
      memory.resolve({ ...operation, space: 'global', location: { file: 'k' } }, lanes);
      for (const offset of offsets.filter((_, lane) => (lanes >> lane) & 1)) {
        for (let byte = offset; byte < offset + operation.bytes; byte++) {
          byWave[wave][byte] |= operation.kind === 'read' ? READ : WRITTEN;
          if (operation.kind === 'write') region.bytes[byte] = wave + 1;
        }
      }
      block.races.compareRivalStores();
    }
    const [first, second] = byWave;
    const flags = first
      .map((own, byte) => own | second[byte])
      .map((both) => (both === (READ | WRITTEN) ? both | ORDER_MATTERS : both));
    const races = flags.some((both, byte) => first[byte] && second[byte] && both & WRITTEN);
    expect(Buffer.from(region.accessFlags()).equals(flags)).toBe(true);
    const start = random.integer(0, SIZE);
    const end = random.integer(start, SIZE);
    expect(Buffer.from(region.flagsIn(start, end)).equals(flags.subarray(start, end))).toBe(true);
    expect(block.findings.list().length > 0).toBe(races);
    outcomes.add(races);
    device.arena.release();
  }
  expect(outcomes.size).toBe(2);
});

it('keeps cells wide where narrow lanes cover them together, and names the first lane in a race', () => {
  const device = new Device(launchOf({ bytes: SIZE }), 0);
  const block = new Block(device, { waveSize: 32, sharedBytes: 0, privateBytes: 0 });
  const contexts = [0, 1].map((wave) => new WaveContext(block, wave));
  block.start([0, 0, 0]);
  const [region] = device.allocations;
  for (const [wave, kind] of ['write', 'read'].entries()) {
    const { memory } = contexts[wave];
    contexts[wave].start();
    memory.addresses.forEach((_, lane) => (memory.addresses[lane] = region.base + 2 * (lane ^ 21)));
    memory.resolve({ space: 'global', kind, bytes: 2, alignment: 2, location: { file: 'k' } }, -1);
  }
  expect(region.cellBits).toBe(4);
  expect(block.findings.list()[0].message).toContain('reads byte 42 of');
  device.arena.release();
});
