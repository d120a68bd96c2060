import type { Listing } from '../object/listing.js';

/** gfx11 asks for the old value with `glc`, and gfx12 with a hint. LLVM asks only if it is used. */
const RETURNS = /^(global|flat|buffer)_atomic_.*( glc|RETURN)|^ds_\w+_rtn_/;
/** Its loop uses the old value only to try again. */
const SWAPS = /_cmp(swap|store)_/;

/** The index of the first atomic whose old value the code uses, or -1. */
export function findReturningAtomic({ texts }: Listing): number {
  return texts.findIndex((text) => RETURNS.test(text) && !SWAPS.test(text));
}
