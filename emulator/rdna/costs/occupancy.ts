/**
 * How many waves fit on a SIMD, with the sizes and the formula of LLVM 22's AMDGPU backend.
 *
 * It is the least of three limits: the SIMD's VGPRs, the 64 KiB of LDS that a compute unit's two
 * SIMDs share, and their 32 wave slots and 16 barriers. In WGP mode, four SIMDs share twice as
 * much. Like LLVM, this does not round the VGPR limit down to whole blocks. A test holds it against
 * `llc`.
 */
import { alignUp } from '../../machine/block.js';
import type { WaveSize } from '../object/listing.js';
import type { BlockShape } from './execution.js';

const WAVE_SLOTS = 16;

/** For wave32. Wave64 halves both numbers. */
const USUAL_VGPRS = { registers: 1024, granule: 16 };
const LARGE_VGPRS = { registers: 1536, granule: 24 };
const HAS_LARGE_VGPRS = new Set(['gfx1100', 'gfx1101', 'gfx1151', 'gfx1200', 'gfx1201']);

/** What the blocks on one compute unit, or on a workgroup processor of two, share. */
const UNITS = {
  cu: { simds: 2, ldsBytes: 65536, barriers: 16 },
  wgp: { simds: 4, ldsBytes: 131072, barriers: 32 },
} as const;

export interface KernelNeeds {
  readonly vgprs: number;
  readonly waveSize: WaveSize;
  readonly workgroupMode: keyof typeof UNITS;
}

export interface Occupancy {
  /** Out of 16. SGPRs never limit it on these processors. */
  readonly wavesPerSimd: number;
  /** Empty if all 16 fit. `blockSize` means that whole blocks leave some of the slots unused. */
  readonly limitedBy: readonly ('vgprs' | 'lds' | 'blockSize')[];
}

export function occupancyOf(processor: string, needs: KernelNeeds, block: BlockShape): Occupancy {
  const { simds, ldsBytes, barriers } = UNITS[needs.workgroupMode];
  const { registers, granule } = HAS_LARGE_VGPRS.has(processor) ? LARGE_VGPRS : USUAL_VGPRS;
  const rows = needs.waveSize / 32;
  const wavesOf = (blocks: number): number => Math.ceil((blocks * block.waves) / simds);
  // A block of one wave needs no barrier.
  const blocksInSlots = Math.min(
    Math.floor((WAVE_SLOTS * simds) / block.waves),
    block.waves > 1 ? barriers : Infinity,
  );
  const limits = {
    vgprs: Math.floor(registers / alignUp(rows * needs.vgprs, granule)),
    lds: wavesOf(Math.floor(ldsBytes / block.ldsBytes)),
    blockSize: wavesOf(blocksInSlots),
  };
  const wavesPerSimd = Math.max(1, Math.min(...Object.values(limits)));
  const limitedBy = (['vgprs', 'lds', 'blockSize'] as const).filter(
    (name) => limits[name] <= wavesPerSimd && wavesPerSimd < WAVE_SLOTS,
  );
  return { wavesPerSimd, limitedBy };
}
