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

/** What `logStore` works on. rdna/costs/phase-marks.ts explains its use. */
export enum StoreLogField {
  /** The WMMAs since the wave's last mark. */
  unplaced,
  length,
  firstEntry,
}

export enum StoreEntryField {
  address,
  addressHigh,
  /** As it was at the time. */
  unplaced,
  count,
}

/** So many fit into four registers. */
export const STORE_LOG_ENTRIES = 42;
