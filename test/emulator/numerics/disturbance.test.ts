import { describe, expect, it } from 'vitest';
import { e4m3, f16 } from '../../../emulator/numerics/formats.js';
import { canDisturb, withDisturbance } from '../../../emulator/numerics/matrix/disturbance.js';
import { dot2For } from '../../../emulator/numerics/matrix/dot2.js';
import { formatOf } from '../../../emulator/numerics/matrix/elements.js';
import { ascending } from '../../../emulator/numerics/matrix/summation.js';
import { wmmaOutputs, wmmaSummation } from '../../../emulator/numerics/matrix/wmma-layout.js';
import { wmmaFor } from '../../../emulator/numerics/matrix/wmma.js';
import { PROFILE_NAMES } from '../../../emulator/numerics/profile.js';
import { decodeForm } from '../../../ptx/instruction/form.js';
import { Random } from '../../../support/random.js';
import { radeonProfile, WMMA_FORMS } from './forms.js';
import { Registers } from './registers.js';

const MANTISSAS_ONLY = { seed: 1, rescaled: 0, special: 0 };
const OFTEN = { seed: 2, rescaled: 0.25, special: 0.125 };

const GFX11 = { family: 'gfx11', waveSize: 32, k: 16, a: 'f16', b: 'f16', accumulator: 'f32' };
const GFX12 = { ...GFX11, family: 'gfx12' };
const FP8 = { ...GFX12, a: 'e4m3', b: 'e4m3' };

const registers = [8, 8, 8, 8].map((count) => new Registers(count));

function matrix(entry: (line: number, index: number) => number) {
  return ascending(16).map((line) => ascending(16).map((index) => entry(line, index)));
}

/** `a` and `b` have a line for each row and column, with k in the order that the adder takes. */
function multiply(form, { a, b, c }, disturbance = OFTEN) {
  for (const { words } of registers) words.fill(0);
  const put = (operand, { register, lane, shift }, element, value) =>
    (registers[operand].words[32 * register + lane] |= formatOf(element).encode(value) << shift);
  const order = wmmaSummation(form).order(0);
  const outputs = wmmaOutputs(form);
  for (const output of outputs) {
    order.forEach((k, slot) => {
      put(1, output.a[k], form.a, a[output.row][slot]);
      put(2, output.b[k], form.b, b[output.column][slot]);
    });
    put(3, output.c, form.accumulator, c[output.row][output.column]);
  }
  withDisturbance(disturbance ?? undefined, () =>
    wmmaFor(form)(...registers.map(({ offset }) => offset)),
  );
  const format = formatOf(form.accumulator);
  return outputs.map(({ d }) =>
    format.decode(registers[0].words[32 * d.register + d.lane] >>> d.shift),
  );
}

/** Positive values of few bits. Their true sums are exact, and so the same in any order. */
function operands(seed = 1) {
  const random = new Random(seed);
  const value = () => (random.integer(8, 15) / 8) * 2 ** random.integer(-2, 2);
  return { a: matrix(value), b: matrix(value), c: matrix(value) };
}

function mapped(lines, change: (value: number, slot: number, line: number) => number) {
  return matrix((line, slot) => change(lines[line][slot], slot, line));
}

/** Exchanges `length` slots from `first` with as many from `second`, in both factors. */
function exchanged({ a, b, c }, first: number, second: number, length = 1) {
  const from = ascending(16);
  for (let index = 0; index < length; index++) {
    [from[first + index], from[second + index]] = [second + index, first + index];
  }
  const move = (lines) => matrix((line, slot) => lines[line][from[slot]]);
  return { a: move(a), b: move(b), c };
}

function withSlots(data, slots: number[], value: number) {
  return { ...data, a: mapped(data.a, (old, slot) => (slots.includes(slot) ? value : old)) };
}

function differingShare(form, first, second) {
  const [left, right] = [first, second].map((data) => multiply(form, data, MANTISSAS_ONLY));
  return left.filter((value, index) => !Object.is(value, right[index])).length / left.length;
}

