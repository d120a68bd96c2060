import { describe, expect, it } from 'vitest';
import { f16, f32 } from '../../../emulator/numerics/formats.js';
import { formatOf, widthOf, type Element } from '../../../emulator/numerics/matrix/elements.js';
import { mmaFor, plainMma } from '../../../emulator/numerics/matrix/mma.js';
import { plainWmma, wmmaFor } from '../../../emulator/numerics/matrix/wmma.js';
import { simd } from '../../../emulator/simd/routines.js';
import { Random } from '../../../support/random.js';
import { radeonProfile } from './forms.js';
import { firstDifference, Registers } from './registers.js';

const ROUNDS = 40 * Number(process.env.SPLICE_TEST_ROUNDS ?? 1);
const [a, b, c, d, plain] = [4, 4, 8, 8, 8].map((count) => new Registers(count));

function fill({ words }: Registers, element: Element, value: () => number) {
  const format = formatOf(element);
  words.fill(0).forEach((_, at) => {
    for (let shift = 0; shift < 32; shift += widthOf(element)) {
      words[at] |= format.encodeFinite(value()) << shift;
    }
  });
}

/** Mostly `top` with one sign, which makes the bound tight; now and then `grain` or a zero. */
function drawsOf(random: Random, top: number, grain: number) {
  const [negatives, grains] = [random.pick([0, 0, 0.5]), random.pick([0.02, 0.3])];
  return () => {
    const size = random.chance(grains) ? random.pick([0, grain, 3 * grain]) : top;
    return random.chance(negatives) ? -size : size;
  };
}

/** Terms that add up to about 2^24 of their grain, on either side of it. */
function fillNearBound(random: Random, input: Element, depth: number) {
  const span = 24 - Math.log2(depth) + random.integer(-4, 1);
  const aSpan = random.integer(Math.max(span - 15, 1), 15);
  const [aGrain, bGrain] = [2 ** -9, 2 ** random.integer(-9, -8)];
  fill(a, input, drawsOf(random, random.pick([1, 1.75]) * 2 ** aSpan * aGrain, aGrain));
  fill(b, input, drawsOf(random, 2 ** (span - aSpan) * bGrain, bGrain));
  const grain = aGrain * bGrain;
  const top = random.pick([0, 2 ** 20, 2 ** 23, 2 ** 24]) * grain;
  const offGrain = () => 4 * grain * random.normal();
  fill(c, 'f32', random.chance(0.2) ? offGrain : drawsOf(random, top, grain));
}

/** Returns 1 if the product was added up plainly. */
function compare(fast: () => void, definition: () => void) {
  simd.takePlainSumCount();
  d.words.fill(0);
  plain.words.fill(0);
  fast();
  definition();
  expect(firstDifference(d.words, plain.words)).toBeUndefined();
  return simd.takePlainSumCount();
}

function compareWmma(input: 'f16' | 'bf16' | 'e4m3') {
  const form = {
    family: 'gfx12',
    waveSize: 32,
    k: 16,
    a: input,
    b: input,
    accumulator: 'f32',
  } as const;
  const definition = plainWmma(form);
  return () =>
    compare(
      () => wmmaFor(form)(d.offset, a.offset, b.offset, c.offset),
      () => definition(plain.offset, a.offset, b.offset, c.offset),
    );
}

function compareMma(target: string) {
  const form = { shape: 'm16n8k32', a: 'e4m3', b: 'e4m3', c: 'f32', d: 'f32' } as const;
  const profile = radeonProfile('wmma', target);
  const definition = plainMma(profile, form);
  return () =>
    compare(
      () => mmaFor(profile, form)(d.offsets, a.offsets, b.offsets, c.offsets),
      () => definition(plain.offsets, a.offsets, b.offsets, c.offsets),
    );
}

describe('plain sums on gfx12', () => {
  it.each([
    ['WMMA of f16', 'f16', 16, compareWmma('f16')],
    ['WMMA of bf16', 'bf16', 16, compareWmma('bf16')],
    ['WMMA of e4m3', 'e4m3', 16, compareWmma('e4m3')],
    ['mma', 'e4m3', 32, compareMma('gfx1201')],
    ['mma with native FP8', 'e4m3', 32, compareMma('gfx1201-fp8')],
  ] as const)('equal the definition on both sides of their bound: %s', (_, input, depth, run) => {
    const random = new Random(1);
    let taken = 0;
    for (let round = 0; round < ROUNDS; round++) {
      fillNearBound(random, input, depth);
      taken += run();
    }
    expect(taken).toBeGreaterThan(0.1 * ROUNDS);
    expect(taken).toBeLessThan(0.9 * ROUNDS);
  });

  it('give +0 where every term is -0', () => {
    fill(a, 'f16', () => -0);
    fill(b, 'f16', () => 1);
    fill(c, 'f32', () => -0);
    expect(compareWmma('f16')()).toBe(1);
  });

  it('are not used where a subnormal factor raises the unit above the grain', () => {
    a.words.fill(0x0001_0001);
    b.words.fill(f16.encode(1024) | (f16.encode(2 ** -8) << 16));
    c.words.fill(f32.encode(0));
    expect(compareWmma('f16')()).toBe(0);
  });

  it('are not used where one factor has bits far below the others', () => {
    fill(a, 'f16', () => 1024);
    fill(b, 'f16', () => 1);
    fill(c, 'f32', () => 0);
    b.words.forEach((_, at) => (b.words[at] ^= 0x8000));
    a.words[0] = 0x0001_8003;
    expect(compareWmma('f16')()).toBe(0);
  });
});
