/** Compiled into both the SIMD module and the PTX emulator, so that they agree. */

/** Two values stand in exactly one of these relations. A comparison accepts a set of them. */
export const LESS = 1;
export const EQUAL = 2;
export const GREATER = 4;
export const UNORDERED = 8;

/** Copies a result to the lanes that run an instruction: the list's, as far as the guard lets them. */
export enum MergeField {
  to,
  from,
  /** 0 for a predicate. */
  rows,
  guard,
  guardFlip,
}

export enum ShuffleMode {
  up,
  down,
  bfly,
  idx,
}

export enum ShuffleField {
  mode,
  d,
  p,
  a,
  b,
  c,
}
