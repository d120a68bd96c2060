import { describe, expect, it } from 'vitest';
import { MEMO_BYTES } from '../../../emulator/numerics/heap.js';
import type { WmmaForm } from '../../../emulator/numerics/matrix/wmma-form.js';
import { withWmmaMemo } from '../../../emulator/numerics/matrix/wmma-memo.js';
import { plainWmma, wmmaFor } from '../../../emulator/numerics/matrix/wmma.js';
import { fillOperand, FLAVOURS, type Flavour } from '../../../scripts/record-matrix-operands.js';
import { Random } from '../../../support/random.js';
import { WMMA_FORMS } from './forms.js';
import { firstDifference, Registers } from './registers.js';

const [a, b, c, d] = [8, 8, 8, 8].map((count) => new Registers(count, 64));
const FORMS = WMMA_FORMS.filter(({ accumulator }) => accumulator.endsWith('32'));
const [F16] = FORMS;

function fill(form: WmmaForm, flavour: Flavour, seed = 1) {
  const random = new Random(seed);
  fillOperand(a.words, random, form.a, flavour, false);
  fillOperand(b.words, random, form.b, flavour, false);
  // Read as integers, these are far from the bounds, where the SIMD path would decline.
  fillOperand(c.words, random, 'f32', flavour, true);
}

function multiply(form: WmmaForm, wmma = wmmaFor(form)) {
  d.words.fill(0);
  wmma(d.offset, a.offset, b.offset, c.offset);
  return d.words.slice();
}

/** The result of `second` with the memo on, just after `first`; and how many were recalled. */
function after(first: () => unknown, second: () => Uint32Array) {
  let result: Uint32Array = new Uint32Array();
  const recalled = withWmmaMemo(() => {
    first();
    result = second();
  });
  return { result, recalled };
}

const ONE_OF_EACH_WIDTH = FORMS.filter((form) => ['f16', 'e5m2', 's4'].includes(form.a));

describe.each(ONE_OF_EACH_WIDTH.map((form) => [Object.values(form).join(' '), form] as const))(
  'the memo of %s',
  (_, form) => {
    it('recalls a product', () => {
      fill(form, 'gentle');
      const run = () => multiply(form);
      expect(after(run, run)).toEqual({ result: multiply(form, plainWmma(form)), recalled: 1 });
    });

    // The hash reads twelve words, so nearly all of these collide with the product before.
    it('misses after a change of one bit in any word of A, B or C', () => {
      fill(form, 'gentle');
      const random = new Random(2);
      for (const { words } of [a, b, c]) {
        for (let at = 0; at < 8 * form.waveSize; at++) {
          const flip = 1 << (8 * random.integer(0, 3));
          const runFlipped = () => {
            words[at] ^= flip;
            const result = multiply(form);
            words[at] ^= flip;
            return result;
          };
          const { result } = after(() => multiply(form), runFlipped);
          expect(firstDifference(result, runFlipped())).toBeUndefined();
        }
      }
    });
  },
);

describe('the memo of WMMAs', () => {
  it('tells forms apart on the same bytes', () => {
    a.words.fill(0x3c003800);
    b.words.fill(0x3c003800);
    c.words.fill(0x3f800000);
    for (const form of FORMS) {
      const expected = { result: multiply(form), recalled: form === F16 ? 1 : 0 };
      expect(
        after(
          () => multiply(F16),
          () => multiply(form),
        ),
      ).toEqual(expected);
    }
  });

  it.each(FLAVOURS)('keeps C as it was before D replaced it, on %s data', (flavour) => {
    const accumulate = (wmma = wmmaFor(F16)) => {
      fill(F16, flavour);
      for (let round = 0; round < 2; round++) wmma(c.offset, a.offset, b.offset, c.offset);
      return c.words.slice();
    };
    const { result } = after(accumulate, accumulate);
    expect(firstDifference(result, accumulate(plainWmma(F16)))).toBeUndefined();
  });

  it('recalls products in any order, among new ones', () => {
    const runEach = (seeds: number[]) =>
      seeds.map((seed) => {
        fill(F16, 'gentle', seed);
        return multiply(F16);
      });
    const later = [1, 2, 4, 3, 9, 5, 6, 6, 8];
    const expected = runEach(later);
    const recalled = withWmmaMemo(() => {
      runEach([1, 2, 3, 4, 5, 6, 7]);
      expect(runEach(later)).toEqual(expected);
    });
    expect(recalled).toBe(7);
  });

  it('forgets everything at its end, even after an error', () => {
    fill(F16, 'gentle');
    const failing = () => {
      multiply(F16);
      throw new Error('a fault');
    };
    expect(() => withWmmaMemo(failing)).toThrow('a fault');
    multiply(F16);
    expect(withWmmaMemo(() => multiply(F16))).toBe(0);
  });

  it('computes what it has no room for', () => {
    fill(F16, 'gentle');
    const count = Math.ceil(MEMO_BYTES / 3000);
    const starts = new Float32Array(c.words.buffer, c.offset, 1);
    const runAll = () =>
      Uint32Array.from({ length: count }, (_, index) => {
        starts[0] = index;
        wmmaFor(F16)(d.offset, a.offset, b.offset, c.offset);
        return d.words[0];
      });
    const { result, recalled } = after(runAll, runAll);
    expect(firstDifference(result, runAll())).toBeUndefined();
    expect(recalled).toBeGreaterThan(0.9 * count);
    expect(recalled).toBeLessThan(count);
  });
});
