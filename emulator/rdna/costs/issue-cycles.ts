/**
 * The fewest cycles for which an instruction holds its SIMD's vector unit. WMMAs and other vector
 * instructions take turns there, so their sum is a floor. Other classes issue beside them, from
 * other waves, and count as 0. docs/checking.md has the sources.
 */
import type { GfxFamily } from '../../../support/target.js';
import type { InstructionClass } from '../effects.js';

type Prices = readonly (readonly [mnemonic: RegExp, cycles: number])[];

/** The first row that fits counts. These are wave32's figures; wave64 needs at least as many. */
const VECTOR_CYCLES: Prices = [
  [/^v_(s_)?(rcp|rsq|sqrt|exp|log|sin|cos)_/, 4],
  [/^v_mad_(co_)?[iu]64_[iu]32/, 4],
  [/^v_(lshl|lshr|ashr)rev_[bi]64/, 2],
];

const WMMA_CYCLES: Readonly<Record<GfxFamily, Prices>> = {
  gfx11: [
    [/_iu4/, 16],
    [/_16x16x16_/, 32],
  ],
  gfx12: [
    [/_16x16x16_b?f16/, 16],
    [/_16x16x16_iu4/, 4],
    [/_16x16x(16|32)_/, 8],
  ],
};

/** `mnemonic` may have its encoding's suffix. A dual-issue pair counts as its first half. */
export function issueCyclesOf(mnemonic: string, name: InstructionClass, family: GfxFamily): number {
  if (name !== 'wmma' && name !== 'vector') return 0;
  const prices = name === 'wmma' ? WMMA_CYCLES[family] : VECTOR_CYCLES;
  return prices.find(([pattern]) => pattern.test(mnemonic))?.[1] ?? 1;
}
