import { describe, expect, it } from 'vitest';
import { amdApproximateF32 } from '../../../emulator/numerics/approximate.js';
import { add, convert, fma, mul, sub } from '../../../emulator/numerics/arithmetic.js';
import { e4m3, f16, f32, type NarrowFormat } from '../../../emulator/numerics/formats.js';
import type { Element } from '../../../emulator/numerics/matrix/elements.js';
import { max, min } from '../../../emulator/numerics/min-max.js';
import { FloatMode } from '../../../emulator/rdna/float-mode.js';
import { FMA_TO_HALF } from '../../../emulator/rdna/opcodes/mixed-precision.js';
import { CPU_FUSES, simd, type WarpRoutineName } from '../../../emulator/simd/routines.js';
import { fillOperand, FLAVOURS } from '../../../scripts/record-matrix-operands.js';
import { Random } from '../../../support/random.js';
import { firstDifference, Registers } from '../numerics/registers.js';

type Scalar = (a: number, b: number, c: number) => number;

const [a, b, c] = [1, 1, 1].map((count) => new Registers(count));

/** Runs the routine in place. Returns whether it accepted. */
function check(name: WarpRoutineName, scalar: Scalar) {
  const before = a.words.slice();
  const expected = before.map((word, lane) => scalar(word, b.words[lane], c.words[lane]));
  const accepted = simd[name](a.offset, a.offset, b.offset, c.offset) === 1;
  const difference = firstDifference(a.words, accepted ? expected : before);
  if (difference) expect.fail(`${name}: ${difference}`);
  return accepted;
}

function checkFlavours(name: WarpRoutineName, element: Element, scalar: Scalar) {
  const random = new Random(3);
  for (const flavour of FLAVOURS) {
    for (let round = 0; round < 40; round++) {
      for (const { words } of [a, b, c]) {
        fillOperand(words, random, element, flavour, random.chance(0.5));
      }
      const accepted = check(name, scalar);
      if (flavour !== 'special') expect(accepted, flavour).toBe(true);
    }
  }
}

const SPECIAL_HALVES = [0, 1, 0x3c01, 0x7bff, 0x7c00, 0x7e00, 0x7f55];
const SIGNALLING_HALVES = [0x7c01, 0x7daa];

function fillHalves({ words }: Registers, random: Random, magnitudes: number[]) {
  const half = () => random.pick(magnitudes) | random.pick([0, 0x8000]);
  words.set(words.map(() => half() | (half() << 16)));
}

function floatOperations(format: NarrowFormat) {
  return Object.entries<Scalar>({
    add: (x, y) => add(format, x, y, 'nearest-even', 'amd'),
    sub: (x, y) => sub(format, x, y, 'nearest-even', 'amd'),
    mul: (x, y) => mul(format, x, y, 'nearest-even', 'amd'),
    fma: (x, y, z) => fma(format, x, y, z, 'nearest-even', 'amd'),
    min: (x, y) => min(format, x, y, 'amd'),
    max: (x, y) => max(format, x, y, 'amd'),
  });
}

