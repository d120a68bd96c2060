import { heapU8, type Arena } from '../numerics/heap.js';

/** The low bits of a shadow cell. The rest numbers the byte's access history. */
export const WRITTEN = 1;
export const READ = 2;
export const SEVERAL_BLOCKS = 4;
export const FLAG_BITS = 3;
export const FLAGS = WRITTEN | READ | SEVERAL_BLOCKS;

export interface RegionOptions {
  /** As messages name it, such as `allocation 2 (weights)`. */
  readonly label: string;
  readonly base: number;
  readonly size: number;
  readonly writable: boolean;
}

/** A range of addresses backed by the heap, with a shadow cell for each byte. */
export class Region {
  readonly label: string;
  readonly base: number;
  readonly size: number;
  readonly writable: boolean;
  readonly heapOffset: number;
  readonly bytes: Uint8Array;
  /** Empty for a read-only region, where nothing can race. */
  readonly shadow: Int32Array;

  constructor(arena: Arena, { label, base, size, writable }: RegionOptions) {
    this.label = label;
    this.base = base;
    this.size = size;
    this.writable = writable;
    this.heapOffset = arena.allocate(size);
    this.bytes = heapU8.subarray(this.heapOffset, this.heapOffset + size);
    this.shadow = new Int32Array(writable ? size : 0);
  }

  holds(address: number, size: number): boolean {
    return address >= this.base && address + size <= this.base + this.size;
  }

  /** For each byte, whether the kernel has `WRITTEN` and `READ` it, and from `SEVERAL_BLOCKS`. */
  accessFlags(): Uint8Array {
    const { shadow } = this;
    const flags = new Uint8Array(this.size);
    for (let index = 0; index < shadow.length; index++) flags[index] = shadow[index] & FLAGS;
    return flags;
  }

  forgetAccesses(): void {
    this.shadow.fill(0);
  }
}
