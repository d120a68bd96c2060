/** An atomic that the hardware lacks becomes a load and then a compare-and-swap loop. */
import { remembered } from '../../../support/lazy.js';
import type { Instruction } from '../instruction.js';
import type { Listing } from '../object/listing.js';

const LOOP_HEAD_INSTRUCTIONS = 48;
const SWAPS = /_cmp(swap|store)_/;
const ENDS = /^s_barrier|^s_endpgm/;

const known = new WeakMap<Listing, boolean>();

export function hasCompareAndSwap(listing: Listing): boolean {
  return remembered(known, listing, () => listing.texts.some((text) => SWAPS.test(text)));
}

/** The loop checks what its load saw, so a plain load shortly before one counts as atomic. */
export function startsCompareAndSwap({ site }: Instruction): boolean {
  const following = site.following(LOOP_HEAD_INSTRUCTIONS);
  return SWAPS.test(following.find((text) => SWAPS.test(text) || ENDS.test(text)) ?? '');
}