describe('float routines equal the scalar definitions', () => {
  it.each(floatOperations(f16))('%s on f16', (name, scalar) => {
    checkFlavours(`${name}F16` as WarpRoutineName, 'f16', scalar);
    checkFlavours(
      `${name}F16x2` as WarpRoutineName,
      'f16',
      (x, y, z) => scalar(x, y, z) | (scalar(x >>> 16, y >>> 16, z >>> 16) << 16),
    );
  });

  it.each(floatOperations(f16))("%s on pairs of f16 with AMD's NaNs", (name, scalar) => {
    const routine = `${name}F16x2Amd` as WarpRoutineName;
    checkFlavours(routine, 'f16', onHalves(scalar));
    const random = new Random(7);
    for (let round = 0; round < 100; round++) {
      const halves = [...SPECIAL_HALVES, ...(round % 2 ? SIGNALLING_HALVES : [])];
      for (const register of [a, b, c]) fillHalves(register, random, halves);
      const modeMatters = round % 2 === 1;
      expect(check(routine, onHalves(scalar))).toBe(!modeMatters);
    }
  });

  it.runIf(CPU_FUSES)("mixed-precision fma with AMD's NaNs", () => {
    const fused: Scalar = (x, y, z) => fma(f32, x, y, z, 'nearest-even', 'amd');
    const widen = (bits: number) => convert(f16, f32, bits & 0xffff, 'nearest-even', 'amd');
    const mode = new FloatMode(0xf0, 'gfx12');
    const toHalf: Scalar = (x, y, z) => FMA_TO_HALF.result!.lane(x, y, z, mode) as number;
    const scalars: Record<string, Scalar> = {
      fmaFromHalves: (x, y, z) => fused(widen(x), y, z),
      fmaToLowHalves: (x, y, z) => (x & 0xffff0000) | toHalf(x, y, z),
      fmaToHighHalves: (x, y, z) => (x & 0xffff) | (toHalf(x, y, z) << 16),
    };
    // Ties between two f16s, normal and subnormal, and what breaks them.
    const ties = [0x3f801000, 0x33c00000, 0x477ff000, 0x3f800000, 0x20000000];
    const specials = [0, 0x3f801234, 0x7f7fffff, 0x7f800000, 0x7fd23456];
    const random = new Random(8);
    for (const [name, scalar] of Object.entries(scalars)) {
      for (let round = 0; round < 120; round++) {
        const singles = [ties, specials, [...specials, 0x7f800001, 0x7fa5a5a5]][round % 3];
        const single = () => random.pick(singles) + random.pick([0, 2 ** 31]);
        for (const { words } of [a, b, c]) words.set(words.map(single));
        if (name === 'fmaFromHalves') fillHalves(a, random, SPECIAL_HALVES);
        const modeMatters = name === 'fmaFromHalves' && round % 3 === 2;
        expect(check(name as WarpRoutineName, scalar)).toBe(!modeMatters);
      }
    }

    // Scaling by a power of two takes a shortcut, which one other lane must end.
    const tie = f32.encode(1 + 2 ** -11);
    const otherLanes = [
      [tie, 0x3f800000, 0],
      [tie, 0x3f800000, 1],
      [0x3f800fff, 0x3f800001, 0],
    ];
    for (const [lane, sources] of otherLanes.entries()) {
      a.words.set(a.words.map(() => random.pick([...ties, ...specials])));
      b.words.set(b.words.map(() => random.pick([0, 0x00800000, 0x3f800000, 0x47800000])));
      c.words.fill(1 << 31);
      sources.forEach((word, index) => ([a, b, c][index].words[15 * lane] = word));
      expect(check('fmaToLowHalves', scalars.fmaToLowHalves)).toBe(true);
    }
  });

  it.each(floatOperations(f32))('%s on f32', (name, scalar) => {
    checkFlavours(`${name}F32` as WarpRoutineName, 'f32', scalar);
    checkFlavours(`${name}F32Flushing` as WarpRoutineName, 'f32', (x, y, z) =>
      f32.flush(scalar(f32.flush(x), f32.flush(y), f32.flush(z))),
    );
  });

  it('fma on f32, where the CPU has none', () => {
    expect(simd.useFusing(0)).toBe(0);
    checkFlavours('fmaF32', 'f32', (x, y, z) => fma(f32, x, y, z, 'nearest-even', 'amd'));
    simd.useFusing(1);
  });

  it.each([
    ['fmaF16', 0x3c01, 0x4200, 0x8001, 0x4201],
    ['fmaF32', 0x3f800001, 0x40400000, 0x80000001, 0x40400001],
  ] as const)('%s lets a tiny addend break a tie', (name, x, y, z, result) => {
    [x, y, z].forEach((word, index) => [a, b, c][index].words.fill(word));
    expect(check(name, () => result)).toBe(true);
  });
});

