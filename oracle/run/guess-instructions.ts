import type { RunRequest, Side } from './request.js';
import { warpsPerBlock } from './with-room.js';

export type ExpectedRun = Pick<Side, 'statementCount'> & Pick<RunRequest, 'launch' | 'blocks'>;

/** What its blocks and `moreBlocks` execute, if the entry has no loops and every warp runs all of it. */
export function guessInstructions(
  { statementCount = 0, launch, blocks }: ExpectedRun,
  moreBlocks = 0,
): number {
  return statementCount * warpsPerBlock(launch) * (blocks.length + moreBlocks);
}
