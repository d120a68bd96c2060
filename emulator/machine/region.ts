import { heapU8, type Arena } from '../numerics/heap.js';

/** The low bits of a shadow cell. The rest numbers its bytes' access history. */
export const WRITTEN = 1;
export const READ = 2;
export const SEVERAL_BLOCKS = 4;
export const FLAG_BITS = 3;
export const FLAGS = WRITTEN | READ | SEVERAL_BLOCKS;

const WIDEST_CELL_BITS = 4;

export interface RegionOptions {
  /** As messages name it, such as `allocation 2 (weights)`. */
  readonly label: string;
  readonly base: number;
  readonly size: number;
  readonly writable: boolean;
}

/** A range of addresses backed by the heap, with shadow cells that say how its bytes were accessed. */
export class Region {
  readonly label: string;
  readonly base: number;
  readonly size: number;
  readonly writable: boolean;
  readonly heapOffset: number;
  readonly bytes: Uint8Array;
  /** Empty for a read-only region, where nothing can race. */
  shadow: Int32Array;
  /** A cell covers `2 ** cellBits` bytes: as many as every access so far has covered together. */
  cellBits = WIDEST_CELL_BITS;

  constructor(arena: Arena, { label, base, size, writable }: RegionOptions) {
    this.label = label;
    this.base = base;
    this.size = size;
    this.writable = writable;
    this.heapOffset = arena.allocate(size);
    this.bytes = heapU8.subarray(this.heapOffset, this.heapOffset + size);
    this.shadow = new Int32Array(writable ? Math.ceil(size / 2 ** this.cellBits) : 0);
  }

  holds(address: number, size: number): boolean {
    return address >= this.base && address + size <= this.base + this.size;
  }

  /** Splits the cells until each multiple of the lowest set bit of `boundaries` starts one. */
  splitCellsAt(boundaries: number): void {
    if ((boundaries & ((1 << this.cellBits) - 1)) === 0) return;
    const cellBits = 31 - Math.clz32(boundaries & -boundaries);
    const shadow = new Int32Array(Math.ceil(this.size / 2 ** cellBits));
    this.spreadCells(shadow, this.cellBits - cellBits, -1);
    this.shadow = shadow;
    this.cellBits = cellBits;
  }

  /** For bytes that are there before a block starts. */
  markWritten(start: number, end: number): void {
    this.splitCellsAt(start | end);
    this.shadow.fill(WRITTEN, start >> this.cellBits, end >> this.cellBits);
  }

  /** For each byte, whether the kernel has `WRITTEN` and `READ` it, and from `SEVERAL_BLOCKS`. */
  accessFlags(): Uint8Array {
    const flags = new Uint8Array(this.size);
    this.spreadCells(flags, this.cellBits, FLAGS);
    return flags;
  }

  forgetAccesses(): void {
    this.shadow.fill(0);
  }

  /** Zeros are left out, so that the pages of untouched memory stay untouched. */
  private spreadCells(into: Int32Array | Uint8Array, spreadBits: number, mask: number): void {
    const { shadow } = this;
    for (let index = 0; index < shadow.length; index++) {
      if (shadow[index] === 0) continue;
      const end = Math.min((index + 1) << spreadBits, into.length);
      for (let part = index << spreadBits; part < end; part++) into[part] = shadow[index] & mask;
    }
  }
}