describe('conversion routines equal the scalar definitions', () => {
  const widen = (bits: number) => convert(f16, f32, bits, 'nearest-even', 'amd');
  const narrow = (bits: number) => convert(f32, f16, bits, 'nearest-even', 'amd');
  const toE4m3 = (bits: number) => e4m3.encodeFinite(f32.decode(bits));
  const fromE4m3 = (bits: number) => f16.encode(e4m3.decode(bits));

  it.each<[WarpRoutineName, Scalar]>([
    ['f16ToF32', widen],
    ['f16HighToF32', (x) => widen(x >>> 16)],
    ['f16x2ToE4m3x2', (x) => toE4m3(widen(x)) | (toE4m3(widen(x >>> 16)) << 8)],
    ['e4m3x2ToF16x2', (x) => fromE4m3(x) | (fromE4m3(x >>> 8) << 16)],
  ])('%s on every input', (name, scalar) => {
    let accepted = 0;
    for (let first = 0; first < 65536; first += 32) {
      a.words.forEach((_, lane) => (a.words[lane] = (first + lane) * 0x10001 + 0x80000000));
      if (check(name, scalar)) accepted++;
    }
    expect(accepted).toBeGreaterThan(1500);
  });

  it.each<[WarpRoutineName, Scalar]>([
    ['f32ToF16', narrow],
    ['f32PairToF16x2', (x, y) => narrow(x) | (narrow(y) << 16)],
    ['f32PairToE4m3x2', (x, y) => toE4m3(x) | (toE4m3(y) << 8)],
  ])('%s, ties included', (name, scalar) => {
    checkFlavours(name, 'f32', scalar);
    for (let first = 0x32000000; first < 0x48000000; first += 32 << 12) {
      a.words.forEach((_, lane) => (a.words[lane] = first + (lane << 12)));
      b.words.set(a.words.map((word) => word + 0x80000001));
      expect(check(name, scalar)).toBe(true);
    }
  });
});

function packBytes(byteAt: (index: number) => number) {
  return [0, 1, 2, 3].reduce((word, index) => word | ((byteAt(index) & 0xff) << (8 * index)), 0);
}

function signedByte(low: number, high: number, index: number) {
  return ((index < 4 ? low : high) << (24 - 8 * (index & 3))) >> 24;
}

function onHalves(operation: Scalar): Scalar {
  return (x, y, z) =>
    (operation(x & 0xffff, y & 0xffff, z & 0xffff) & 0xffff) |
    (operation(x >>> 16, y >>> 16, z >>> 16) << 16);
}

describe('integer routines', () => {
  it.each<[WarpRoutineName, Scalar]>([
    ['add32', (x, y) => x + y],
    ['sub32', (x, y) => x - y],
    ['mul32', Math.imul],
    ['mad32', (x, y, z) => Math.imul(x, y) + z],
    ['and32', (x, y) => x & y],
    ['or32', (x, y) => x | y],
    ['xor32', (x, y) => x ^ y],
    ['not32', (x) => ~x],
    ['minS32', (x, y) => Math.min(x | 0, y | 0)],
    ['maxS32', (x, y) => Math.max(x | 0, y | 0)],
    ['minU32', (x, y) => Math.min(x, y)],
    ['maxU32', (x, y) => Math.max(x, y)],
    ['addU16x2', onHalves((x, y) => x + y)],
    ['minU16x2', onHalves((x, y) => Math.min(x, y))],
    ['maxU16x2', onHalves((x, y) => Math.max(x, y))],
    ['bitSelect32', (x, y, z) => (x & y) | (~x & z)],
    [
      'permuteByNibbles',
      (x, y, z) =>
        packBytes((index) => {
          const selector = z >>> (4 * index);
          return signedByte(x, y, selector & 7) >> (selector & 8);
        }),
    ],
  ])('%s', (name, scalar) => checkFlavours(name, 's8', scalar));

  it('permuteByBytes', () => {
    const random = new Random(4);
    const scalar: Scalar = (high, low, selectors) =>
      packBytes((index) => {
        const selector = (selectors >>> (8 * index)) & 0xff;
        if (selector < 8) return signedByte(low, high, selector);
        if (selector < 12) return signedByte(low, high, 2 * (selector - 8) + 1) >> 8;
        return selector === 12 ? 0 : 0xff;
      });
    for (const mask of [0x0f0f0f0f, 0x1f0f8f0f, -1]) {
      for (const { words } of [a, b, c]) fillOperand(words, random, 's8', 'gentle', false);
      c.words.set(c.words.map((word) => word & mask));
      expect(check('permuteByBytes', scalar)).toBe(true);
    }
  });

  it.each<[WarpRoutineName, Scalar]>([
    ['shiftLeft32', (x, y) => x << y],
    ['shiftRightU32', (x, y) => x >>> y],
    ['shiftRightS32', (x, y) => x >> y],
  ])('%s takes one count below 32', (name, scalar) => {
    const random = new Random(5);
    for (const count of [0, 5, 31, 32, 0x80000001]) {
      fillOperand(a.words, random, 's8', 'gentle', false);
      b.words.fill(count);
      expect(check(name, scalar)).toBe(count < 32);
    }
    b.words.fill(3)[31] = 4;
    expect(check(name, scalar)).toBe(false);
  });
});

