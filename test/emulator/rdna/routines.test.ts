/** Each SIMD routine in the opcode tables against the lane function that defines the opcode. */
import { afterAll, expect, it } from 'vitest';
import { f32 } from '../../../emulator/numerics/formats.js';
import { Arena, heapI32 } from '../../../emulator/simd/heap.js';
import { CallList, constantRow, routineCall } from '../../../emulator/simd/routine-calls.js';
import { BIT, type Kind } from '../../../emulator/rdna/alu/kinds.js';
import { laneLoop } from '../../../emulator/rdna/alu/lane-loops.js';
import type { LaneFunction, Operation } from '../../../emulator/rdna/alu/operation.js';
import { FloatMode } from '../../../emulator/rdna/float-mode.js';
import { VECTOR_COMPARISONS } from '../../../emulator/rdna/opcodes/comparisons.js';
import { CONVERSIONS } from '../../../emulator/rdna/opcodes/conversions.js';
import { FMA_TO_HALF } from '../../../emulator/rdna/opcodes/mixed-precision.js';
import { VECTOR_FLOAT } from '../../../emulator/rdna/opcodes/vector-float.js';
import { VECTOR_INTEGER } from '../../../emulator/rdna/opcodes/vector-integer.js';
import { scalar, valueBits } from '../../../scripts/random-programs/types.js';
import { Random } from '../../../support/random.js';

const ROW = 128;
const ROUNDS = 60;
const MODE = new FloatMode(0x3f0, 'gfx11');
const arena = new Arena();
const [a, b, c, fast, plain, mask] = Array.from({ length: 6 }, () => arena.allocate(2 * ROW));
afterAll(() => arena.release());

function randomWord(random: Random, { format, packed, bits }: Kind) {
  const type = scalar(`${format ? 'f' : 'u'}${packed ? 16 : Math.min(Math.max(bits, 16), 32)}`);
  const [low, high] = [0, 1].map(() => Number(valueBits(random, type)));
  return type.bits === 16 ? low | (high << 16) : low;
}

/** Up to both ends of the range in which the division routines work. */
function moderateFloat(random: Random, signs: number[]) {
  const exponent = random.pick([-40, 39, random.integer(-40, 39)]);
  return f32.encode(random.pick(signs) * random.uniform(1, 2) * 2 ** exponent);
}

/** Some routines take only a uniform small count or small values, so those come up often. */
function fill(random: Random, offset: number, kind: Kind, moderate: boolean) {
  const uniform = random.pick([
    undefined,
    undefined,
    randomWord(random, kind),
    0x10001 * random.integer(0, 15),
    random.integer(0, 31),
  ]);
  const signs = random.pick([[1], [-1, 1]]);
  const draw =
    moderate && kind.format === f32
      ? () => moderateFloat(random, signs)
      : () => uniform ?? randomWord(random, kind);
  for (let word = 0; word < 64; word++) heapI32[offset / 4 + word] = draw();
}

function words(offset: number, count: number, bits: number) {
  return [...heapI32.subarray(offset / 4, offset / 4 + count)].map((word) =>
    bits === 16 ? word & 0xffff : word,
  );
}

function check(operation: Operation, part: 'simd' | 'flagSimd') {
  const { sources, result, flag, simdSwapsSources, relation } = operation;
  const kind = part === 'simd' ? result!.kind : undefined;
  const loop = laneLoop(kind ? result!.lane : (flag as LaneFunction<boolean>), sources, kind);
  const [first, second] = simdSwapsSources ? [b, a] : [a, b];
  const third = relation === undefined ? (sources[2] === BIT ? mask : c) : constantRow(relation);
  const calls = new CallList([routineCall(operation[part]!, fast, first, second, third)]);
  const random = new Random(1);
  let accepted = 0;
  for (let round = 0; round < ROUNDS; round++) {
    sources.forEach((source, index) => fill(random, [a, b, c][index], source, round % 3 === 0));
    if (round % 4 === 0 && !kind)
      heapI32.set(
        words(a, 16, 32).map((word) => (round % 8 ? word : ~word)),
        b / 4,
      );
    heapI32[mask / 4] = sources[3] === BIT ? 0 : random.uint32();
    if (calls.run(0, 0) === 0) continue;
    accepted++;
    const flags = loop(plain, a, b, c, heapI32[mask / 4], -1, ROW, MODE);
    const count = kind ? Math.max(kind.bits, 32) : 1;
    expect(words(fast, count, kind?.bits ?? 32)).toEqual(
      kind ? words(plain, count, kind.bits) : [flags],
    );
  }
  expect(accepted).toBeGreaterThan(3);
}

const operations = Object.entries({
  ...VECTOR_INTEGER,
  ...VECTOR_FLOAT,
  ...CONVERSIONS,
  ...VECTOR_COMPARISONS,
  v_fma_mixlo_f16: FMA_TO_HALF,
});

it.each(operations.filter(([, { simd }]) => simd))('the routine of %s', (_, operation) =>
  check(operation, 'simd'),
);

it.each(operations.filter(([, { flagSimd }]) => flagSimd))(
  'the mask routine of %s',
  (_, operation) => check(operation, 'flagSimd'),
);
