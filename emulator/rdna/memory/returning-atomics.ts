import { remembered } from '../../../support/lazy.js';
import type { Listing } from '../object/listing.js';

/** gfx11 asks for the old value with `glc`, and gfx12 with a hint. LLVM asks only if it is used. */
const RETURNS = /^(global|flat|buffer)_atomic_.*( glc|RETURN)/;

const known = new WeakMap<Listing, boolean>();

/** Of those that can reach global memory. */
export function hasReturningAtomic(listing: Listing): boolean {
  return remembered(known, listing, () => listing.texts.some((text) => RETURNS.test(text)));
}
