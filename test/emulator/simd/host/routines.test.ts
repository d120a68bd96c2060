import fs from 'node:fs';
import { expect, it } from 'vitest';
import { f16, f32 } from '../../../../emulator/numerics/formats.js';
import { STORE_LOG_ENTRIES } from '../../../../emulator/simd/call-codes.js';
import { Arena } from '../../../../emulator/simd/heap.js';
import { HostField, HostWork } from '../../../../emulator/simd/host-codes.js';
import { arrangeHalvesCall, routineCall } from '../../../../emulator/simd/routine-calls.js';
import { hostRequest, hostWorker, simd } from '../../../../emulator/simd/routines.js';
import { packagePath } from '../../../../support/package-root.js';
import { Random } from '../../../../support/random.js';
import { describeOnHost } from './libraries.js';

const ROUNDS = 600 * Number(process.env.SPLICE_TEST_ROUNDS ?? 1);
const WITH_RECORDS = ['transfer', 'loadWord', 'loadTwoWords', 'wmma', 'mma', 'mergeResult'];
const NAMES = fs
  .readFileSync(packagePath('emulator', 'simd', 'host', 'routines.h'), 'utf8')
  .split('VERSIONS[]')[1]
  .match(/(?<=\b(OWN|AS)\()\w+/g)
  .filter((name) => !WITH_RECORDS.includes(name));

/** Four operands, each with room for a 64-bit value. */
const OPERAND_WORDS = 64;
const registers = new Arena().words(4 * OPERAND_WORDS + 32);
const callWords = new Arena().words(5);

const EDGES = [0, 1, 31, 32, -1, 2 ** 31, 2 ** 31 - 1, 0x00800000, 0x007fffff, 0x3f7fffff];
const SPECIALS = [0x7f800000, 0xff800000, 0x7fc00000, 0x7f800001, 0x7c00fc00, 0x7c01, 0x7e000000];
const HALF_EDGES = [0, 1, 0x8000, 0x8001, 0x03ff, 0x0400, 0x3c00, 0x3c01, 0x1000, 0x7bff, 0x5f40];
const pairOf = (half) => half() | (half() << 16);

/** Each makes the word of a lane. */
const WORDS = [
  (random) => random.uint32(),
  (random) => random.uint32() & 0xbfffbfff,
  (random) => random.uint32() & 0xbfffbebe,
  (random) => random.uint32() & 0x83ff83ff,
  (random) => random.uint32() & 0x0f0f0f0f,
  (random) => random.pick(EDGES),
  (random) => pairOf(() => random.pick(HALF_EDGES)),
  (random) => pairOf(() => f16.encode(random.integer(-4000, 4000) / 8)),
  (random) => f32.encode(random.integer(-3700, 3700) / 8),
  // Products and sums of these are ties between two f16s, or lie just beside one.
  (random) => f32.encode(random.pick([1, 1 + 2 ** -11, 1 + 2 ** -23, 2 ** -25, -3 * 2 ** -25])),
  (random) => f32.encode(random.pick([0, 2 ** -40, -(2 ** -40), 2 ** -70])),
  (random) => pairOf(() => random.pick([0x3c01, 0x3e00, 0x8001, 1])),
  // Quiet NaNs with payloads, as f32 and as f16, among values that make new ones.
  (random) => random.pick([random.uint32() | 0x7fc07e00, 0x3f803c00, 0x3f803c00]),
  (random) => random.pick([random.uint32() | 0x7fc07e00, 0x7f807c00, 0]),
  // A product of these may be the least normal.
  (random) => random.pick([0x00800000, 0x3f800000, 0x3f7fffff]),
  (random) => f32.encode(random.pick([464, -464, 448, 2 ** -10, 3 * 2 ** -10])),
];
const UNIFORM = [0, 1, 5, 31, 32, 0x00030003, 0x000f000f, 0x00100010, 0x3f800000, 0x43e88000];

function fillOperand(random, words, make) {
  if (random.chance(0.35)) words.fill(random.chance(0.7) ? random.pick(UNIFORM) : make(random));
  else words.forEach((_, at) => (words[at] = make(random)));
  if (random.chance(0.1)) words[random.integer(0, 31)] = random.pick(SPECIALS);
}

/** Operands that random ones would hardly be, or that must be valid. Each gives the call's. */
function specialOperands(random, name, operands) {
  const wordsOf = (index) => registers.subarray(index * OPERAND_WORDS, (index + 1) * OPERAND_WORDS);
  if (name.startsWith('relate')) return operands.with(3, -random.integer(1, 15));
  // No call has a mask in its destination, or a 64-bit value that starts at a high half.
  if (name === 'addWithCarry32') return operands.with(0, 0);
  if (/Wide|U64/.test(name)) return operands.with(1, 4 * OPERAND_WORDS);
  if (name === 'operandHalvesAgree') {
    if (random.chance(0.7)) for (const at of [0, 32]) wordsOf(0).copyWithin(at + 16, at, at + 16);
    if (random.chance(0.3)) wordsOf(0)[random.integer(0, 63)]++;
    return [0, -2, -random.pick([32, 64]), 0];
  }
  if (name === 'gatherLanes') {
    wordsOf(2).forEach((_, at, words) => (words[at] = 4 * random.integer(0, 63)));
    return [0, 1, 2, 3].map((index) => 4 * OPERAND_WORDS * index);
  }
  if (/^permute\w+Rows$/.test(name) && random.chance(0.5)) {
    [wordsOf(2)[0], wordsOf(3)[0]] = [0x76543210, random.pick([0xfedcba98, 0xfedcba89])];
  }
  if (name === 'logStore') {
    wordsOf(0).set([random.integer(0, 2), random.pick([0, 1, 7, STORE_LOG_ENTRIES])]);
    [wordsOf(1)[0], wordsOf(3)[0]] = [10 * random.integer(0, 30), random.pick([-60, -1, 0, 60])];
    wordsOf(2).set([-150, random.pick([5, 5, 6])]);
    return [0, 1, 2, 3].map((index) => 4 * OPERAND_WORDS * index);
  }
  if (name === 'isMovedByWords' && random.chance(0.7)) {
    const distance = random.integer(-8, 8);
    wordsOf(1).set(wordsOf(0).map((word) => word + distance));
  }
  return operands;
}

function randomOperands(random, name) {
  const places = [0, 1, 2, 3].map((index) => 4 * OPERAND_WORDS * index);
  const shared = random.chance(0.4) ? random.pick(WORDS) : undefined;
  for (const place of places) {
    fillOperand(
      random,
      registers.subarray(place / 4, place / 4 + OPERAND_WORDS),
      shared ?? random.pick(WORDS),
    );
  }
  const d = random.chance(0.3) ? random.pick(places) : places[0];
  // A source may be a heap offset, or start at a register's high halves.
  const a = random.pick([places[1], places[1], places[1] + 2, -(registers.byteOffset + places[1])]);
  return specialOperands(random, name, [d, a, places[2], places[3]]);
}

function runOnHost() {
  hostRequest[HostField.work] = HostWork.calls;
  hostRequest[HostField.calls] = callWords.byteOffset;
  hostRequest[HostField.first] = 0;
  hostRequest[HostField.end] = 1;
  hostRequest[HostField.base] = registers.byteOffset;
  hostWorker();
  return hostRequest[HostField.first] === 1;
}

/** Returns whether the host took the call. */
function expectSameAsWasm({ head, d, a, b, c }) {
  callWords.set([head, d, a, b, c]);
  const before = registers.slice();
  const isTaken = runOnHost();
  const actual = registers.slice();
  registers.set(before);
  if (isTaken) expect(simd.runCalls(callWords.byteOffset, 0, 1, registers.byteOffset, -1)).toBe(1);
  if (actual.some((word, at) => word !== registers[at])) expect(actual).toEqual(registers);
  return isTaken;
}

describeOnHost(() => {
  it.each(NAMES)("%s gives WebAssembly's result, or declines and changes nothing", (name) => {
    const random = new Random(1);
    let taken = 0;
    for (let round = 0; round < ROUNDS; round++) {
      if (expectSameAsWasm(routineCall(simd[name], ...randomOperands(random, name)))) taken++;
    }
    expect(taken).toBeGreaterThan(ROUNDS / 50);
  });

  it('arranges halves as WebAssembly does', () => {
    const random = new Random(2);
    for (let round = 0; round < ROUNDS; round++) {
      const [d, a] = randomOperands(random, 'arrangeHalves');
      const shifts = [random.pick([0, 8, 16]), random.pick([0, 8, 16])];
      const call = arrangeHalvesCall(d, a, ...shifts, random.uint32(), random.uint32());
      expect(expectSameAsWasm(call)).toBe(true);
    }
  });

  it('declines a routine of which it has no version', () => {
    expect(expectSameAsWasm(routineCall(simd.approximateEx2, 0, 128))).toBe(false);
  });
});