describe.each([
  ['gfx11', GFX11, 2, 2],
  ['gfx12', GFX12, 2, 4],
  ['gfx12 FP8', FP8, 4, 8],
])('a disturbed %s WMMA', (_, form, groupLength, stepLength) => {
  const data = operands();
  const { a, b, c } = data;

  it('tells apart two slots unless they share a group', () => {
    for (let second = 1; second < 16; second++) {
      const swapped = exchanged(data, 0, second);
      expect(multiply(form, swapped, null)).toEqual(multiply(form, data, null));
      if (second < groupLength) expect(differingShare(form, data, swapped)).toBe(0);
      else expect(differingShare(form, data, swapped), `slot ${second}`).toBeGreaterThan(0.9);
    }
  });

  it('tells apart the order of steps, but not of the groups in a step', () => {
    const steps = exchanged(data, 0, stepLength, stepLength);
    expect(differingShare(form, data, steps)).toBeGreaterThan(0.9);
    expect(differingShare(form, data, exchanged(data, 0, stepLength / 2, stepLength / 2))).toBe(0);
  });

  it('gives the transpose when A and B change places', () => {
    const results = multiply(form, { a: b, b: a, c: matrix((row, column) => c[column][row]) });
    expect(matrix((row, column) => results[16 * column + row]).flat()).toEqual(
      multiply(form, data),
    );
  });

  it('lets signs and powers of two move between factors', () => {
    const factor = (slot: number) => [1, -1, 2, -0.25][slot % 4];
    const moved = {
      a: mapped(a, (value, slot) => value * factor(slot)),
      b: mapped(b, (value, slot) => value / factor(slot)),
      c,
    };
    expect(multiply(form, moved)).toEqual(multiply(form, data));
  });

  it('tells apart equal products whose factors have other exponents', () => {
    const product = (x: number, y: number) => ({
      ...withSlots(data, [3], x),
      b: mapped(b, (value, slot) => (slot === 3 ? y : value)),
    });
    expect(differingShare(form, product(1.5, 1.5), product(2.25, 1))).toBeGreaterThan(0.9);
  });

  it('sees the sign of a zero product, and of a zero C, only on gfx11', () => {
    const zeroC = (zero: number) => ({ a, b, c: matrix(() => zero) });
    const shares = [
      differingShare(form, withSlots(data, [5], 0), withSlots(data, [5], -0)),
      differingShare(form, zeroC(0), zeroC(-0)),
    ];
    if (form.family === 'gfx11') expect(Math.min(...shares)).toBeGreaterThan(0.9);
    else expect(shares).toEqual([0, 0]);
  });

  it('passes over a step of zeros, wherever it lies and whatever its signs', () => {
    const step = ascending(stepLength);
    const later = exchanged(withSlots(data, step, -0), 0, stepLength, stepLength);
    expect(multiply(form, later)).toEqual(multiply(form, withSlots(data, step, 0)));
  });

  it('leaves C alone if all products are zero', () => {
    const starts = mapped(c, (value, column) => [NaN, -Infinity][column] ?? value);
    expect(multiply(form, { a: matrix(() => 0), b, c: starts })).toEqual(starts.flat());
  });

  it('gives one ordinary value for a NaN, whatever its cause and the other terms', () => {
    const results = new Set([
      ...multiply(form, withSlots(data, [0], NaN)),
      ...multiply(form, withSlots(operands(2), [9], NaN)),
      ...multiply(form, { a, b, c: matrix(() => NaN) }),
    ]);
    expect([...results].map(Number.isFinite)).toEqual([true]);
  });

  it('tells apart NaN and the two infinities', () => {
    const results = [NaN, Infinity, -Infinity].map(
      (special) => multiply(form, { a, b, c: matrix(() => special) })[0],
    );
    expect(new Set(results.filter(Number.isFinite)).size).toBe(3);
  });

  it('sees a C that is too small to change the true sum', () => {
    const [first, second] = [1, 3].map((size) => ({ a, b, c: matrix(() => size * 2 ** -40) }));
    expect(differingShare(form, first, second)).toBeGreaterThan(0.9);
  });
});

describe('disturbed results', () => {
  const seeds = ascending(16);
  const exact = seeds.flatMap((seed) => multiply(GFX12, operands(seed), null));
  const results = seeds.flatMap((seed) => multiply(GFX12, operands(seed)));
  const shareOf = (test) => results.filter(test).length / results.length;
  const binade = (value: number) => Math.floor(Math.log2(Math.abs(value)));

  it.each([NaN, Infinity, -Infinity, -0])('are %d at a quarter of the special share', (special) => {
    expect(shareOf((value) => Object.is(value, special))).toBeCloseTo(OFTEN.special / 4, 1.7);
  });

  it('move by -24 to +15 binades, at the rescaled share and with either sign', () => {
    const moves = results.map((value, index) => binade(value) - binade(exact[index]));
    const moved = moves.filter((move) => Number.isFinite(move) && move !== 0);
    expect([Math.min(...moved), Math.max(...moved)]).toEqual([-24, 15]);
    expect(moved.length / moves.length).toBeCloseTo(OFTEN.rescaled, 1.3);
    expect(shareOf((value) => value < 0 && value > -Infinity)).toBeCloseTo(OFTEN.rescaled / 2, 1.3);
  });

  it.each([f16, e4m3])('include ties for a mantissa of $mantissaBits bits', ({ mantissaBits }) => {
    const steps = (value: number) => Math.abs(value) * 2 ** (mantissaBits - binade(value));
    expect(shareOf((value) => steps(value) % 1 === 0.5)).toBeGreaterThan(1 / 400);
  });

  it('come back to the size of the products after a huge C', () => {
    const huge = multiply(GFX12, { ...operands(), c: matrix(() => 2 ** 20) }, MANTISSAS_ONLY);
    expect(Math.max(...huge)).toBeLessThan(2 ** 10);
  });
});

it('leaves integer WMMAs and dot instructions as they are', () => {
  const random = new Random(4);
  const [d, a, b, c] = ascending(4).map(() => new Registers(8, 64));
  for (const { words } of [a, b, c]) words.forEach((_, at) => (words[at] = random.uint32()));
  const results = () => [
    dot2For('gfx11', 'f16', 'f32')(0x3c013e00, 0x40003555, 0),
    ...WMMA_FORMS.filter(({ accumulator }) => accumulator === 's32').map((form) => {
      d.words.fill(0);
      wmmaFor(form)(d.offset, a.offset, b.offset, c.offset);
      return d.words.slice();
    }),
  ];
  expect(withDisturbance(OFTEN, results)).toEqual(results());
});

it.each([
  ['mma.sync.aligned.m16n8k32.row.col.f16.e4m3.e4m3.f16', ['zluda', 'wmma']],
  ['wmma.mma.sync.aligned.row.col.m16n16k16.f16.f16', ['zluda', 'wmma']],
  ['mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32', ['zluda', 'wmma']],
  ['mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32', ['wmma']],
  ['mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32', ['wmma']],
  ['mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16', ['zluda', 'wmma']],
  ['mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32', []],
  ['mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32', []],
  ['mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16', []],
])('%s can be disturbed on gfx11 under %j', (mnemonic, expected) => {
  const { mma } = decodeForm(mnemonic);
  const names = PROFILE_NAMES.filter((name) => canDisturb(mma, radeonProfile(name, 'gfx1100')));
  expect(names).toEqual(expected);
});
