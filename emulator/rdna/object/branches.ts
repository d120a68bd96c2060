import { signExtend } from '../../numerics/bits.js';
import { encodingAt, indexAt, type Listing } from './listing.js';

/** Indexes into a listing. */
export interface Branch {
  readonly from: number;
  readonly to: number;
}

/** The branches that name their target, in order. */
export function findBranches(listing: Listing): Branch[] {
  const { texts, addresses } = listing;
  const branches: Branch[] = [];
  texts.forEach((text, from) => {
    if (!text.startsWith('s_cbranch') && !text.startsWith('s_branch')) return;
    const distance = signExtend(encodingAt(listing, from)[0], 16);
    const to = indexAt(listing, addresses[from] + 4 + 4 * distance);
    if (to !== undefined) branches.push({ from, to });
  });
  return branches;
}
