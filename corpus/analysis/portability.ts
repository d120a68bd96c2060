import type { MmaForm } from './mma.js';

/** Whether a WMMA port of a form can give the bits that ZLUDA gives. From best to worst. */
export const PORTABILITIES = ['can-match', 'structure-only', 'none'] as const;
export type Portability = (typeof PORTABILITIES)[number];

export interface PortVerdict {
  readonly portability: Portability;
  readonly reason: string;
}

const LOWERED_TO_WMMA: PortVerdict = {
  portability: 'can-match',
  reason: "ZLUDA with d4r's patches lowers it to WMMA; a port must keep its order of k",
};

/** Keyed by family, shape and the types of D, A, B and C. */
const TRANSLATED_FORMS = new Map<string, PortVerdict>([
  ['mma m16n8k8 f16.f16.f16.f16', LOWERED_TO_WMMA],
  ['mma m16n8k16 f16.f16.f16.f16', LOWERED_TO_WMMA],
  ['mma m16n8k32 f16.e4m3.e4m3.f16', LOWERED_TO_WMMA],
  ['wmma m16n16k16 f16.f16.f16.f16', LOWERED_TO_WMMA],
  [
    'mma m16n8k32 s32.s8.s8.s32',
    { portability: 'can-match', reason: 'integer sums do not depend on their order' },
  ],
  [
    'mma m16n8k16 f32.f16.f16.f32',
    {
      portability: 'structure-only',
      reason: 'ZLUDA sums it with scalar code, in an order that no WMMA has',
    },
  ],
  [
    'mma m16n8k16 f32.bf16.bf16.f32',
    {
      portability: 'structure-only',
      reason: 'ZLUDA sums it with scalar code on gfx12, and splice does not model its gfx11 path',
    },
  ],
]);

const WMMA_FACTOR_TYPES = new Set(['f16', 'bf16', 'e4m3', 'e5m2', 's8', 'u8', 's4', 'u4']);

export function portVerdictOf(form: MmaForm): PortVerdict {
  const { family, mnemonic, m, n, k, sparse, types } = form;
  const isPlain = mnemonic.includes('.row.col') && !sparse && !mnemonic.includes('.satfinite');
  const key = `${family} m${m}n${n}k${k} ${types.d}.${types.a}.${types.b}.${types.c}`;
  const known = isPlain ? TRANSLATED_FORMS.get(key) : undefined;
  if (known) return known;

  const foreign = [types.a, types.b].find((type) => !WMMA_FACTOR_TYPES.has(type));
  if (foreign) return { portability: 'none', reason: `no WMMA takes ${foreign} factors` };
  if (sparse) return { portability: 'none', reason: 'splice does not model sparse products' };
  return {
    portability: 'structure-only',
    reason: 'ZLUDA does not translate this form, so it has no bits to match',
  };
}

/** The worst verdict of several forms, or undefined if there are none. */
export function portabilityOf(forms: readonly MmaForm[]): Portability | undefined {
  const found = new Set(forms.map((form) => portVerdictOf(form).portability));
  return PORTABILITIES.findLast((portability) => found.has(portability));
}
