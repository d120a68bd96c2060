import { volume, type Dim3 } from '../../emulator/machine/launch.js';
import { cannotRun } from '../../support/errors.js';
import { Random } from '../../support/random.js';

const MAX_BLOCKS = 2 ** 24;

/**
 * Up to `limit` block numbers in order: the first and the last, which lie on every border, and a
 * seeded choice of the others. An even stride could keep to one column of the grid.
 */
export function sampleBlocks(grid: Dim3, limit?: number, seed = 0): number[] {
  const total = volume(grid);
  if (Math.min(total, limit ?? total) > MAX_BLOCKS) {
    const message = `the grid has ${total} blocks, and at most ${MAX_BLOCKS} can be run`;
    throw cannotRun('too-many-blocks', message);
  }
  if (limit === undefined || limit >= total)
    return Array.from({ length: total }, (_, index) => index);
  const chosen = new Set([0, total - 1].slice(0, limit));
  const random = new Random(seed);
  while (chosen.size < limit) chosen.add(random.integer(0, total - 1));
  return [...chosen].sort((first, second) => first - second);
}
