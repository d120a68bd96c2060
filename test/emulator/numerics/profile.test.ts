import { expect, it } from 'vitest';
import type { ProductForm } from '../../../emulator/numerics/matrix/product-form.js';
import { mmaFor } from '../../../emulator/numerics/matrix/mma.js';
import { parseProfile } from '../../../emulator/numerics/profile.js';
import { SpliceError } from '../../../support/errors.js';
import { radeonProfile } from './forms.js';

function failureOf(action: () => unknown) {
  try {
    action();
  } catch (error) {
    if (error instanceof SpliceError) return [error.status, error.message, error.diagnostic.hint];
  }
  return undefined;
}

it('refuses an unknown profile, and a Radeon profile without a target', () => {
  expect(failureOf(() => parseProfile('sm_89'))).toEqual([
    2,
    "unknown numerics profile 'sm_89'",
    'The profiles are zluda, wmma, sm_90, exact.',
  ]);
  expect(failureOf(() => parseProfile('zluda'))).toEqual([
    2,
    "the numerics profile 'zluda' needs a target",
    'Name one, such as --target gfx1100.',
  ]);
});

it('names the profiles that define a form when this one does not', () => {
  const zluda = radeonProfile('zluda', 'gfx1100');
  const form: ProductForm = { shape: 'm16n8k8', a: 'bf16', b: 'bf16', c: 'f32', d: 'f32' };
  expect(failureOf(() => mmaFor(zluda, form))).toEqual([
    3,
    'the profile zluda on gfx1100 does not define mma.m16n8k8.row.col.f32.bf16.bf16.f32',
    'These do: --numerics wmma, sm_90 or exact.',
  ]);
  expect(failureOf(() => mmaFor(zluda, { ...form, a: 'tf32', b: 'tf32' }))?.[2]).toBe(
    'These do: --numerics sm_90 or exact.',
  );
  expect(failureOf(() => mmaFor(zluda, { ...form, shape: 'm16n8k32' }))?.[1]).toBe(
    'no profile defines mma.m16n8k32.row.col.f32.bf16.bf16.f32',
  );
});
