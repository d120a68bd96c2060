import { kernelFault, type SourceLocation, type SpliceError } from '../../support/errors.js';
import type { VectorClock } from './barriers.js';
import { alignUp, type Block } from './block.js';
import { PRIVATE_APERTURE_HIGH, SHARED_APERTURE_HIGH } from './device.js';
import { writes, type Access, type AccessKind } from './race-detector.js';
import { WRITTEN, type Region } from './region.js';

/** `global` also covers constant memory and the parameter block. */
export type AddressSpace = 'global' | 'shared' | 'private' | 'generic';

/** What is known of a memory instruction once it is decoded. */
export interface MemoryOperation {
  readonly space: AddressSpace;
  readonly kind: AccessKind;
  /** Per lane. */
  readonly bytes: number;
  /** A power of two, of which each address must be a multiple; 1 where the hardware does not care. */
  readonly alignment: number;
  /** The same object each time the instruction runs: accesses are told apart by its identity. */
  readonly location: SourceLocation;
}

const WORD = 2 ** 32;
const SHARED_APERTURE = SHARED_APERTURE_HIGH * WORD;
const PRIVATE_APERTURE = PRIVATE_APERTURE_HIGH * WORD;

/** One wave's way to memory. Every access of either emulator is checked here. */
export class WaveMemory {
  /** Set these before `resolve`. A 64-bit address is `high * 2 ** 32 + low`, both unsigned. */
  readonly addresses = new Float64Array(64);
  private readonly heapOffsets = new Int32Array(64);
  private readonly privateBytes: number;
  private readonly privateStride: number;
  private readonly privateOffset: number;

  constructor(
    private readonly block: Block,
    private readonly wave: number,
    private readonly clock: VectorClock,
  ) {
    this.privateBytes = block.kernel.privateBytes;
    this.privateStride = alignUp(this.privateBytes, 16);
    this.privateOffset = block.device.arena.allocate(this.privateStride * block.kernel.waveSize);
  }

  start(): void {
    const { device, kernel } = this.block;
    device.fillWithPoison(this.privateOffset, this.privateStride * kernel.waveSize);
  }

  /**
   * Checks the access of each lane in the mask (`highLanes` is for wave64), records it, and returns
   * each lane's byte offset into the heap. The caller moves the bytes, before the next call.
   */
  resolve(operation: MemoryOperation, lanes: number, highLanes = 0): Int32Array {
    this.resolveHalf(operation, lanes, 0);
    if (highLanes !== 0) this.resolveHalf(operation, highLanes, 32);
    return this.heapOffsets;
  }

  private resolveHalf(operation: MemoryOperation, lanes: number, firstLane: number): void {
    const { addresses, heapOffsets, block } = this;
    const { bytes, alignment, kind } = operation;
    let access: Access | undefined;
    let cell = -1;
    let nextCell = 0;

    for (let rest = lanes | 0; rest !== 0; rest &= rest - 1) {
      const lane = firstLane + 31 - Math.clz32(rest & -rest);
      let address = addresses[lane];
      let space = operation.space;
      if (space === 'generic') {
        space = spaceOf(address);
        if (space !== 'global') address -= space === 'shared' ? SHARED_APERTURE : PRIVATE_APERTURE;
      }
      if (space === 'private') {
        heapOffsets[lane] = this.resolvePrivate(operation, lane, address);
        continue;
      }

      const region = space === 'shared' ? block.shared : block.device.find(address, bytes);
      if (!region || address < 0 || address + bytes > region.base + region.size) {
        throw this.outOfBounds(operation, lane, address, region);
      }
      if ((address & (alignment - 1)) !== 0) throw this.misaligned(operation, lane, address);
      const first = (address - region.base) | 0;
      heapOffsets[lane] = region.heapOffset + first;
      if (!region.writable) {
        if (!writes(kind)) continue;
        throw this.fault('read-only-write', operation, lane, `in ${region.label}, a read-only one`);
      }

      access ??= block.races.begin(this.wave, this.clock, kind, operation.location);
      const { shadow } = region;
      // A generic access can change region between lanes, and only shared reads need this check.
      if (operation.space === 'generic') cell = -1;
      for (let index = first; index < first + bytes; index++) {
        if (shadow[index] !== cell) {
          cell = shadow[index];
          nextCell = block.races.nextCell(access, region, index);
          if (space === 'shared' && (cell & WRITTEN) === 0) this.unwritten(operation, lane, index);
        }
        shadow[index] = nextCell;
      }
    }
  }

  private resolvePrivate(operation: MemoryOperation, lane: number, address: number): number {
    if (address < 0 || address + operation.bytes > this.privateBytes) {
      const where = `at offset ${address} of private memory, which has ${this.privateBytes} bytes`;
      throw this.fault('out-of-bounds', operation, lane, where);
    }
    if ((address & (operation.alignment - 1)) !== 0) {
      throw this.misaligned(operation, lane, address);
    }
    return this.privateOffset + lane * this.privateStride + address;
  }

  private unwritten({ kind, location }: MemoryOperation, lane: number, byte: number): void {
    if (kind === 'write' || kind === 'atomic-write') return;
    this.block.findings.add({
      code: 'unwritten-shared-read',
      message: `${this.describe(lane)} reads byte ${byte} of shared memory, which nothing wrote`,
      location,
    });
  }

  private outOfBounds(
    operation: MemoryOperation,
    lane: number,
    address: number,
    region: Region | undefined,
  ): SpliceError {
    const near = region ?? nearest(this.block.device.regions, address);
    const where = near
      ? `at offset ${address - near.base} of ${near.label}, which has ${near.size} bytes`
      : `at 0x${address.toString(16)}, which is in no allocation`;
    return this.fault('out-of-bounds', operation, lane, where);
  }

  private misaligned(operation: MemoryOperation, lane: number, address: number): SpliceError {
    const where = `at 0x${address.toString(16)}, which is not a multiple of ${operation.alignment}`;
    return this.fault('misaligned-access', operation, lane, where);
  }

  private fault(
    code: string,
    operation: MemoryOperation,
    lane: number,
    where: string,
  ): SpliceError {
    const { kind, bytes, location } = operation;
    const action = `${writes(kind) ? 'writes' : 'reads'} ${bytes} bytes`;
    return kernelFault(code, `${this.describe(lane)} ${action} ${where}`, { location });
  }

  private describe(lane: number): string {
    return `${this.block.describe()}, warp ${this.wave}, lane ${lane}`;
  }
}

function spaceOf(genericAddress: number): AddressSpace {
  if (genericAddress < SHARED_APERTURE) return 'global';
  if (genericAddress < SHARED_APERTURE + WORD) return 'shared';
  const isPrivate = genericAddress >= PRIVATE_APERTURE && genericAddress < PRIVATE_APERTURE + WORD;
  return isPrivate ? 'private' : 'global';
}

/** The region that a stray address most likely belongs to, if one is within 2 GiB. */
function nearest(regions: readonly Region[], address: number): Region | undefined {
  const distance = ({ base, size }: Region): number =>
    Math.max(base - address, address - (base + size - 1), 0);
  const [closest] = regions.toSorted((first, second) => distance(first) - distance(second));
  return distance(closest) < WORD / 2 ? closest : undefined;
}
