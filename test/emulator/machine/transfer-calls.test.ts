import { expect, it, onTestFinished } from 'vitest';
import { Block } from '../../../emulator/machine/block.js';
import { Device, PRIVATE_APERTURE_HIGH } from '../../../emulator/machine/device.js';
import { SHARED_APERTURE_HIGH, TransferField, WRITTEN } from '../../../emulator/machine/records.js';
import { transferCall } from '../../../emulator/machine/transfer-calls.js';
import { WaveContext } from '../../../emulator/machine/wave-context.js';
import { heapI32, heapU8 } from '../../../emulator/simd/heap.js';
import { CallList } from '../../../emulator/simd/routine-calls.js';
import { Random } from '../../../support/random.js';
import { launchOf } from './ptx-launch.js';

const SIZE = 1200;
const WORD = 2 ** 32;
/** The allocation lies across a multiple of 2^32. */
const BASE = 5 * WORD - 1024;
const [LOW, HIGH, DATA] = [0, 128, 256];
const LANES = [...Array(32).keys()];

function openBlock(cellsInHeap) {
  const launch = launchOf({ warps: 3 });
  const allocations = [{ base: BASE, bytes: Uint8Array.from({ length: SIZE }, (_, at) => 7 * at) }];
  const device = new Device({ ...launch, allocations }, 0x8badf00d);
  if (!cellsInHeap) device.arena.annexWords = () => undefined;
  const block = new Block(device, { waveSize: 32, sharedBytes: SIZE, privateBytes: SIZE });
  const contexts = [0, 1, 2].map((wave) => new WaveContext(block, wave));
  return { device, block, contexts, registers: device.arena.words(32 * 10) };
}

function randomPattern(random, bytes, unit) {
  const patterns = [
    () => 0,
    (lane) => lane * bytes,
    (lane) => (31 - lane) * bytes,
    (lane) => (lane % 16) * bytes,
    (lane) => (lane >> 2) * 2 * bytes,
    (lane) => (lane >> 4) * 3 * bytes,
    () => unit * random.integer(0, 100 / unit),
    () => unit * random.integer(0, (SIZE - bytes - 100) / unit),
  ];
  return LANES.map(random.pick(patterns));
}

function randomLanes(random) {
  return random.chance(0.7) ? -1 : random.pick([random.uint32() | 0, 1 << random.integer(0, 31)]);
}

/** Its call serves all its accesses, in one launch after another, and so remembers earlier ones. */
function randomInstruction(random, line) {
  const [rows, rowBytes] = [random.pick([1, 1, 2, 2, 3, 4, 4, 8]), random.pick([4, 4, 4, 2, 1])];
  const bytes = rows * rowBytes;
  const unit = random.chance(0.9) ? bytes & -bytes : 1;
  const [space, windows] = random.pick([
    ['global', [BASE]],
    ['shared', [0]],
    ['shared', [0]],
    ['private', [0]],
    ['generic', [BASE, SHARED_APERTURE_HIGH * WORD, PRIVATE_APERTURE_HIGH * WORD]],
  ]);
  const kind = random.pick(['read', 'read', 'write', 'atomic-write']);
  const alignment = random.pick([1, bytes & -bytes]);
  const operation = { space, kind, bytes, alignment, location: { file: 'k', line } };
  const address = { row: LOW, wide: windows[0] !== 0, offset: random.pick([0, 0, 48, -48]) };
  const dataRows = Array.from({ length: rows }, (_, row) => DATA + 128 * row);
  const signed = random.chance(0.5);
  const half = bytes <= 2 && rows === 1 ? random.pick([undefined, 'low', 'high']) : undefined;
  const list = new CallList([transferCall({ operation, address, rows: dataRows, signed, half })]);
  const usual = { pattern: randomPattern(random, bytes, unit), lanes: randomLanes(random) };
  return { operation, offset: address.offset, rows, signed, half, list, unit, windows, usual };
}

