import { expect, it, vi } from 'vitest';
import { Block } from '../../../../emulator/machine/block.js';
import { Device } from '../../../../emulator/machine/device.js';
import { KIND_CODES } from '../../../../emulator/machine/race-detector.js';
import { DetectorField } from '../../../../emulator/machine/records.js';
import { transferCall } from '../../../../emulator/machine/transfer-calls.js';
import { WaveContext } from '../../../../emulator/machine/wave-context.js';
import { useHostRoutines } from '../../../../emulator/simd/host/load.js';
import { CallList } from '../../../../emulator/simd/routine-calls.js';
import { simd } from '../../../../emulator/simd/routines.js';
import { Random } from '../../../../support/random.js';
import { launchOf } from '../../machine/ptx-launch.js';
import { describeOnHost } from './libraries.js';

const WAVES = 3;
const SLOTS = 3;
const SLOT_BYTES = 512;
const KINDS = ['read', ...Object.keys(KIND_CODES)];
const [LOW, HIGH, DATA] = [0, 128, 256];

/** Counts the calls that reach WebAssembly. */
vi.mock('../../../../emulator/simd/routines.js', async (original) => {
  const { simd } = await original();
  const counting = { ...simd, runCalls: vi.fn(simd.runCalls) };
  return Object.create(await original(), { simd: { value: counting, enumerable: true } });
});

function instructionOf(random, line) {
  const [space, kind] = [random.pick(['global', 'shared']), random.pick(KINDS)];
  const operation = { space, kind, bytes: 4, alignment: 4, location: { file: 'k', line } };
  const address = { row: LOW, wide: true, offset: 0 };
  const list = new CallList([transferCall({ operation, address, rows: [DATA] })]);
  return { operation, list, lanes: random.pick([-1, -1, 1]) };
}

function synchronise(random, block, contexts, wave) {
  if (random.chance(0.5)) contexts[wave].noteStoresLanded();
  const group = random.chance(0.6) ? contexts : [contexts[wave], contexts[(wave + 1) % WAVES]];
  for (const each of group) each.waitFor(each.arrive(1, group.length), {}, random.chance(0.6));
  for (const each of group) each.tryToResume();
  block.races.forgetIfSeenBy(contexts);
}

/** All that the detector holds after each access of a seeded launch. */
function statesOfLaunch(seed) {
  const random = new Random(seed);
  const bytes = SLOTS * SLOT_BYTES;
  const device = new Device(launchOf({ warps: WAVES, bytes }), 0);
  const spansComputeUnits = random.chance(0.7);
  const kernel = { waveSize: 32, sharedBytes: bytes, privateBytes: 0, spansComputeUnits };
  const block = new Block(device, kernel);
  const contexts = Array.from({ length: WAVES }, (_, wave) => new WaveContext(block, wave));
  const registers = device.arena.words(96);
  const instructions = Array.from({ length: 5 }, (_, line) => instructionOf(random, line));
  const states = [];
  let wave = 0;
  for (let step = 0; step < 120; step++) {
    if (step % 40 === 0) {
      block.start([step, 0, 0]);
      contexts.forEach((context) => context.start());
    }
    if (random.chance(0.4)) synchronise(random, block, contexts, wave);
    if (random.chance(0.4)) wave = random.integer(0, WAVES - 1);
    const { operation, list, lanes } = random.pick(instructions);
    const { memory } = contexts[wave];
    const base = operation.space === 'global' ? device.allocations[0].base : 0;
    const start = base + SLOT_BYTES * random.integer(0, SLOTS - 1);
    memory.addresses.forEach((_, lane) => (memory.addresses[lane] = start + 4 * lane));
    registers.set(memory.addresses.subarray(0, 32), LOW / 4);
    registers.fill(Math.floor(base / 2 ** 32), HIGH / 4, DATA / 4).fill(step, DATA / 4);
    memory.enter();
    const isDone = list.run(registers.byteOffset, 0, lanes) === 1;
    if (!isDone) memory.resolve(operation, lanes);
    block.races.compareRivalStores();
    const cells = block.regions().map(({ shadow }) => shadow.join());
    const { latest, latestStores } = block.races;
    const findings = block.findings.list();
    states.push(JSON.stringify([isDone, cells, latest, latestStores, findings]));
  }
  device.arena.release();
  return states;
}

describeOnHost((library) => {
  it("leaves the cells and findings that WebAssembly's detector does", () => {
    const codes = new Set();
    let [accesses, inWasm] = [0, 0];
    for (let seed = 1; seed <= 60; seed++) {
      useHostRoutines(undefined);
      const expected = statesOfLaunch(seed);
      useHostRoutines(library());
      simd.runCalls.mockClear();
      expect(statesOfLaunch(seed)).toEqual(expected);
      accesses += expected.length;
      inWasm += simd.runCalls.mock.calls.length;
      for (const { code } of JSON.parse(expected.at(-1)).at(-1)) codes.add(code);
    }
    expect(codes.size).toBe(5);
    expect(inWasm).toBeLessThan(0.6 * accesses);
  });

  it('keeps histories that outgrow their room and the table of transitions', () => {
    const words = 10_000;
    const device = new Device(launchOf({ bytes: 4 * words }), 0);
    const block = new Block(device, { waveSize: 32, sharedBytes: 0, privateBytes: 0 });
    const [reader, writer] = [0, 1].map((wave) => new WaveContext(block, wave));
    const registers = device.arena.words(96);
    block.start([0, 0, 0]);
    for (const context of [reader, writer]) context.start();
    const accessOf = ({ memory }, kind) => {
      const operation = { space: 'global', kind, bytes: 4, alignment: 4, location: { file: 'k' } };
      const address = { row: LOW, wide: true, offset: 0 };
      const list = new CallList([transferCall({ operation, address, rows: [DATA] })]);
      return (word) => {
        memory.addresses[0] = device.allocations[0].base + 4 * word;
        registers[LOW / 4] = memory.addresses[0];
        registers[HIGH / 4] = memory.addresses[0] / 2 ** 32;
        memory.enter();
        if (list.run(registers.byteOffset, 0, 1) === 0) memory.resolve(operation, 1);
      };
    };
    const { record } = block.races;
    const read = accessOf(reader, 'read');
    simd.runCalls.mockClear();
    for (let word = 0; word < words; word++) {
      reader.endInterval();
      read(word);
      expect(record[DetectorField.used]).toBeLessThanOrEqual(record[DetectorField.capacity]);
    }
    expect(simd.runCalls.mock.calls.length).toBeLessThan(words / 100);
    expect(record[DetectorField.used]).toBe(words);
    accessOf(writer, 'write')(words - 1);
    expect(block.findings.list()).toMatchObject([{ code: 'race-read-write' }]);
    device.arena.release();
  });
});
