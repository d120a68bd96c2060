import { createHash } from 'node:crypto';
import { defaultBase, type Launch } from '../../emulator/machine/launch.js';
import type { Approximation } from './form.js';

export const MODULE_HEADER = '.version 8.4\n.target sm_90\n.address_size 64\n';

/** A run of equally wide results in one allocation. */
export interface Column {
  readonly name: string;
  readonly allocation: number;
  readonly offset: number;
  readonly elementBytes: number;
  readonly count: number;
}

/** A launch that both the card and the emulator run, and the part of its result that counts. */
export interface Case {
  readonly name: string;
  readonly ptx: string;
  readonly launch: Launch;
  readonly columns: readonly Column[];
  /** The operands behind each element of the `%d` columns. */
  readonly rows?: readonly (readonly bigint[])[];
  readonly approximation?: Approximation;
}

/** The memory of a kernel that takes one pointer per buffer, then `spareWords` more words. */
export function pointerArguments(
  buffers: readonly Uint8Array[],
  spareWords = 0,
): Pick<Launch, 'args' | 'allocations' | 'pointers'> {
  return {
    args: new Uint8Array(8 * (buffers.length + spareWords)),
    allocations: buffers.map((bytes, index) => ({ base: defaultBase(index), bytes })),
    pointers: buffers.map((_, allocation) => ({
      argumentOffset: 8 * allocation,
      allocation,
      offset: 0,
    })),
  };
}

export function columnBytes(allocations: readonly Uint8Array[], column: Column): Uint8Array {
  const { allocation, offset, elementBytes, count } = column;
  return allocations[allocation].subarray(offset, offset + elementBytes * count);
}

/** Changes whenever the code or the input does, so that a stale recording is noticed. */
export function fingerprintOf({ ptx, launch }: Case): string {
  const hash = createHash('sha256').update(ptx.replaceAll(/\s+/g, ' '));
  const { kernel, grid, block, images } = launch;
  hash.update(JSON.stringify([kernel, grid, block, images]));
  for (const { bytes } of launch.allocations) hash.update(bytes);
  return hash.digest('hex').slice(0, 8);
}
