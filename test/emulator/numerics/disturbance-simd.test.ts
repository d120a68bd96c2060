import { describe, expect, it } from 'vitest';
import { withDisturbance } from '../../../emulator/numerics/matrix/disturbance.js';
import { isFloatElement } from '../../../emulator/numerics/matrix/elements.js';
import {
  describeProductForm,
  PRODUCT_FORMS,
} from '../../../emulator/numerics/matrix/product-form.js';
import { mmaFor, plainMma } from '../../../emulator/numerics/matrix/mma.js';
import { plainWmma, wmmaFor } from '../../../emulator/numerics/matrix/wmma.js';
import { describeProfile, isRadeonProfile } from '../../../emulator/numerics/profile.js';
import { CallList } from '../../../emulator/simd/routine-calls.js';
import { fillOperand, FLAVOURS } from '../../../scripts/record-matrix-operands.js';
import { Random } from '../../../support/random.js';
import { defines, PROFILES, WMMA_FORMS } from './forms.js';
import { firstDifference, Registers } from './registers.js';

/** Raise it for a long run. */
const ROUNDS = Number(process.env.SPLICE_TEST_ROUNDS ?? 1);
const flavours = Array.from({ length: ROUNDS }, () => FLAVOURS).flat();

const OFTEN = { seed: 7, rescaled: 0.3, special: 0.1 };

describe.each(
  PROFILES.filter(isRadeonProfile).map((profile) => [describeProfile(profile), profile] as const),
)('a disturbed mma under %s equals its plain definition', (_, profile) => {
  const [a, b, c, plain] = [4, 2, 4, 4].map((count) => new Registers(count));
  const forms = PRODUCT_FORMS.filter(
    (form) => isFloatElement(form.a) && form.shape.startsWith('m16') && defines(profile, form),
  );
  it.each(forms.map((form) => [describeProductForm(form), form] as const))('%s', (_, form) => {
    const random = new Random(1);
    const products = [plainMma(profile, form), mmaFor(profile, form)];
    for (const flavour of flavours) {
      fillOperand(a.words, random, form.a, flavour, false);
      fillOperand(b.words, random, form.b, flavour, false);
      fillOperand(c.words, random, form.c, flavour, true);
      plain.words.set(a.words);
      withDisturbance(OFTEN, () => {
        products[0](plain.offsets, a.offsets, b.offsets, c.offsets);
        products[1](a.offsets, a.offsets, b.offsets, c.offsets);
      });
      expect(firstDifference(a.words, plain.words), flavour).toBeUndefined();
    }
  });
});

describe('a disturbed WMMA equals its plain definition', () => {
  const [a, b, c, plain] = [8, 8, 8, 8].map((count) => new Registers(count, 64));
  const forms = WMMA_FORMS.filter(({ accumulator }) => accumulator !== 's32');
  it.each(forms.map((form) => [Object.values(form).join(' '), form] as const))('%s', (_, form) => {
    const random = new Random(2);
    const products = [plainWmma(form), wmmaFor(form)];
    const mixed = [
      ['sparse', 'special'],
      ['tiny', 'special'],
      ['special', 'tiny'],
    ];
    for (const [ofFactors, ofSums = ofFactors] of [...flavours.map((each) => [each]), ...mixed]) {
      fillOperand(a.words, random, form.a, ofFactors, false);
      fillOperand(b.words, random, form.b, ofFactors, false);
      fillOperand(c.words, random, form.accumulator, ofSums, true);
      plain.words.set(c.words);
      withDisturbance(OFTEN, () => {
        products[0](plain.offset, a.offset, b.offset, c.offset);
        products[1](c.offset, a.offset, b.offset, c.offset);
      });
      expect(firstDifference(c.words, plain.words), `${ofFactors} ${ofSums}`).toBeUndefined();
    }
  });
});

describe('a list of calls that was made earlier', () => {
  const [form] = WMMA_FORMS;
  const [a, b, c, d, plain] = [8, 8, 8, 8, 8].map((count) => new Registers(count));
  const calls = new CallList([wmmaFor(form).asCall(d.offset, a.offset, b.offset, c.offset)]);

  function result(disturbance) {
    withDisturbance(disturbance, () => {
      expect(calls.run(0, 0), 'calls that did not decline').toBe(1);
      plainWmma(form)(plain.offset, a.offset, b.offset, c.offset);
    });
    expect(firstDifference(d.words, plain.words)).toBeUndefined();
    return d.words.slice();
  }

  function fill(flavour) {
    const random = new Random(3);
    fillOperand(a.words, random, form.a, flavour, false);
    fillOperand(b.words, random, form.b, flavour, false);
    fillOperand(c.words, random, 'f32', 'gentle', true);
  }

  it('follows the disturbance on and off, also when nested or after an error', () => {
    fill('gentle');
    const [exact, disturbed] = [result(undefined), result(OFTEN)];
    expect(disturbed).not.toEqual(exact);
    withDisturbance(OFTEN, () => {
      expect(result({ ...OFTEN, seed: 8 })).not.toEqual(disturbed);
      expect(result(undefined)).toEqual(disturbed);
    });
    expect(() => withDisturbance(OFTEN, () => JSON.parse(''))).toThrow(SyntaxError);
    expect(result(undefined)).toEqual(exact);
  });

  it('does not decline infinities and NaNs, which a disturbance makes common', () => {
    fill('special');
    c.words.set([0x7f800000, 0xff800000, 0x7fc00001]);
    result(OFTEN);
  });
});

it.each(['gfx11', 'gfx12'] as const)(
  'disturbs special sums on %s where no step counts',
  (family) => {
    const form = { family, waveSize: 32, k: 16, a: 'f16', b: 'f16', accumulator: 'f32' } as const;
    const [a, b, c, plain] = [8, 8, 8, 8].map((count) => new Registers(count));
    const random = new Random(3);
    // B is all zeros, and some rows of A have an infinity.
    for (const lane of [1, 2, 3]) a.words[lane] = a.words[lane + 16] = 0x7c00;
    c.words.forEach((_, at) => (c.words[at] = random.pick([0x3f800000, 0x7f800000, 0x7fc12345])));
    withDisturbance(OFTEN, () => {
      plainWmma(form)(plain.offset, a.offset, b.offset, c.offset);
      wmmaFor(form)(c.offset, a.offset, b.offset, c.offset);
    });
    expect(firstDifference(c.words, plain.words)).toBeUndefined();
  },
);
