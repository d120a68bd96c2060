// scripts/check-translated-forms.ts runs every form. These tests run a spread of each family.
import { expect, it } from 'vitest';
import { casesOf } from '../../../scripts/conformance/families.js';
import { blackwellCases } from '../../../scripts/translation/blackwell-forms.js';
import { checkForms } from '../../../scripts/translation/forms.js';
import { parseTarget } from '../../../support/target.js';

it.each([
  ['integer', 12, 'gfx1100'],
  ['float', 9, 'gfx1201'],
  ['convert', 23, 'gfx1100'],
  ['compare', 29, 'gfx1201'],
  ['warp', 4, 'gfx1100'],
  ['memory', 13, 'gfx1201'],
  ['matrix', 11, 'gfx1201-fp8'],
  ['image', 19, 'gfx1100'],
  ['blackwell', 5, 'gfx1201'],
  ['approximate', 3, 'gfx1100'],
])("translates %s forms to code that gives the emulator's bits", async (family, step, target) => {
  const all = family === 'blackwell' ? blackwellCases() : [...casesOf(family)];
  const cases = all.filter((_, index) => index % step === 0);
  const results = await checkForms(cases, parseTarget(target));
  expect(results.filter(({ kind }) => kind === 'different' || kind === 'broken')).toEqual([]);
  expect(results.filter(({ kind }) => kind === 'equal').length).toBeGreaterThan(cases.length / 2);
});

it("flushes a texel that rounds up to f16's least normal value, as the Radeon's conversion does", async () => {
  const cases = [...casesOf('texel')].filter(({ name }) =>
    name.includes('kind of f32 texel, read'),
  );
  expect(await checkForms(cases, parseTarget('gfx1201'))).toMatchObject([{ kind: 'equal' }]);
});
