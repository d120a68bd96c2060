/** Compiled into both the SIMD module and its caller, so that they agree. */

export enum ElementCode {
  f16,
  bf16,
  tf32,
  f32,
  e4m3,
  e5m2,
  /** e4m3 widened by value, so that its subnormals have exponents of their own. */
  e4m3AsF16,
  s4,
  u4,
  s8,
  u8,
  s32,
}

/** The Radeon's come first. */
export enum StepCode {
  gfx11,
  /** One pair of products to a step, as in `v_dot2`. */
  gfx12Pair,
  gfx12TwoPairs,
  gfx12Fp8,
  h100,
  h100ToF16,
  exact,
  integer,
}

/** A tile's line has 16 four-byte entries. */
export const LINE_BYTES = 64;
/** A slot holds one k of an operand: a line of values, then their exponents. */
export const SLOT_BYTES = 128;
/** The two slots after the last k stay +0. */
export const ZERO_SLOT = 32;

/** The record of a matrix product. */
export enum ProductField {
  step,
  stepLength,
  /** The heap offset of a table with `length` slot offsets for each line. */
  orders,
  length,
  /** The lines come in runs of this many with one order. */
  linesPerOrder,
  addsCLast,
  depth,
  aElement,
  bElement,
  sumElement,
  /** For a WMMA: a table of the offset of each 16 words of A or B, by ascending k. */
  words,
  /** For a WMMA: a table of the offset of each row of C or D. */
  rows,
  /** Each operand has room for four registers. A WMMA gives only its first. */
  d = 12,
  a = 16,
  b = 20,
  c = 24,
  /** 1 if a disturbance applies. */
  onWmma = 28,
  /** ZLUDA's shift multiplies each product by 2 to this power. Only a disturbance can tell. */
  scale,
  /** 1 if the rounding to an f16 D flushes. */
  flushesResult,
  count,
}
