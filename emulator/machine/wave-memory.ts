import { kernelFault, type SourceLocation, type SpliceError } from '../../support/errors.js';
import type { VectorClock } from './barriers.js';
import { alignUp, type Block } from './block.js';
import { PRIVATE_APERTURE_HIGH, SHARED_APERTURE_HIGH } from './device.js';
import { writes, type AccessKind } from './race-detector.js';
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

  /** Nearly always all lanes are in one region, so each round takes all that its region holds. */
  private resolveHalf(operation: MemoryOperation, lanes: number, firstLane: number): void {
    let rest = lanes | 0;
    while (rest !== 0) {
      const lane = firstLane + lowestLane(rest);
      const address = this.addresses[lane];
      const isGeneric = operation.space === 'generic';
      const space = isGeneric ? spaceOf(address) : operation.space;
      if (space === 'private') {
        const offset = isGeneric ? address - PRIVATE_APERTURE : address;
        this.heapOffsets[lane] = this.resolvePrivate(operation, lane, offset);
        rest &= rest - 1;
        continue;
      }

      const aperture = isGeneric && space === 'shared' ? SHARED_APERTURE : 0;
      const region = this.regionOf(operation, space, lane, address - aperture);
      const placed = this.place(operation, region, region.base + aperture, rest, firstLane);
      if (region.writable) this.record(operation, region, placed, firstLane);
      rest &= ~placed;
    }
  }

  private regionOf(
    operation: MemoryOperation,
    space: AddressSpace,
    lane: number,
    address: number,
  ): Region {
    const { shared, device } = this.block;
    const region = space === 'shared' ? shared : device.find(address, operation.bytes);
    if (!region?.holds(address, operation.bytes)) {
      throw this.outOfBounds(operation, lane, address, region);
    }
    if (!region.writable && writes(operation.kind)) {
      throw this.fault('read-only-write', operation, lane, `in ${region.label}, a read-only one`);
    }
    return region;
  }

  /** Sets the heap offsets of the lanes whose bytes lie in the region, and returns those lanes. */
  private place(
    operation: MemoryOperation,
    region: Region,
    base: number,
    lanes: number,
    firstLane: number,
  ): number {
    const { addresses, heapOffsets } = this;
    const { heapOffset } = region;
    const lastOffset = region.size - operation.bytes;
    const baseBits = base | 0;
    const alignmentBits = operation.alignment - 1;
    let placed = 0;
    for (let rest = lanes; rest !== 0; rest &= rest - 1) {
      const lane = firstLane + lowestLane(rest);
      const distance = addresses[lane] - base;
      if (!(distance >= 0 && distance <= lastOffset)) continue;
      const offset = distance | 0;
      if (((baseBits + offset) & alignmentBits) !== 0) {
        throw this.misaligned(operation, lane, addresses[lane]);
      }
      heapOffsets[lane] = heapOffset + offset;
      placed |= rest & -rest;
    }
    return placed;
  }

  private record(
    operation: MemoryOperation,
    region: Region,
    lanes: number,
    firstLane: number,
  ): void {
    const { heapOffsets } = this;
    const { races, shared } = this.block;
    const { shadow, heapOffset } = region;
    const { bytes, kind, location } = operation;
    const access = races.begin(this.wave, this.clock, kind, location);
    let cell = -1;
    let nextCell = 0;
    for (let rest = lanes; rest !== 0; rest &= rest - 1) {
      const lane = firstLane + lowestLane(rest);
      const first = heapOffsets[lane] - heapOffset;
      for (let index = first; index < first + bytes; index++) {
        if (shadow[index] !== cell) {
          cell = shadow[index];
          nextCell = races.nextCell(access, region, index) | 0;
          if (region === shared && (cell & WRITTEN) === 0) this.unwritten(operation, lane, index);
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

function lowestLane(lanes: number): number {
  return 31 - Math.clz32(lanes & -lanes);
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
