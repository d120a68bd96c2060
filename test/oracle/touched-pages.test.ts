import { expect, it } from 'vitest';
import { unchanging, wholeBytes, withWholeBuffers } from '../../emulator/machine/contents.js';
import { Machine } from '../../emulator/machine/machine.js';
import { PAGE_BYTES, READ, WRITTEN } from '../../emulator/machine/region.js';
import { f16 } from '../../emulator/numerics/formats.js';
import { tallyIfEqual } from '../../oracle/compare/equal-pages.js';
import { withReferenceNans } from '../../oracle/compare/nans.js';
import { compareValues, haveSameBytes } from '../../oracle/compare/tally.js';
import { launchOf as derivedLaunchOf, unchanged } from '../../oracle/derive/derivation.js';
import { applyValueEdit } from '../../oracle/derive/values.js';
import { RangeMerger } from '../../oracle/run/merge.js';
import { openProgram, ptxSpec } from '../../oracle/run/program-spec.js';
import { runBlocks } from '../../oracle/run/run-blocks.js';
import { RequestReceiver, RequestSender } from '../../oracle/run/sent-request.js';
import { touchedAmong, wholeValues } from '../../oracle/run/touched-pages.js';
import { layOutTaps } from '../../splicer/taps/tap-table.js';
import { Random } from '../../support/random.js';
import { kernelText, launchOf } from '../emulator/machine/ptx-launch.js';

const SOURCE_BYTES = 300_001;
const BLOCK_STRIDE = 3000;

/** All blocks read the first word. Each changes words of its own, and then one byte of each. */
const program = ptxSpec({
  file: 'k.ptx',
  entry: 'k',
  profile: { name: 'exact' },
  text: kernelText(`
ld.global.u32 %r0, [%memory];
mad.wide.u32 %address, %block, ${BLOCK_STRIDE}, %memory;
mad.wide.u32 %address, %thread, 40, %address;
ld.global.u32 %r1, [%address+8]; add.u32 %r1, %r1, %r0;
st.global.u32 [%address+12], %r1;
st.global.u8 [%address+17], %r1;`),
});

const randomBytes = (random: Random, length: number) =>
  new Uint8Array(length).map(() => random.int32());

function requestOf(allocation, blocks: number[]) {
  const plain = launchOf({ blocks: 1000 });
  return {
    sides: [{ name: 'reference', program, tapped: false }] as const,
    launch: { ...plain, allocations: [{ ...plain.allocations[0], ...allocation }] },
    blocks,
    taps: layOutTaps([], [], () => 0),
    keepStages: false,
    instructionBudget: undefined,
  };
}

/** @param arrivals The numbers of the ranges, in the order in which their results come. */
function merged(results, arrivals: number[]) {
  const merger = new RangeMerger(results.length);
  for (const number of arrivals) merger.add([{ number, result: results[number] }]);
  return merger;
}

function onWholeBuffer({ launch, blocks }) {
  const [whole] = withWholeBuffers(launch).allocations;
  const copy = { ...launch, allocations: [{ ...whole, bytes: whole.bytes.slice() }] };
  const machine = new Machine(openProgram(program).program, copy);
  for (const block of blocks) machine.runBlock(block);
  const [region] = machine.device.allocations;
  const values = { bytes: region.bytes.slice(), flags: region.accessFlags() };
  machine.release();
  return values;
}

it('gives launches that share a buffer what each would get from a whole copy of its own', () => {
  const random = new Random(1);
  const bytes = unchanging(randomBytes(random, SOURCE_BYTES));
  const runs = Array.from({ length: 40 }, () => {
    const size = SOURCE_BYTES + random.pick([0, 0, 5000, 400_000, 900_000]);
    const patches = Array.from({ length: random.integer(0, 3) }, () => ({
      start: random.integer(0, size - 9000),
      bytes: randomBytes(random, 9000),
    }));
    const first = random.integer(0, Math.floor(size / BLOCK_STRIDE) - 10);
    const request = requestOf({ bytes, changes: { size, patches } }, [first, first + 1, first + 8]);
    const ranges = [0, 1, 2].map((at) => ({ first: at, end: at + 1 }));
    const apart = ranges.map((range) => runBlocks(request, range, () => undefined));
    const [memory] = merged(apart, [2, 0, 1]).result()!.sides[0].memory;

    const machine = new Machine(openProgram(program).program, requestOf({ bytes }, []).launch);
    expect(haveSameBytes(machine.device.allocations[0].bytes, bytes)).toBe(true);
    machine.release();
    return { request, memory };
  });

  // These come last, since a launch with other buffers drops the shared one from the heap.
  for (const { request, memory } of runs) {
    const expected = onWholeBuffer(request);
    const actual = wholeValues(memory, request.launch.allocations[0]);
    expect(haveSameBytes(actual.bytes, expected.bytes)).toBe(true);
    expect(haveSameBytes(actual.flags, expected.flags)).toBe(true);
    expect(memory.pages.length).toBeLessThan(8);
  }
});

