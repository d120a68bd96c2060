import { describe, expect, it } from 'vitest';
import { bf16, f16, f32 } from '../../../emulator/numerics/formats.js';
import {
  describeProductForm,
  PRODUCT_FORMS,
  type ProductForm,
} from '../../../emulator/numerics/matrix/product-form.js';
import { mmaFor, plainMma } from '../../../emulator/numerics/matrix/mma.js';
import { plainWmma, wmmaFor } from '../../../emulator/numerics/matrix/wmma.js';
import { describeProfile } from '../../../emulator/numerics/profile.js';
import { fillOperand, FLAVOURS, type Flavour } from '../../../scripts/record-matrix-operands.js';
import { Random } from '../../../support/random.js';
import { defines, PROFILES, radeonProfile, WMMA_FORMS } from './forms.js';
import { firstDifference, Registers } from './registers.js';

/** Raise it for a long run. */
const ROUNDS = Number(process.env.SPLICE_TEST_ROUNDS ?? 1);
const flavours = Array.from({ length: ROUNDS }, () => FLAVOURS).flat();

describe.each(PROFILES.map((profile) => [describeProfile(profile), profile] as const))(
  'mma under %s equals its plain definition',
  (_, profile) => {
    const [a, b, c, plain] = [4, 2, 4, 4].map((count) => new Registers(count));
    const forms = PRODUCT_FORMS.filter(
      (form) => form.a !== 'f64' && form.shape.startsWith('m16') && defines(profile, form),
    );
    it.each(forms.map((form) => [describeProductForm(form), form] as const))('%s', (_, form) => {
      const random = new Random(1);
      const definition = plainMma(profile, form);
      for (const flavour of flavours) {
        fillOperand(a.words, random, form.a, flavour, false);
        fillOperand(b.words, random, form.b, flavour, false);
        fillOperand(c.words, random, form.c, flavour, true);
        plain.words.set(a.words);
        definition(plain.offsets, a.offsets, b.offsets, c.offsets);
        mmaFor(profile, form)(a.offsets, a.offsets, b.offsets, c.offsets);
        expect(firstDifference(a.words, plain.words), flavour).toBeUndefined();
      }
    });
  },
);

it.each([
  ['just below the tie with 2^-14', 0x0c01, 0],
  ['at that tie', 0x0c00, 0x0400],
])('an mma that flushes takes a sum %s as a card does', (_, factor, expected) => {
  const form = { shape: 'm16n8k8', a: 'f16', b: 'f16', c: 'f16', d: 'f16', flushesResult: true };
  const [a, b, c, d] = [4, 2, 4, 2].map((count) => new Registers(count));
  for (const { words } of [a, b]) words.fill(0);
  // The first output is 2^-14 - 2^-14 x `factor`.
  a.words[0] = 0x8400;
  b.words[0] = factor;
  c.words.fill(0x0400);
  for (const productFor of [plainMma, mmaFor]) {
    productFor(radeonProfile('zluda', 'gfx1201'), form)(d.offsets, a.offsets, b.offsets, c.offsets);
    expect(d.words[0]).toBe(expected);
  }
});

describe('WMMA equals its plain definition', () => {
  const [a, b, c, plain] = [8, 8, 8, 8].map((count) => new Registers(count, 64));
  const highHalves = WMMA_FORMS.filter(
    ({ family, accumulator }) => family === 'gfx11' && accumulator === 'f16',
  ).map((form) => ({ ...form, highHalf: true }));
  const forms = [...WMMA_FORMS, ...highHalves];
  it.each(forms.map((form) => [Object.values(form).join(' '), form] as const))('%s', (_, form) => {
    const random = new Random(2);
    const definition = plainWmma(form);
    for (const flavour of flavours) {
      fillOperand(a.words, random, form.a, flavour, false);
      fillOperand(b.words, random, form.b, flavour, false);
      fillOperand(c.words, random, form.accumulator, flavour, true);
      plain.words.set(c.words);
      definition(plain.offset, a.offset, b.offset, c.offset);
      wmmaFor(form)(c.offset, a.offset, b.offset, c.offset);
      expect(firstDifference(c.words, plain.words), flavour).toBeUndefined();
    }
  });
});

it.each(['gfx11', 'gfx12'] as const)('%s adds ordinary products to one special sum', (family) => {
  const form = { family, waveSize: 32, k: 16, a: 'f16', b: 'f16', accumulator: 'f32' } as const;
  const [a, b, c, plain] = [8, 8, 8, 8].map((count) => new Registers(count));
  const random = new Random(6);
  for (const special of [0x7f800000, 0xff800000, 0x7f800001, 0x7f7fffff, 1]) {
    for (const { words } of [a, b]) fillOperand(words, random, 'f16', 'gentle', false);
    fillOperand(c.words, random, 'f32', 'gentle', true);
    c.words[random.integer(0, 255)] = special;
    plainWmma(form)(plain.offset, a.offset, b.offset, c.offset);
    wmmaFor(form)(c.offset, a.offset, b.offset, c.offset);
    expect(firstDifference(c.words, plain.words)).toBeUndefined();
  }
});

