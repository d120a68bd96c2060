import { WRITTEN } from '../../emulator/machine/region.js';
import type { Stage } from '../../splicer/taps/stages.js';
import { instanceBytes } from '../../splicer/taps/tap-table.js';
import type { Values } from '../compare/tally.js';

/** One stage of a whole run, in the order block, instance, row, column. */
export interface StageDump extends Values {
  readonly stage: Stage;
  readonly blocks: number;
  /** Per block. */
  readonly instances: number;
}

/** Stands where nothing was written. It is a NaN in every float format. */
const FILLER = 0xff;

/** A copy of one block's values, up to the last instance that holds any. */
export function trimToWritten({ bytes, flags }: Values, stage: Stage): Values {
  let end = flags.length;
  while (end > 0 && (flags[end - 1] & WRITTEN) === 0) end--;
  const length = Math.ceil(end / instanceBytes(stage)) * instanceBytes(stage);
  const copy = { bytes: new Uint8Array(length).fill(FILLER), flags: new Uint8Array(length) };
  for (let index = 0; index < end; index++) {
    if ((flags[index] & WRITTEN) === 0) continue;
    copy.bytes[index] = bytes[index];
    copy.flags[index] = WRITTEN;
  }
  return copy;
}

/** @param blocks By block, then by stage. A block with fewer instances than others is padded. */
export function assembleDumps(
  stages: readonly Stage[],
  blocks: readonly (readonly Values[])[],
): StageDump[] {
  return stages.map((stage, place) => {
    const stride = blocks.reduce((most, block) => Math.max(most, block[place].bytes.length), 0);
    const bytes = new Uint8Array(blocks.length * stride).fill(FILLER);
    const flags = new Uint8Array(bytes.length);
    blocks.forEach((block, index) => {
      bytes.set(block[place].bytes, index * stride);
      flags.set(block[place].flags, index * stride);
    });
    return { stage, blocks: blocks.length, instances: stride / instanceBytes(stage), bytes, flags };
  });
}
