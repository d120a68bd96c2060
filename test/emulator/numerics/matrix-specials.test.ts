import { describe, expect, it } from 'vitest';
import { formatOf, isFloatElement } from '../../../emulator/numerics/matrix/elements.js';
import { mmaFor, plainMma } from '../../../emulator/numerics/matrix/mma.js';
import {
  describeProductForm,
  PRODUCT_FORMS,
} from '../../../emulator/numerics/matrix/product-form.js';
import { plainWmma, wmmaFor } from '../../../emulator/numerics/matrix/wmma.js';
import { describeProfile } from '../../../emulator/numerics/profile.js';
import { CallList } from '../../../emulator/simd/routine-calls.js';
import { fillOperand } from '../../../scripts/record-matrix-operands.js';
import { Random } from '../../../support/random.js';
import { defines, PROFILES, WMMA_FORMS } from './forms.js';
import { firstDifference, Registers } from './registers.js';

const ROUNDS = Number(process.env.SPLICE_TEST_ROUNDS ?? 1);

/** The share of elements that are replaced, and by what. */
const MIXES = [
  { flavour: 'gentle', share: 0.03, values: [Infinity, -Infinity] },
  { flavour: 'gentle', share: 0.15, values: [Infinity, -Infinity, NaN, 0] },
  { flavour: 'gentle', share: 1, values: [Infinity, Infinity, -Infinity, NaN] },
  // Subnormal factors, which gfx11 may flush, and sums that overflow before an infinity comes.
  { flavour: 'tiny', share: 0.03, values: [Infinity, -Infinity] },
  { flavour: 'large', share: 0.03, values: [Infinity, -Infinity] },
] as const;
const mixes = Array.from({ length: ROUNDS }, () => MIXES).flat();

function fill({ words }: Registers, random: Random, element, mix, isSum = false) {
  fillOperand(words, random, element, mix.flavour, isSum);
  const format = formatOf(element);
  const elements = new { 8: Uint8Array, 16: Uint16Array, 32: Uint32Array }[format.width](
    words.buffer,
    words.byteOffset,
    (32 * words.length) / format.width,
  );
  for (let at = 0; at < elements.length; at++) {
    if (!random.chance(mix.share)) continue;
    const value = random.pick(mix.values);
    const anyPayload = format.encode(Infinity) | random.uint32();
    elements[at] = Number.isNaN(value) ? anyPayload : format.encode(value);
  }
}

function declines(call) {
  return new CallList([call]).run(0, 0) === 0;
}

describe.each(PROFILES.map((profile) => [describeProfile(profile), profile] as const))(
  'mma under %s with NaNs and infinities',
  (_, profile) => {
    const [a, b, c, d, plain] = [4, 2, 4, 4, 4].map((count) => new Registers(count));
    const forms = PRODUCT_FORMS.filter(
      (form) =>
        form.a !== 'f64' &&
        isFloatElement(form.a) &&
        defines(profile, form) &&
        mmaFor(profile, form).asCall,
    );
    it.each(forms.map((form) => [describeProductForm(form), form] as const))('%s', (_, form) => {
      const random = new Random(6);
      const [fast, definition] = [mmaFor(profile, form), plainMma(profile, form)];
      const runsInF16 = profile.name === 'sm_90' && form.d === 'f16';
      for (const mix of mixes) {
        fill(a, random, form.a, mix);
        fill(b, random, form.b, mix);
        fill(c, random, form.c, mix, true);
        definition(plain.offsets, a.offsets, b.offsets, c.offsets);
        fast(d.offsets, a.offsets, b.offsets, c.offsets);
        expect(firstDifference(d.words, plain.words), JSON.stringify(mix)).toBeUndefined();
        if (mix.flavour !== 'gentle' || runsInF16) continue;
        expect(declines(fast.asCall(d.offsets, a.offsets, b.offsets, c.offsets))).toBe(false);
      }
    });
  },
);

describe('WMMA with NaNs and infinities', () => {
  const [a, b, c, d, plain] = [8, 8, 8, 8, 8].map((count) => new Registers(count, 64));
  const forms = WMMA_FORMS.filter((form) => isFloatElement(form.a));
  it.each(forms.map((form) => [Object.values(form).join(' '), form] as const))('%s', (_, form) => {
    const random = new Random(7);
    const [fast, definition] = [wmmaFor(form), plainWmma(form)];
    for (const mix of mixes) {
      fill(a, random, form.a, mix);
      fill(b, random, form.b, mix);
      fill(c, random, form.accumulator, mix, true);
      definition(plain.offset, a.offset, b.offset, c.offset);
      fast(d.offset, a.offset, b.offset, c.offset);
      expect(firstDifference(d.words, plain.words), JSON.stringify(mix)).toBeUndefined();
      if (mix.flavour !== 'gentle' || form.accumulator === 'f16') continue;
      expect(declines(fast.asCall(d.offset, a.offset, b.offset, c.offset))).toBe(false);
    }
  });
});
