/** The layouts here are written out afresh from the manuals, not taken from the code under test. */
import { describe, expect, it } from 'vitest';
import { e4m3, f16, f32 } from '../../../emulator/numerics/formats.js';
import { withDisturbance } from '../../../emulator/numerics/matrix/disturbance.js';
import { dot2For } from '../../../emulator/numerics/matrix/dot2.js';
import {
  formatOf,
  isFloatElement,
  widthOf,
  type Element,
} from '../../../emulator/numerics/matrix/elements.js';
import type { ProductForm } from '../../../emulator/numerics/matrix/product-form.js';
import { mmaFor } from '../../../emulator/numerics/matrix/mma.js';
import type { WmmaForm } from '../../../emulator/numerics/matrix/wmma-form.js';
import { operandHalvesAgree, wmmaFor } from '../../../emulator/numerics/matrix/wmma.js';
import { fillOperand } from '../../../scripts/record-matrix-operands.js';
import { Random } from '../../../support/random.js';
import { parseTarget } from '../../../support/target.js';
import { radeonProfile, WMMA_FORMS } from './forms.js';
import { firstDifference, Registers } from './registers.js';

/** A lane's `index`th element, counted through its registers. */
function elementsOf({ words }: Registers, width: number, lanes = 32) {
  const mask = -1 >>> (32 - width);
  const word = (lane: number, index: number) => lanes * ((index * width) >>> 5) + lane;
  return {
    get: (lane: number, index: number) =>
      ((words[word(lane, index)] >>> (index * width)) & mask) >>> 0,
    set: (lane: number, index: number, bits: number) =>
      (words[word(lane, index)] |= (bits & mask) << (index * width)),
  };
}

function range(length: number) {
  return [...Array(length).keys()];
}

const GFX11_E4M3 = [0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15];
const GFX12_F16 = [0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15];

/** What a port does: `slots` is the k that it puts in each of a WMMA's 16 element positions. */
function port(targetName: string, input: 'f16' | 'e4m3', slots: number[], sources: Registers[]) {
  const { family, nativeFp8 } = parseTarget(targetName);
  const widened = input === 'e4m3' && !nativeFp8;
  const type = widened ? 'f16' : input;
  const wmma = wmmaFor({ family, waveSize: 32, k: 16, a: type, b: type, accumulator: 'f32' });
  const perWord = input === 'f16' ? 2 : 4;
  const [a, b] = sources.map((registers) => elementsOf(registers, 32 / perWord));
  const c = elementsOf(sources[2], 16);
  const factor = (operand: typeof a, registersPerBlock: number, line: number, k: number) => {
    const register = registersPerBlock * Math.floor(k / (4 * perWord)) + (line >> 3);
    const lane = 4 * (line & 7) + (Math.floor(k / perWord) & 3);
    const bits = operand.get(lane, register * perWord + (k % perWord));
    return widened ? f16.encode(e4m3.decode(bits) / 256) : bits;
  };

  const sums = new Registers(8);
  const scale = widened ? 2 ** 16 : 1;
  const outputs = range(128).map((index) => {
    const [row, column] = [index >> 3, index & 7];
    const word = family === 'gfx11' ? 16 * column + row : 32 * column + row;
    return { word, lane: 4 * (row & 7) + (column >> 1), half: 2 * (row >> 3) + (column & 1) };
  });
  for (const { word, lane, half } of outputs) {
    sums.words[word] = f32.encode(f16.decode(c.get(lane, half)) / scale);
  }
  for (const base of input === 'f16' ? [0] : [0, 16]) {
    const [first, second] = [new Registers(8), new Registers(8)];
    for (const lane of range(32)) {
      const mine = family === 'gfx11' ? slots : slots.slice(8 * (lane >> 4)).slice(0, 8);
      mine.forEach((k, index) => {
        elementsOf(first, widthOf(type)).set(lane, index, factor(b, 1, lane & 7, base + k));
        elementsOf(second, widthOf(type)).set(lane, index, factor(a, 2, lane & 15, base + k));
      });
    }
    wmma(sums.offset, first.offset, second.offset, sums.offset);
  }
  const d = new Registers(2);
  for (const { word, lane, half } of outputs) {
    const sum = f32.decode(sums.words[word]) * scale;
    elementsOf(d, 16).set(lane, half, Number.isNaN(sum) ? 0xfe00 : f16.encode(sum));
  }
  return d.words;
}

describe.each([
  ['gfx1100', 'f16', range(16)],
  ['gfx1100', 'e4m3', GFX11_E4M3],
  ['gfx1201', 'f16', GFX12_F16],
  ['gfx1201', 'e4m3', range(16)],
  ['gfx1201-fp8', 'e4m3', range(16)],
] as const)('a port to %s of the %s mma', (target, input, slots) => {
  const shape = input === 'f16' ? 'm16n8k16' : 'm16n8k32';
  const form: ProductForm = { shape, a: input, b: input, c: 'f16', d: 'f16' };

  function differingRuns(placement: number[]) {
    const random = new Random(8);
    const [a, b, c, d] = [4, 2, 2, 2].map((count) => new Registers(count));
    const runs = range(12).map(() => {
      fillOperand(a.words, random, input, 'cancelling', false);
      fillOperand(b.words, random, input, 'cancelling', false);
      fillOperand(c.words, random, 'f16', 'sparse', true);
      mmaFor(radeonProfile('zluda', target), form)(d.offsets, a.offsets, b.offsets, c.offsets);
      return firstDifference(port(target, input, placement, [a, b, c]), d.words);
    });
    return runs.filter(Boolean).length;
  }

  it("matches with ZLUDA's placement of k", () => expect(differingRuns([...slots])).toBe(0));

  it('differs with the steps reversed', () => {
    expect(differingRuns(slots.toReversed())).toBeGreaterThan(0);
  });

  it('matches under a disturbance, where one swap of slots differs in every run', () => {
    const swapped = slots.with(1, slots[4]).with(4, slots[1]);
    withDisturbance({ seed: 1, rescaled: 0.25, special: 0.05 }, () => {
      expect(differingRuns([...slots])).toBe(0);
      expect(differingRuns(swapped)).toBe(12);
    });
  });
});