it('broadcasts, copies, selects and merges lanes', () => {
  simd.broadcast(a.offset, 0x80000001);
  simd.broadcast(b.offset, 2);
  simd.copy32(c.offset, b.offset, 0, 0);
  simd.mergeLanes(c.offset, a.offset, 0x80000021);
  const expected = [...c.words.keys()].map((lane) => ([0, 5, 31].includes(lane) ? 0x80000001 : 2));
  expect([...c.words]).toEqual(expected);
  simd.selectLanes(a.offset, b.offset, a.offset, ~0x80000021);
  expect([...a.words]).toEqual(expected);
});

it.each<[WarpRoutineName, Scalar]>([
  ['shiftLeftU16x2', onHalves((x, y) => x << y)],
  ['shiftRightU16x2', onHalves((x, y) => x >>> y)],
])('%s takes one count below 16', (name, scalar) => {
  const accepted = [0x70007, 0xf000f, 0x7, 0x100010].map((counts) => {
    a.words.fill(0x8765c321);
    b.words.fill(counts);
    return check(name, scalar);
  });
  expect(accepted).toEqual([true, true, false, false]);
});

it('converts to e4m3 without saturating, or declines', () => {
  const scalar: Scalar = (x, y) => e4m3.encode(f32.decode(x)) | (e4m3.encode(f32.decode(y)) << 8);
  const accepted = [-464, -464.001, NaN].map((value) => {
    a.words.fill(f32.encode(0.3));
    b.words.fill(0)[31] = f32.encode(value);
    return check('f32PairToE4m3x2Unsaturated', scalar);
  });
  expect(accepted).toEqual([true, false, false]);
});

it('moves halves', () => {
  a.words.fill(0x9234d678);
  simd.arrangeHalves(b.offset, a.offset, 16, 0, 0x7fffffff, 0x8000);
  expect(new Set(b.words)).toEqual(new Set([0x56781234]));
});

it.each(['Rcp', 'Rsqrt', 'Sqrt', 'Ex2'] as const)('approximate%s equals its definition', (name) => {
  const random = new Random(6);
  const scalar: Scalar = (x) => amdApproximateF32(name.toLowerCase(), x);
  const edges = [0, 1, 0x7fffff, 0x800000, 0x3fffffff, 0x40800000, 0x7e800000, 0x7f7fffff];
  const kinds = [
    () => random.uint32() % 0x7f800001,
    () => f32.encode(random.uniform(0, 160)),
    () => f32.encode(random.integer(0, 300) / 2),
    () => f32.encode(126 + random.uniform(-1e-4, 1e-4)),
    () => random.pick([...edges, 0x7f800000]),
  ];
  let accepted = 0;
  for (let round = 0; round < 1000; round++) {
    const sign = name.endsWith('qrt') || round % 2 ? 0 : 2 ** 31;
    a.words.forEach((_, lane) => (a.words[lane] = sign + kinds[round % kinds.length]()));
    if (check(`approximate${name}`, scalar)) accepted++;
  }
  expect(accepted).toBeGreaterThan(500);
  a.words.fill(0x3f800000)[9] = 0x7f800001;
  expect(check(`approximate${name}`, scalar)).toBe(false);
});