it('merges ranges only once all have come, unless one stops or reads what an earlier one wrote', () => {
  const apart = (blocks: number[], size = SOURCE_BYTES) => {
    const request = requestOf({ bytes: new Uint8Array(size) }, blocks);
    return blocks.map((_, at) => runBlocks(request, { first: at, end: at + 1 }, () => undefined));
  };
  expect(() => merged(apart([0, 1, 2]), [2, 0]).result()).toThrow(
    'range 1 of the blocks is missing',
  );

  const stopped = merged(apart([0, 9, 1, 2], 3 * BLOCK_STRIDE), [3, 1, 0]).result();
  expect(stopped?.stop?.strayAccess?.block).toBe(9);

  const [reader] = apart([0]);
  const written = touchedAmong('', { bytes: new Uint8Array(4), flags: Uint8Array.of(WRITTEN) });
  const writer = { ...reader, sides: [{ ...reader.sides[0], memory: [written] }] };
  const dependent = merged([writer, reader, reader], [1, 0]);
  expect(dependent.isOrderNeeded).toBe(true);
  expect(dependent.result()).toBeUndefined();
});

it('leaves a fault that follows a lack of room for taps to one thread', () => {
  const request = requestOf({ bytes: new Uint8Array(3 * BLOCK_STRIDE) }, [0, 9]);
  const [sound, faulty] = [0, 1].map((at) =>
    runBlocks(request, { first: at, end: at + 1 }, () => undefined),
  );
  const cramped = { ...sound, shortfalls: new Map([['sum', 3]]) };
  expect(merged([sound, faulty], [0, 1]).isOrderNeeded).toBe(false);
  expect(merged([cramped, faulty], [0, 1]).isOrderNeeded).toBe(true);
});

it('grows a buffer by repeating it, but never with a period that is a power of two', () => {
  const grown = (length: number) => {
    const bytes = new Uint8Array(length).map((_, index) => index);
    return wholeBytes({ bytes, changes: { size: 200, patches: [] } });
  };
  expect(grown(60)).toEqual(new Uint8Array(200).map((_, at) => at % 60));
  expect(grown(64)).toEqual(new Uint8Array(200).map((_, at) => (at < 64 ? at : at % 48)));
});

it('edits values in patches as it would in the whole buffer', () => {
  const random = new Random(2);
  const given = requestOf({ bytes: randomBytes(random, 5001) }, []).launch;
  const size = 9003;
  const spansFrom = (starts: number[]) =>
    starts.map((start) => ({ allocation: 0, start, end: Math.min(start + 301, size) }));
  const values = {
    style: { kind: 'all-exponents' },
    seed: 3,
    data: [
      { type: 'f32', spans: spansFrom([255, 4900, 8800]) },
      { type: 8, spans: spansFrom([300, 2047]) },
    ],
  } as const;
  const derivation = { ...unchanged(0, given, [0]), sizes: [size] };
  const expected = wholeBytes(derivedLaunchOf(given, derivation).allocations[0]);
  applyValueEdit(values, () => ({ start: 0, bytes: expected }));
  const [edited] = derivedLaunchOf(given, { ...derivation, values }).allocations;
  expect(edited.changes!.patches).toHaveLength(4);
  expect(wholeBytes(edited)).toEqual(expected);
});

it('finds written pages equal only where the whole buffers are', () => {
  const random = new Random(3);
  const size = 3 * PAGE_BYTES + 100;
  const outcomes = new Set();
  for (let round = 0; round < 400; round++) {
    const bytes = new Uint8Array(new Uint16Array(size / 2).fill(f16.canonicalNan).buffer);
    const flags = new Uint8Array(size).fill(READ);
    const start = random.integer(0, size - 1);
    flags.fill(WRITTEN, start, start + 5000);
    const native = { bytes: bytes.slice(), flags: flags.slice() };
    const at = random.integer(0, size - 1);
    if (random.chance(0.3)) native.flags[at] ^= WRITTEN;
    else native.bytes[at] ^= random.pick([1, 0x40]);
    const from = 2 * random.integer(0, size / 2);
    const areas = [{ type: 'f16', ranges: [[from, from + 6000]] }] as const;

    const reference = { bytes, flags };
    const whole = compareValues(reference, withReferenceNans(reference, native, areas), 1);
    const paged = tallyIfEqual(touchedAmong('', reference), touchedAmong('', native), areas);
    expect(paged).toEqual(whole.first ? undefined : whole.tally);
    outcomes.add(paged === undefined);
  }
  expect(outcomes.size).toBe(2);
});

it('sends a thread an unchanging buffer once, and any other each time', () => {
  const [sender, receiver] = [new RequestSender(), new RequestReceiver()];
  const pass = (bytes: Uint8Array) => {
    const sent = structuredClone(sender.send(requestOf({ bytes }, [0])));
    const [received] = receiver.receive(sent).launch.allocations;
    expect(received.bytes).toEqual(bytes);
    return sent.launch.allocations[0].bytes.value !== undefined;
  };
  const [first, second] = [1, 2].map((byte) => unchanging(Uint8Array.of(byte)));
  const plain = Uint8Array.of(3);
  const order = [first, first, second, first, plain, plain];
  expect(order.map(pass)).toEqual([true, false, true, true, true, true]);
});