it('floors pairs on gfx12 whose sum lies just beside a whole unit', () => {
  const form = { family: 'gfx12', waveSize: 32, k: 16, a: 'f16', b: 'f16', accumulator: 'f32' };
  const [a, b, c, plain] = [8, 8, 8, 8].map((count) => new Registers(count));
  const random = new Random(3);
  const factor = () => {
    const mantissa = random.pick([1, 1 + 2 ** -10, 1 - 2 ** -11, 1.5]);
    return f16.encode(random.pick([-1, 1]) * mantissa * 2 ** random.pick([0, 0, 0, -1, -13, -14]));
  };
  for (let round = 0; round < 12 * ROUNDS; round++) {
    for (const { words } of [a, b])
      words.forEach((_, at) => (words[at] = factor() | (factor() << 16)));
    // The unit is about 1, and the sum falls below its binade, where single units show.
    c.words.fill((127 + 24 + (round % 3)) << 23);
    plainWmma(form)(plain.offset, a.offset, b.offset, c.offset);
    wmmaFor(form)(c.offset, a.offset, b.offset, c.offset);
    expect(firstDifference(c.words, plain.words)).toBeUndefined();
  }
});

it.each(['gfx11', 'gfx12'] as const)(
  '%s adds factors and sums at the ends of its range',
  (family) => {
    const form = { family, waveSize: 32, k: 16, a: 'bf16', b: 'bf16', accumulator: 'f32' } as const;
    const [a, b, c, plain] = [8, 8, 8, 8].map((count) => new Registers(count));
    const random = new Random(4);
    const around = (exponents: number[]) => {
      const size = random.pick([0, 0, 0, 1, 1 - 2 ** -8]) * 2 ** random.pick(exponents);
      return random.pick([-1, 1]) * size;
    };
    for (let round = 0; round < 12 * ROUNDS; round++) {
      for (const { words } of [a, b]) {
        const exponents = random.pick([[30], [-29], [30, -29], [31, -30]]);
        const factor = () => bf16.encode(around(exponents));
        words.forEach((_, at) => (words[at] = factor() | (factor() << 16)));
      }
      const exponents = random.pick([[64], [-63], [65, -64]]);
      c.words.forEach((_, at) => (c.words[at] = f32.encode(around(exponents))));
      plainWmma(form)(plain.offset, a.offset, b.offset, c.offset);
      wmmaFor(form)(c.offset, a.offset, b.offset, c.offset);
      expect(firstDifference(c.words, plain.words)).toBeUndefined();
    }
  },
);

describe('an mma after another with the same A', () => {
  const profile = radeonProfile('zluda', 'gfx1100');
  const E4M3 = { shape: 'm16n8k32', a: 'e4m3', b: 'e4m3', c: 'f16', d: 'f16' } as const;
  const F16 = { ...E4M3, shape: 'm16n8k16', a: 'f16', b: 'f16' } as const;
  const [a, b, c, d, plain, other] = [4, 2, 2, 2, 2, 8].map((count) => new Registers(count));

  function start(flavour: Flavour) {
    const random = new Random(5);
    fillOperand(a.words, random, 'e4m3', flavour, false);
    fillOperand(b.words, random, 'e4m3', 'gentle', false);
    fillOperand(c.words, random, 'f16', 'gentle', true);
    expectDefinition(E4M3);
  }

  function expectDefinition(form: ProductForm) {
    plainMma(profile, form)(plain.offsets, a.offsets, b.offsets, c.offsets);
    mmaFor(profile, form)(d.offsets, a.offsets, b.offsets, c.offsets);
    expect(firstDifference(d.words, plain.words)).toBeUndefined();
  }

  it.each(['gentle', 'special'] as const)('equals its definition on %s data', (flavour) => {
    start(flavour);
    b.words.reverse();
    expectDefinition(E4M3);
  });

  it('sees a change in any four words', () => {
    start('gentle');
    for (let at = 0; at < a.words.length; at += 4) {
      a.words[at + (at % 3)] ^= 0x80;
      expectDefinition(E4M3);
    }
  });

  it('reads the bytes by its own form', () => {
    start('gentle');
    expectDefinition(F16);
  });

  it('is not misled by a WMMA between them', () => {
    start('gentle');
    wmmaFor(WMMA_FORMS[0])(other.offset, other.offset, other.offset, other.offset);
    expectDefinition(E4M3);
  });
});
