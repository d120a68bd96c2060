import type { SourceLocation } from '../../support/errors.js';
import { lazy } from '../../support/lazy.js';
import { heapMemory, heapU8, type Arena } from '../simd/heap.js';
import { simd } from '../simd/routines.js';
import { FLAGS, ORDER_MATTERS, RegionField, SEVERAL_BLOCKS, WRITTEN } from './records.js';

export { ORDER_MATTERS, READ, SEVERAL_BLOCKS, UPDATED, WRITTEN } from './records.js';

const WIDEST_CELL_BITS = 4;
const NARROWEST_ATOMIC = 2;
const NO_CELLS = new Int32Array(0);

/** `spreadFlags` writes those of up to 15 cells more than it is asked for. */
const SPREAD_SLACK = 16 << WIDEST_CELL_BITS;

/** A few blocks touch little of a large region, so what they did is told by pages. */
export const PAGE_BYTES = 4096;
/** Untouched cells are passed over this many at a time. That is a whole number of pages. */
const ZERO_CELLS = new Int32Array(2 ** 14);

/** Gives cells that are zero, and gets them back as zeros. */
export type CellStore = Pick<Arena, 'annexWords' | 'free'>;

export interface RegionOptions {
  /** As messages name it, such as `allocation 2 (weights)`. */
  readonly label: string;
  readonly base: number;
  readonly size: number;
  readonly writable: boolean;
  /** Memory that outlasts the arena, in place of the arena's own. */
  readonly lent?: { readonly heapOffset: number; readonly cells: CellStore };
}

/** A range of addresses backed by the heap, with shadow cells that say how its bytes were accessed. */
export class Region {
  readonly label: string;
  readonly base: number;
  readonly size: number;
  readonly writable: boolean;
  readonly heapOffset: number;
  readonly bytes: Uint8Array;
  /** The region as SIMD routines see it. */
  readonly record: Int32Array;
  /** Empty until the first access, and in a read-only region, where nothing can race. */
  shadow: Int32Array = NO_CELLS;
  /**
   * A cell covers `2 ** cellBits` bytes. Cells are split once an access covers only a part of one.
   */
  cellBits = WIDEST_CELL_BITS;
  /**
   * A byte whose last store is wanted. Set it before the first access: it keeps the cells out of the
   * heap, so that no SIMD routine stores to the region unseen.
   */
  watch: { readonly byte: number; store?: SourceLocation } | undefined;
  /** Where the pages with any flag start. Ask only once the run is over. */
  readonly touchedPages = lazy(() => this.findTouchedPages());
  private readonly cellStore: CellStore;
  private flagRoom: Uint8Array | undefined;
  /** For each `NARROWEST_ATOMIC`, the position in `updateNames` of its latest update. */
  private latestUpdates: Uint8Array | undefined;
  private readonly updateNames = ['none'];

  constructor(
    private readonly arena: Arena,
    { label, base, size, writable, lent }: RegionOptions,
  ) {
    this.label = label;
    this.base = base;
    this.size = size;
    this.writable = writable;
    this.cellStore = lent?.cells ?? arena;
    this.heapOffset = lent?.heapOffset ?? arena.allocate(size);
    this.bytes = heapU8.subarray(this.heapOffset, this.heapOffset + size);
    this.record = arena.words(RegionField.count);
    this.record[RegionField.baseLow] = base % 2 ** 32;
    this.record[RegionField.baseHigh] = Math.floor(base / 2 ** 32);
    this.record[RegionField.size] = size;
    this.record[RegionField.heapOffset] = this.heapOffset;
    this.record[RegionField.writable] = Number(writable);
  }

  /**
   * False before the first access, and if the heap had no room for the cells. SIMD routines can
   * reach them only in the heap.
   */
  get hasCellsInHeap(): boolean {
    return this.record[RegionField.cells] !== 0;
  }

  holds(address: number, size: number): boolean {
    return address >= this.base && address + size <= this.base + this.size;
  }

  /** Makes the cells no larger than the lowest set bit of `boundaries`. */
  splitCellsAt(boundaries: number): void {
    const all = boundaries | (1 << this.cellBits);
    const cellBits = 31 - Math.clz32(all & -all);
    if (cellBits === this.cellBits && this.shadow !== NO_CELLS) return;
    const count = Math.ceil(this.size / 2 ** cellBits);
    const inHeap = this.watch ? undefined : this.cellStore.annexWords(count);
    const shadow = inHeap ?? new Int32Array(count);
    const pages = this.findTouchedPages();
    for (const start of pages) {
      const finer = shadow.subarray(start >> cellBits, (start + PAGE_BYTES) >> cellBits);
      spreadCells(this.cellsOfPage(start), finer, this.cellBits - cellBits, -1);
    }
    this.releaseCells(pages);
    this.shadow = shadow;
    this.cellBits = cellBits;
    this.record[RegionField.cells] = shadow.buffer === heapMemory.buffer ? shadow.byteOffset : 0;
    this.record[RegionField.cellBits] = cellBits;
  }

