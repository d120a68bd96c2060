import { kernelFault, SpliceError, type SourceLocation } from '../../support/errors.js';
import { heapMemory } from '../simd/heap.js';
import { setMachineHost, simd, type MachineHost } from '../simd/routines.js';
import { alignUp, type Block } from './block.js';
import { KIND_CODES, reads, writes, type AccessKind, type Knowledge } from './race-detector.js';
import { PRIVATE_APERTURE_HIGH, SHARED_APERTURE_HIGH, WaveField, WRITTEN } from './records.js';
import type { Region } from './region.js';
import { locationOfSite, siteOf } from './sites.js';

/** `global` also covers constant memory and the parameter block. */
export type AddressSpace = 'global' | 'shared' | 'private' | 'generic';

/** What is known of a memory instruction once it is decoded. */
export interface MemoryOperation {
  readonly space: AddressSpace;
  readonly kind: AccessKind;
  /**
   * What an atomic computes, named as in `max_i32`. Those of one name count as safe in any order.
   * An exchange and a compare-and-swap have none.
   */
  readonly update?: string;
  /** Per lane. */
  readonly bytes: number;
  /** A power of two, of which each address must be a multiple; 1 where the hardware does not care. */
  readonly alignment: number;
  /** The same object each time the instruction runs: accesses are told apart by its identity. */
  readonly location: SourceLocation;
}

/** Told of an access once it is checked. `heapOffsets` has an entry for each of `lanes`. */
export type AccessListener = (
  operation: MemoryOperation,
  region: Region,
  heapOffsets: Int32Array,
  lanes: number,
) => void;

/** An access outside all memory, with the region that it most likely belongs to. */
export class OutOfBounds extends SpliceError {
  /** @param end Where the access ends, from the region's start. */
  constructor(
    fault: SpliceError,
    readonly region: Region,
    readonly end: number,
  ) {
    super(fault.status, fault.diagnostic);
  }
}

const MOST_LANES = 64;
const WORD = 2 ** 32;
const SHARED_APERTURE = SHARED_APERTURE_HIGH * WORD;
const PRIVATE_APERTURE = PRIVATE_APERTURE_HIGH * WORD;

/**
 * One wave's way to memory. Every access of either emulator is checked here, or by a call from
 * transfer-calls.ts, which does the same for the usual cases.
 */
export class WaveMemory implements MachineHost {
  /** Set these before `resolve`. A 64-bit address is `high * 2 ** 32 + low`, both unsigned. */
  readonly addresses: Float64Array;
  /** Where `addresses` and the result of `resolve` are in the heap, for SIMD routines. */
  readonly addressesAt: number;
  readonly offsetsAt: number;
  /** Hears only the accesses that pass through `resolve`, and of those the first 32 lanes. */
  listener: AccessListener | undefined;
  /** The same for private memory, which is in no region. It is told of one lane at a time. */
  privateListener: ((operation: MemoryOperation, heapOffset: number) => void) | undefined;
  /** What `resolve` last returned. */
  readonly heapOffsets: Int32Array;
  private readonly wave: number;
  private readonly landed: Int32Array;
  private readonly privateBytes: number;
  private readonly privateStride: number;
  private readonly privateOffset: number;
  private readonly recordAt: number;

  constructor(
    private readonly block: Block,
    { index, clock, visible }: Knowledge,
  ) {
    this.wave = index;
    this.landed = clock.subarray(block.waveCount);
    this.addressesAt = block.device.arena.allocate(8 * MOST_LANES);
    this.offsetsAt = block.device.arena.allocate(4 * MOST_LANES);
    this.addresses = new Float64Array(heapMemory.buffer, this.addressesAt, MOST_LANES).fill(0);
    this.heapOffsets = new Int32Array(heapMemory.buffer, this.offsetsAt, MOST_LANES).fill(0);
    this.privateBytes = block.kernel.privateBytes;
    this.privateStride = alignUp(this.privateBytes, 16);
    this.privateOffset = block.device.arena.allocate(this.privateStride * block.kernel.waveSize);

    const record = block.device.arena.words(WaveField.count);
    record[WaveField.index] = index;
    record[WaveField.block] = block.number;
    record[WaveField.clock] = clock.byteOffset;
    record[WaveField.landed] = this.landed.byteOffset;
    record[WaveField.visible] = visible.byteOffset;
    record[WaveField.detector] = block.races.record.byteOffset;
    record[WaveField.shared] = block.shared.record.byteOffset;
    record[WaveField.regions] = block.device.firstInUse.byteOffset;
    record[WaveField.privateOffset] = this.privateOffset;
    record[WaveField.privateStride] = this.privateStride;
    record[WaveField.privateBytes] = this.privateBytes;
    this.recordAt = record.byteOffset;
  }