function randomAccess(random, instruction, wave) {
  const { operation, unit, windows, usual } = instruction;
  const pattern = random.chance(0.9) ? usual.pattern : randomPattern(random, operation.bytes, unit);
  const last = SIZE - operation.bytes - Math.max(...pattern);
  const odd = random.pick([last, last + unit, -unit, 1, 1008, WORD]);
  const start = random.chance(0.8) ? unit * random.integer(0, 100 / unit) : odd;
  const offsets = pattern.map((offset) => start + offset);
  if (random.chance(0.1)) {
    offsets[random.integer(0, 31)] += random.pick([WORD - 32, WORD, -128, SIZE, 1]);
  }
  const window = random.chance(0.8) ? windows[0] : random.pick(windows);
  return {
    ...instruction,
    addresses: offsets.map((offset) => (window ? window + offset : offset >>> 0)),
    lanes: random.chance(0.9) ? usual.lanes : randomLanes(random),
    wave,
    arrives: random.chance(0.1),
    data: Array.from({ length: 32 * instruction.rows }, () => random.uint32()),
  };
}

/** A few in a row by each wave, some of them at the very same addresses. */
function randomAccesses(random, instructions) {
  return Array.from({ length: 6 }).flatMap(() => {
    const [instruction, wave] = [random.pick(instructions), random.integer(0, 2)];
    const own = [0, 1, 2].map(() => randomAccess(random, instruction, wave));
    return [...own, random.pick(own)];
  });
}

/** Changes whenever the call can do nothing with what it remembers. */
function firstRunsOf({ list }) {
  const record = heapI32.subarray(list.kept[1].at / 4);
  return `${record[TransferField.firstRuns]} in ${record[TransferField.block]}`;
}

function runPlainly({ memory, block }, registers, access) {
  const { operation, addresses, rows, signed, half, lanes } = access;
  memory.addresses.set(addresses);
  const offsets = memory.resolve(operation, lanes);
  const rowBytes = operation.bytes / rows;
  for (let row = 0; row < rows; row++) {
    for (const lane of LANES.filter((each) => (lanes >> each) & 1)) {
      const register =
        registers.byteOffset + DATA + 128 * row + 4 * lane + (half === 'high' ? 2 : 0);
      const place = offsets[lane] + row * rowBytes;
      if (operation.kind !== 'read') {
        heapU8.copyWithin(place, register, register + rowBytes);
        continue;
      }
      const extension = signed && heapU8[place + rowBytes - 1] >= 128 ? 0xff : 0;
      heapU8.fill(extension, register, register + (half ? 2 : 4));
      heapU8.copyWithin(register, place, place + rowBytes);
    }
  }
  block.races.compareRivalStores();
}

function runAsCall({ memory }, registers, { list, lanes }) {
  memory.enter();
  return list.run(registers.byteOffset, 0, lanes) === 1;
}

/** With the next wave, while the third stays unordered. */
function passBarrier(contexts, wave) {
  const pair = [contexts[wave], contexts[(wave + 1) % 3]];
  for (const context of pair) context.waitFor(context.arrive(1, 2));
  for (const context of pair) context.tryToResume();
}

/** Returns the fault, if there is one. */
function perform({ contexts, registers }, access, tally) {
  const sums = access.addresses.map((address) => address - access.offset);
  registers.set(sums, LOW / 4);
  registers.set(
    sums.map((sum) => Math.floor(sum / WORD)),
    HIGH / 4,
  );
  registers.set(access.data, DATA / 4);
  if (access.arrives) passBarrier(contexts, access.wave);
  try {
    const before = firstRunsOf(access);
    const isTaken = tally && runAsCall(contexts[access.wave], registers, access);
    if (isTaken) tally[firstRunsOf(access) === before ? 'others' : 'firstRuns']++;
    else runPlainly(contexts[access.wave], registers, access);
  } catch (error) {
    if (!error.diagnostic) throw error;
    return error.diagnostic.message;
  }
}

function stateOf({ device, block }) {
  const regions = [device.allocations[0], block.shared];
  const arrays = regions.flatMap((region) => [region.bytes, region.accessFlags()]);
  return { memory: Buffer.concat(arrays).toString('hex'), findings: block.findings.list() };
}

