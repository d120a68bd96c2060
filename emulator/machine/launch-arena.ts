/**
 * A check runs hundreds of launches that touch little of the same large buffers. So a buffer whose
 * bytes are `unchanging` stays in the heap, and only what a launch touched of it is put back.
 */
import { Arena, heapU8 } from '../simd/heap.js';
import { applyPatches, numberOfUnchanging, readGrown } from './contents.js';
import { bytesOf, sizeOf, type Allocation, type Launch } from './launch.js';
import { PAGE_BYTES, Region } from './region.js';
import { dropSpareCells, spareCells } from './spare-cells.js';

/** Derived launches grow buffers. Room that is never touched takes only addresses. */
const ROOM_TO_GROW = 3;
/** A larger launch may need those addresses. */
const MOST_BYTES_WITH_ROOM = 2 ** 26;

interface KeptBuffer {
  readonly source: Uint8Array;
  /** In the heap. */
  readonly room: Uint8Array;
  /** How much of the room holds the source, grown. */
  filled: number;
}

const keeper = new Arena();
let idle: KeptBuffer[] = [];
let lastSizes = '';

function drop(buffers: readonly KeptBuffer[]): void {
  for (const { room } of buffers) keeper.free(room.byteOffset);
  idle = idle.filter((each) => !buffers.includes(each));
}

function takeBuffer(source: Uint8Array, size: number, growth: number): KeptBuffer {
  const alike = idle.filter((each) => each.source === source);
  const fitting = alike.findLast(({ room }) => room.length >= size);
  if (!fitting) drop(alike.slice(-1));
  const buffer = fitting ?? { source, room: allocateRoom(growth * size), filled: 0 };
  idle = idle.filter((each) => each !== buffer);
  readGrown(source, buffer.filled, buffer.room.subarray(buffer.filled, size));
  buffer.filled = Math.max(buffer.filled, size);
  return buffer;
}

function allocateRoom(length: number): Uint8Array {
  const offset = keeper.allocate(length);
  return heapU8.subarray(offset, offset + length);
}

function giveBack(buffer: KeptBuffer, region: Region, { changes }: Allocation): void {
  const restore = (start: number, length: number): void =>
    readGrown(buffer.source, start, region.bytes.subarray(start, start + length));
  for (const { start, bytes } of changes?.patches ?? []) restore(start, bytes.length);
  for (const start of region.touchedPages()) restore(start, PAGE_BYTES);
  region.releaseCells();
  idle.push(buffer);
}

/** The heap space of one launch. */
export class LaunchArena extends Arena {
  private readonly loans: Parameters<typeof giveBack>[] = [];
  private readonly growth: number;

  /** Drops the kept buffers that this launch has no use for, or that might be in its way. */
  constructor(launch: Launch) {
    super();
    const { allocations } = launch;
    const isLarge = bytesOf(launch) > MOST_BYTES_WITH_ROOM;
    this.growth = isLarge ? 1 : ROOM_TO_GROW;
    const unwanted = idle.filter(
      ({ source }) => !allocations.some(({ bytes }) => bytes === source),
    );
    const sizes = allocations.map(sizeOf).join();
    // Large buffers might not fit into the gaps between those that stay.
    const needsAllRoom = isLarge && (unwanted.length > 0 || sizes !== lastSizes);
    lastSizes = sizes;
    const dropped = needsAllRoom ? idle : unwanted;
    if (dropped.length > 0) dropSpareCells();
    drop(dropped);
  }

  /** Only the kernel may change the region's bytes, since its cells must tell what to put back. */
  load(label: string, allocation: Allocation): Region {
    const { base, bytes, changes } = allocation;
    const options = { label, base, size: sizeOf(allocation), writable: true };
    const kept = numberOfUnchanging(bytes)
      ? takeBuffer(bytes, options.size, this.growth)
      : undefined;
    const lent = kept && { heapOffset: kept.room.byteOffset, cells: spareCells };
    const region = new Region(this, { ...options, lent });
    if (kept) this.loans.push([kept, region, allocation]);
    else readGrown(bytes, 0, region.bytes);
    applyPatches(region.bytes, changes?.patches);
    return region;
  }

  override annexWords(count: number): Int32Array | undefined {
    const words = super.annexWords(count);
    if (words) return words;
    dropSpareCells();
    return super.annexWords(count);
  }

  override release(): void {
    for (const loan of this.loans.splice(0)) giveBack(...loan);
    super.release();
  }
}
