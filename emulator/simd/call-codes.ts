/** Compiled into both the SIMD module and its caller, so that they agree on a call's words. */

/** A call is its head, then d, a, b and c. */
export const CALL_WORDS = 5;
export const FORM_BITS = 3;

/**
 * The low bits of a call's head. The rest is the routine's index in the function table, or for
 * `arrangeHalves` its two shifts.
 */
export enum CallForm {
  /** d is the heap offset of a record, which the routine gets with the base and the lanes. */
  record,
  oneSource,
  twoSources,
  threeSources,
  arrangeHalves,
}

/** What `placeWmmas` works on. rdna/costs/phase-marks.ts explains its use. */
export enum PlacingField {
  /** The WMMAs that no tap has followed yet. */
  unplaced,
  /** Those that a tap of the latest stage has followed, and that no mark counts yet. */
  placed,
  /** The addresses of that stage. */
  stageStart,
  stageStartHigh,
  /** 0 stands for all addresses, in a wave whose taps nobody follows. */
  stageBytes,
  count,
}
