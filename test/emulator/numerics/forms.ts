import type { ProductForm } from '../../../emulator/numerics/matrix/product-form.js';
import { mmaFor } from '../../../emulator/numerics/matrix/mma.js';
import type { WmmaForm } from '../../../emulator/numerics/matrix/wmma-form.js';
import { parseProfile, type Profile } from '../../../emulator/numerics/profile.js';
import { SpliceError } from '../../../support/errors.js';
import { DEFAULT_TARGETS, parseTarget } from '../../../support/target.js';

export function radeonProfile(name: string, target: string) {
  return parseProfile(name, { target: parseTarget(target) });
}

export const PROFILES = [
  parseProfile('sm_90'),
  parseProfile('exact'),
  ...['zluda', 'wmma'].flatMap((name) =>
    DEFAULT_TARGETS.map((target) => radeonProfile(name, target)),
  ),
];

export function defines(profile: Profile, form: ProductForm) {
  try {
    mmaFor(profile, form);
    return true;
  } catch (error) {
    if (error instanceof SpliceError) return false;
    throw error;
  }
}

type Operation = Omit<WmmaForm, 'family' | 'waveSize'>;

const BOTH_FAMILIES: Operation[] = [
  { k: 16, a: 'f16', b: 'f16', accumulator: 'f32' },
  { k: 16, a: 'bf16', b: 'bf16', accumulator: 'f32' },
  { k: 16, a: 'f16', b: 'f16', accumulator: 'f16' },
  { k: 16, a: 'bf16', b: 'bf16', accumulator: 'bf16' },
  { k: 16, a: 's8', b: 'u8', accumulator: 's32' },
  { k: 16, a: 'u8', b: 's8', accumulator: 's32', clamp: true },
  { k: 16, a: 's4', b: 'u4', accumulator: 's32', clamp: true },
];

const GFX12_ONLY: Operation[] = [
  { k: 16, a: 'e4m3', b: 'e4m3', accumulator: 'f32' },
  { k: 16, a: 'e4m3', b: 'e5m2', accumulator: 'f32' },
  { k: 16, a: 'e5m2', b: 'e5m2', accumulator: 'f32' },
  { k: 32, a: 'u4', b: 's4', accumulator: 's32' },
];

export const WMMA_FORMS = ([32, 64] as const).flatMap((waveSize): WmmaForm[] => [
  ...BOTH_FAMILIES.map((operation) => ({ family: 'gfx11' as const, waveSize, ...operation })),
  ...[...BOTH_FAMILIES, ...GFX12_ONLY].map((operation) => ({
    family: 'gfx12' as const,
    waveSize,
    ...operation,
  })),
]);