it.each(['gfx1100', 'gfx1201'])('orders an f32 sum on %s by its column', (target) => {
  const [a, b, c, d] = [4, 2, 4, 4].map((count) => new Registers(count));
  const random = new Random(9);
  fillOperand(a.words, random, 'f16', 'cancelling', false);
  fillOperand(b.words, random, 'f16', 'cancelling', false);
  fillOperand(c.words, random, 'f32', 'gentle', true);
  const form: ProductForm = { shape: 'm16n8k16', a: 'f16', b: 'f16', c: 'f32', d: 'f32' };
  mmaFor(radeonProfile('zluda', target), form)(d.offsets, a.offsets, b.offsets, c.offsets);

  const dot2 = dot2For(parseTarget(target).family, 'f16', 'f32');
  const expected = c.words.map((start, word) => {
    const [register, group, thread] = [word >> 5, (word >> 2) & 7, word & 3];
    return range(8).reduce((sum, step) => {
      const [block, source] = [step >> 2, (thread + step) & 3];
      const left = a.words[32 * (2 * block + (register >> 1)) + 4 * group + source];
      return dot2(left, b.words[32 * block + 4 * (2 * thread + (register & 1)) + source], sum);
    }, start);
  });
  expect(firstDifference(d.words, expected)).toBeUndefined();
});

function encode(element: Element, value: number) {
  return isFloatElement(element) ? formatOf(element).encode(value) : value;
}

function rowOf({ family, waveSize }: WmmaForm, group: number, index: number) {
  if (family === 'gfx11') return (index * waveSize) / 16 + group;
  return index + (waveSize === 32 ? [0, 8] : [0, 8, 4, 12])[group];
}

describe('WMMA multiplies small whole numbers', () => {
  const high = WMMA_FORMS.filter(
    (form) => form.family === 'gfx11' && widthOf(form.accumulator) === 16,
  );
  const forms = [...WMMA_FORMS, ...high.map((form) => ({ ...form, highHalf: true }))];

  it.each(forms.map((form) => [Object.values(form).join(' '), form] as const))('%s', (_, form) => {
    const random = new Random(10);
    const matrix = (columns: number) =>
      range(16).map(() => range(columns).map(() => random.integer(0, 3)));
    const [left, right, start] = [form.k, form.k, 16].map(matrix);
    const [a, b, c, d, expected] = range(5).map(() => new Registers(8, form.waveSize));
    const width = widthOf(form.a);
    const shared = Math.max((16 * form.k) / form.waveSize, 32 / width);
    const perLane = form.family === 'gfx11' ? form.k : shared;
    const sumWidth = widthOf(form.accumulator);
    const spaced = form.family === 'gfx11' && sumWidth === 16;

    for (const lane of range(form.waveSize)) {
      const [line, group] = [lane & 15, lane >> 4];
      for (const index of range(perLane)) {
        const k = form.family === 'gfx11' ? index : group * perLane + index;
        elementsOf(a, width, form.waveSize).set(lane, index, encode(form.a, left[line][k] ?? 7));
        elementsOf(b, width, form.waveSize).set(lane, index, encode(form.b, right[line][k] ?? 7));
      }
      for (const index of range(256 / form.waveSize)) {
        const row = rowOf(form, group, index);
        const sum = left[row].reduce((total, x, k) => total + x * right[line][k], start[row][line]);
        const at = spaced ? 2 * index + Number(form.highHalf ?? false) : index;
        const put = (registers: Registers, position: number, value: number) =>
          elementsOf(registers, sumWidth, form.waveSize).set(
            lane,
            position,
            encode(form.accumulator, value),
          );
        put(c, at, start[row][line]);
        put(expected, at, sum);
        if (spaced) for (const registers of [d, expected]) put(registers, at ^ 1, 5);
      }
    }
    wmmaFor(form)(d.offset, a.offset, b.offset, c.offset);
    expect(firstDifference(d.words, expected.words)).toBeUndefined();
  });
});

it.each([32, 64])('finds one unequal lane in a wave%d operand', (waveSize) => {
  const { offset, words } = new Registers(8, waveSize);
  words.forEach((_, index) => (words[index] = (index & 15) + 100 * Math.floor(index / waveSize)));
  expect(operandHalvesAgree(offset, 8, waveSize)).toBe(true);
  words[words.length - 1] ^= 0x80000000;
  expect(operandHalvesAgree(offset, 8, waveSize)).toBe(false);
  expect(operandHalvesAgree(offset, 7, waveSize)).toBe(true);
});