  /** For bytes that are there before a block starts. */
  markWritten(start: number, end: number): void {
    this.splitCellsAt(start | end);
    this.shadow.fill(WRITTEN, start >> this.cellBits, end >> this.cellBits);
  }

  /** Marks those bytes of several blocks that a store has changed from `before`. */
  noteOverwritten(start: number, before: Uint8Array): void {
    if (!(this.shadow[start >> this.cellBits] & SEVERAL_BLOCKS)) return;
    this.splitCellsAt(1);
    before.forEach((value, index) => {
      if (value !== this.bytes[start + index]) this.shadow[start + index] |= ORDER_MATTERS;
    });
  }

  /** Atomics of two kinds, such as `and` and `or`, give another result in another order. */
  noteUpdate(start: number, end: number, name: string): void {
    const { updateNames } = this;
    if (!updateNames.includes(name)) updateNames.push(name);
    const update = updateNames.indexOf(name);
    const latest = (this.latestUpdates ??= new Uint8Array(Math.ceil(this.size / NARROWEST_ATOMIC)));
    for (let byte = start; byte < end; byte++) {
      const earlier = latest[Math.floor(byte / NARROWEST_ATOMIC)];
      if (earlier !== 0 && earlier !== update) this.shadow[byte >> this.cellBits] |= ORDER_MATTERS;
    }
    latest.fill(update, start / NARROWEST_ATOMIC, end / NARROWEST_ATOMIC);
  }

  /** For each byte, the `FLAGS` that tell how the kernel has used it. */
  accessFlags(): Uint8Array {
    const flags = new Uint8Array(this.size);
    for (const start of this.findTouchedPages()) flags.set(this.flagsOfPage(start), start);
    return flags;
  }

  /** Some of the `accessFlags`. They stay valid until the next of this region are asked for. */
  flagsIn(start: number, end: number): Uint8Array {
    const { cellBits } = this;
    const cells = this.shadow.subarray(start >> cellBits, Math.ceil(end / 2 ** cellBits));
    const skipped = start % 2 ** cellBits;
    const room = this.roomForFlags(skipped + end - start + SPREAD_SLACK);
    if (this.hasCellsInHeap)
      simd.spreadFlags(room.byteOffset, cells.byteOffset, cells.length, cellBits);
    else spreadCells(cells, room.fill(0, 0, skipped + end - start), cellBits, FLAGS);
    return room.subarray(skipped, skipped + end - start);
  }

  flagsOfPage(start: number): Uint8Array {
    return this.flagsIn(start, Math.min(start + PAGE_BYTES, this.size));
  }

  forgetAccesses(): void {
    this.shadow.fill(0);
  }

  /** Hands the cells back to their store. */
  releaseCells(touchedPages = this.touchedPages()): void {
    if (!this.hasCellsInHeap) return;
    for (const start of touchedPages) this.cellsOfPage(start).fill(0);
    this.cellStore.free(this.shadow.byteOffset);
  }

  /** It is used again and again, and so stays in the CPU's cache. */
  private roomForFlags(length: number): Uint8Array {
    if (this.flagRoom && this.flagRoom.length >= length) return this.flagRoom;
    if (this.flagRoom) this.arena.free(this.flagRoom.byteOffset);
    const offset = this.arena.allocate(length);
    return (this.flagRoom = heapU8.subarray(offset, offset + length));
  }

  private cellsOfPage(start: number): Int32Array {
    return this.shadow.subarray(start >> this.cellBits, (start + PAGE_BYTES) >> this.cellBits);
  }

  private findTouchedPages(): number[] {
    const { shadow, cellBits } = this;
    const pages: number[] = [];
    for (let first = 0; first < shadow.length; first += ZERO_CELLS.length) {
      const cells = shadow.subarray(first, first + ZERO_CELLS.length);
      if (areZero(cells)) continue;
      const end = (first + cells.length) * 2 ** cellBits;
      for (let start = first << cellBits; start < end; start += PAGE_BYTES) {
        if (!areZero(this.cellsOfPage(start))) pages.push(start);
      }
    }
    return pages;
  }
}

const ZERO_BYTES = Buffer.from(ZERO_CELLS.buffer);

function areZero({ buffer, byteOffset, byteLength }: Int32Array): boolean {
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  return ZERO_BYTES.compare(bytes, 0, byteLength, 0, byteLength) === 0;
}

/** Zeros are left out, so that the pages of untouched memory stay untouched. */
function spreadCells(
  cells: Int32Array,
  into: Int32Array | Uint8Array,
  spreadBits: number,
  mask: number,
): void {
  for (let index = 0; index < cells.length; index++) {
    if (cells[index] === 0) continue;
    const end = Math.min((index + 1) << spreadBits, into.length);
    for (let part = index << spreadBits; part < end; part++) into[part] = cells[index] & mask;
  }
}