  /** Makes this the wave that SIMD routines access memory for. */
  enter(): void {
    if (setMachineHost(this)) simd.enterWave(this.recordAt);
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
    this.enter();
    this.block.races.compareRivalStores();
    this.resolveHalf(operation, lanes, 0);
    if (highLanes !== 0) this.resolveHalf(operation, highLanes, 32);
    return this.heapOffsets;
  }

  reportRace(earlier: number, later: number, region: number, byte: number): void {
    this.block.races.report(earlier, later, region, byte);
  }

  reportUnseenStore(earlier: number, later: number, region: number, byte: number): void {
    this.block.races.reportUnseenStore([earlier, later], region, byte, this.landed);
  }

  reportUnwritten(site: number, lane: number, byte: number): void {
    this.block.findings.add({
      code: 'unwritten-shared-read',
      message: `${this.describe(lane)} reads byte ${byte} of shared memory, which nothing wrote`,
      location: locationOfSite(site),
    });
  }

  growHistories(): void {
    this.block.races.growHistories();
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
        this.privateListener?.(operation, this.heapOffsets[lane]);
        rest &= rest - 1;
        continue;
      }

      const aperture = isGeneric && space === 'shared' ? SHARED_APERTURE : 0;
      const region = this.regionOf(operation, space, lane, address - aperture);
      const placed = this.place(operation, region, region.base + aperture, rest, firstLane);
      if (region.writable) this.record(operation, region, placed, firstLane);
      this.noteUpdates(operation, region, placed, firstLane);
      if (firstLane === 0) this.listener?.(operation, region, this.heapOffsets, placed);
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
    if (region !== shared) device.noteUse(region);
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
    const placed = simd.placeLanes(
      this.offsetsAt + 4 * firstLane,
      this.addressesAt + 8 * firstLane,
      lanes,
      base,
      region.size - operation.bytes,
      region.heapOffset,
      operation.alignment,
    );
    // The region holds the first lane, so only its alignment can be at fault.
    if ((placed & lanes & -lanes) !== 0) return placed;
    const lane = firstLane + lowestLane(lanes);
    throw this.misaligned(operation, lane, this.addresses[lane]);
  }

  private record(
    operation: MemoryOperation,
    region: Region,
    lanes: number,
    firstLane: number,
  ): void {
    const { bytes, kind, location } = operation;
    const offsets = this.offsetsAt + 4 * firstLane;
    region.splitCellsAt(simd.boundariesOf(offsets, lanes, bytes, region.cellBits));
    simd.beginAccess(siteOf(location), KIND_CODES[kind]);
    if (!region.hasCellsInHeap) return this.recordCellByCell(operation, region, lanes, firstLane);
    const quads = simd.quadsOf(offsets, lanes, bytes);
    simd.recordLanes(region.record.byteOffset, offsets, lanes, firstLane, bytes, quads);
    // Only the plain twin can tell which cells hold the rival's bytes.
    if (simd.takeRivalStore() !== 0) this.recordCellByCell(operation, region, lanes, firstLane);
  }

  private noteUpdates(
    { update, bytes }: MemoryOperation,
    region: Region,
    lanes: number,
    firstLane: number,
  ): void {
    if (!update || region === this.block.shared) return;
    for (let rest = lanes; rest !== 0; rest &= rest - 1) {
      const start = this.heapOffsets[firstLane + lowestLane(rest)] - region.heapOffset;
      region.noteUpdate(start, start + bytes, update);
    }
  }

  /** The plain twin of `recordLanes`. */
  private recordCellByCell(
    { bytes, kind, location }: MemoryOperation,
    region: Region,
    lanes: number,
    firstLane: number,
  ): void {
    const { shadow, cellBits, heapOffset, record, watch } = region;
    const mustBeWritten = region === this.block.shared && reads(kind);
    for (let rest = lanes; rest !== 0; rest &= rest - 1) {
      const lane = firstLane + lowestLane(rest);
      const start = this.heapOffsets[lane] - heapOffset;
      const isWatched = watch && start <= watch.byte && watch.byte < start + bytes;
      if (isWatched && writes(kind)) watch.store = location;
      for (let byte = start, end; byte < start + bytes; byte = end) {
        end = Math.min(((byte >> cellBits) + 1) << cellBits, start + bytes);
        const cell = shadow[byte >> cellBits];
        if (mustBeWritten && !(cell & WRITTEN)) this.reportUnwritten(siteOf(location), lane, byte);
        shadow[byte >> cellBits] = simd.nextCell(cell, record.byteOffset, byte);
        const rival = simd.takeRivalStore();
        if (rival === 0) continue;
        const store = { site: siteOf(location), wave: this.wave, writes: true };
        this.block.races.noteRivalStore(rival, store, region, byte, end);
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
    const fault = this.fault('out-of-bounds', operation, lane, where);
    return near ? new OutOfBounds(fault, near, address + operation.bytes - near.base) : fault;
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