it('does what resolving, recording cell by cell and moving lane by lane does', () => {
  const random = new Random(1);
  const tally = { firstRuns: 0, others: 0 };
  const seen = new Set();
  const instructions = [];
  for (let round = 0; round < 150; round++) {
    instructions.push(randomInstruction(random, round), randomInstruction(random, -round));
    const inUse = [...instructions.slice(-3), random.pick(instructions)];
    const [fast, plain] = [true, false].map(openBlock);
    for (let position = 0; position < 2; position++) {
      const accesses = randomAccesses(random, inUse);
      const [actual, expected] = [fast, plain].map((side) => {
        side.block.start([position, 0, 0]);
        side.contexts.forEach((context) => context.start());
        return accesses.map((access) => {
          const fault = perform(side, access, side === fast ? tally : undefined);
          return fault ?? Buffer.from(side.registers.slice().buffer).toString('hex');
        });
      });
      expect(actual).toEqual(expected);
      expect(stateOf(fast)).toEqual(stateOf(plain));
      for (const { code } of plain.block.findings.list()) seen.add(code);
    }
    for (const { device } of [fast, plain]) device.arena.release();
  }
  expect(tally.firstRuns).toBeGreaterThan(1000);
  expect(tally.others).toBeGreaterThan(2500);
  expect(seen.size).toBe(3);
});

/** Starts a block. `storeOf` makes an instruction, which takes a wave and each lane's address. */
function storesOf(space) {
  const side = openBlock(true);
  side.block.start([0, 0, 0]);
  side.contexts.forEach((context) => context.start());
  const storeOf = (bytes) => {
    const operation = { space, kind: 'write', bytes, alignment: 1, location: { file: 'k' } };
    const [address, rows] = [{ row: LOW, wide: true, offset: 0 }, Array(bytes).fill(DATA)];
    const list = new CallList([transferCall({ operation, address, rows })]);
    return (wave, addressOf) => {
      const data = LANES.map(() => wave);
      const access = { operation, list, offset: 0, rows: bytes, lanes: -1, wave, data };
      return perform(
        side,
        { ...access, addresses: LANES.map(addressOf) },
        { firstRuns: 0, others: 0 },
      );
    };
  };
  onTestFinished(() => side.device.arena.release());
  return { ...side, storeOf };
}

it('notices that the shape which it remembers has made way for others', () => {
  const { block, storeOf } = storesOf('shared');
  block.shared.splitCellsAt(1);
  const widest = storeOf(250);
  widest(0, () => 0);
  for (let bytes = 40; bytes < 200; bytes++) storeOf(bytes)(0, () => 0);
  widest(0, () => 500);
  expect(block.shared.accessFlags().lastIndexOf(WRITTEN)).toBe(749);
});

it('faults where only the low words of the addresses have the shape', () => {
  const store = storesOf('global').storeOf(4);
  for (let run = 0; run < 3; run++) expect(store(0, (lane) => BASE + 4 * lane)).toBeUndefined();
  const fault = store(0, (lane) => 4 * WORD + ((4 * lane - 16) >>> 0));
  expect(fault).toContain('lane 4 writes 4 bytes');
});

it('tells the accesses of a loop that come after a barrier from those before it', () => {
  const { block, contexts, storeOf } = storesOf('shared');
  const [first, second] = [storeOf(4), storeOf(4)];
  for (const address of [0, 4, 8]) first(0, () => address);
  passBarrier(contexts, 0);
  first(0, () => 12);
  second(1, () => 8);
  expect(block.findings.list()).toEqual([]);
  second(1, () => 12);
  expect(block.findings.list()).toMatchObject([{ code: 'race-write-write' }]);
});

it('stores the high halves of a register, also once it remembers its shape', () => {
  const side = openBlock(true);
  onTestFinished(() => side.device.arena.release());
  side.block.start([0, 0, 0]);
  side.contexts[0].start();
  const operation = { space: 'shared', kind: 'write', bytes: 2, alignment: 2, location: {} };
  const address = { row: LOW, offset: 0 };
  const list = new CallList([transferCall({ operation, address, rows: [DATA], half: 'high' })]);
  const data = LANES.map((lane) => (lane << 16) | 0xffff);
  const access = { operation, list, offset: 0, rows: 1, half: 'high', lanes: -1, wave: 0, data };
  for (const start of [0, 64, 128]) {
    perform(side, { ...access, addresses: LANES.map((lane) => start + 2 * lane) }, {});
  }
  const { buffer, byteOffset } = side.block.shared.bytes;
  expect([...new Uint16Array(buffer, byteOffset, 96)]).toEqual([...LANES, ...LANES, ...LANES]);
});
