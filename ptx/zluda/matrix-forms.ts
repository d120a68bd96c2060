/** Which matrix products ZLUDA with d4r's patches translates, and what that means for a port. */
import type { MmaForm } from '../instruction/mma.js';
import { shapeName } from '../instruction/modifiers.js';

/** Whether a WMMA port of a form can give the bits that ZLUDA gives. From best to worst. */
export const PORTABILITIES = ['can-match', 'structure-only', 'none'] as const;
export type Portability = (typeof PORTABILITIES)[number];

export interface PortVerdict {
  readonly portability: Portability;
  readonly reason: string;
}

/** What ZLUDA turns a product into. emulator/zluda/ has the arithmetic of all but `bf16`. */
type LoweringKind = 'wmma' | 'integer' | 'dot2' | 'bf16';

/** Keyed by family, shape and the types of D, A, B and C. */
const LOWERINGS = new Map<string, LoweringKind>([
  ['mma m16n8k8 f16.f16.f16.f16', 'wmma'],
  ['mma m16n8k16 f16.f16.f16.f16', 'wmma'],
  ['mma m16n8k32 f16.e4m3.e4m3.f16', 'wmma'],
  ['wmma m16n16k16 f16.f16.f16.f16', 'wmma'],
  ['mma m16n8k32 s32.s8.s8.s32', 'integer'],
  ['mma m16n8k16 f32.f16.f16.f32', 'dot2'],
  ['mma m16n8k16 f32.bf16.bf16.f32', 'bf16'],
]);

const REASONS: Readonly<Record<LoweringKind | 'untranslated', string>> = {
  wmma: "ZLUDA with d4r's patches lowers it to WMMA; a port must keep its order of k",
  integer: 'integer sums do not depend on their order',
  dot2: 'ZLUDA sums it with scalar code, in an order that no WMMA has',
  bf16: 'ZLUDA sums it with scalar code on gfx12, and splice does not model its gfx11 path',
  untranslated: 'ZLUDA does not translate this form, so it has no bits to match',
};

const WMMA_FACTOR_TYPES = new Set(['f16', 'bf16', 'e4m3', 'e5m2', 's8', 'u8']);

/** Undefined if ZLUDA does not translate the form. */
export function loweringOf(form: Omit<MmaForm, 'mnemonic'>): LoweringKind | undefined {
  const { family, layouts, sparse, saturation, types } = form;
  if (layouts.join() !== 'row,col' || sparse || saturation) return undefined;
  return LOWERINGS.get(`${family} ${shapeName(form)} ${types.d}.${types.a}.${types.b}.${types.c}`);
}

/** Undefined for the forms that the headers, the translator and the `wmma` numerics all take. */
export function whyNoWmmaComputes({
  types,
  sparse,
  family,
  k,
  mnemonic,
}: MmaForm): string | undefined {
  const foreign = [types.a, types.b].find((type) => !WMMA_FACTOR_TYPES.has(type));
  if (foreign) return `splice has no WMMA for ${foreign} factors`;
  if (sparse) return 'splice does not model sparse products';
  if (mnemonic.includes('.block_scale')) return 'no WMMA scales its factors';
  return family === 'mma' && k === 4 ? 'no WMMA has this shape' : undefined;
}

export function portVerdictOf(form: MmaForm): PortVerdict {
  const obstacle = whyNoWmmaComputes(form);
  if (obstacle) return { portability: 'none', reason: obstacle };
  const lowering = loweringOf(form) ?? 'untranslated';
  const canMatch = lowering === 'wmma' || lowering === 'integer';
  return { portability: canMatch ? 'can-match' : 'structure-only', reason: REASONS[lowering] };
}

/** The worst verdict of several forms, or undefined if there are none. */
export function portabilityOf(forms: readonly MmaForm[]): Portability | undefined {
  const found = new Set(forms.map((form) => portVerdictOf(form).portability));
  return PORTABILITIES.findLast((portability) => found.has(portability));
}
