/** Scalar registers by their number in the encoding, then some of the emulator's own. */
export const Sgpr = {
  vcc: 106,
  ttmp: 108,
  m0: 125,
  exec: 126,
  /** Two words that stay 0, for reading `null`. */
  zeros: 128,
  ones: 130,
  /** 0 or 1, and then a word that stays 0. */
  scc: 132,
  /** A lane mask on its way to its destination. */
  staging: 134,
  /** EXEC, while DPP narrows it. */
  savedExec: 136,
  /** Takes what is written to `null`. It is last, since a load may give it many words. */
  sink: 138,
  count: 140,
} as const;

/** The vector registers past the hardware's 256 hold operands and results on their way. */
export const Vgpr = {
  architectural: 256,
  laneIds: 256,
  /** Two for each of three sources. */
  sources: 257,
  /** Two. */
  result: 263,
  /** Two. A SIMD routine computes all lanes into these, and the active ones are then copied out. */
  unmasked: 265,
  /** A source after DPP, or one that the other half of a dual instruction overwrites. */
  moved: 267,
  /** Eight each for a WMMA's A, B and C. */
  matrices: 268,
  /** Four, with the words of `StoreLogField`, by which each WMMA is given its phase. */
  storeLog: 292,
  count: 296,
} as const;

/** In the heap, a wave's scalar registers follow its vector ones. This counts bytes from v0. */
export function sgprOffset(waveSize: number, register: number): number {
  return 4 * (waveSize * Vgpr.count + register);
}

/** Lanes are handled 32 at a time: a wave64 register is two such rows. */
export const ROW_LANES = 32;
export const ROW_BYTES = 4 * ROW_LANES;

export function sgprName(register: number): string {
  if (register === Sgpr.vcc) return 'vcc';
  return register === Sgpr.vcc + 1 ? 'vcc_hi' : `s${register}`;
}
