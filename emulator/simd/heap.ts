import { cannotRun } from '../../support/errors.js';

/**
 * Every register file and memory of a thread's emulators lives in this one WebAssembly memory, so
 * SIMD routines work on them in place. It never grows, which keeps the views below valid and lets
 * the JIT treat them as constants; the system backs only the pages that are touched.
 */
const PAGE_BYTES = 65536;
const MAIN_BYTES = 2 ** 31 - PAGE_BYTES;
/**
 * The annex holds shadow cells. It lies after the main part, so they never take a buffer's room.
 */
const ANNEX_BYTES = 2 ** 28;
export const HEAP_BYTES = MAIN_BYTES + ANNEX_BYTES;
const PAGES = HEAP_BYTES / PAGE_BYTES;

/** The SIMD module keeps its tables and scratch below this offset. */
const RESERVED_BYTES = 2 ** 20;
const ALIGNMENT = 128;

export const heapMemory = new WebAssembly.Memory({ initial: PAGES, maximum: PAGES });

export const heapU8 = new Uint8Array(heapMemory.buffer, 0, MAIN_BYTES);
export const heapBuffer = Buffer.from(heapMemory.buffer, 0, MAIN_BYTES);
export const heapU16 = new Uint16Array(heapMemory.buffer, 0, MAIN_BYTES / 2);
export const heapI32 = new Int32Array(heapMemory.buffer, 0, MAIN_BYTES / 4);
export const heapU32 = new Uint32Array(heapMemory.buffer, 0, MAIN_BYTES / 4);
export const heapF32 = new Float32Array(heapMemory.buffer, 0, MAIN_BYTES / 4);
/** For accesses that may be unaligned. */
export const heapView = new DataView(heapMemory.buffer, 0, MAIN_BYTES);

/** Reads 1, 2 or 4 bytes at any alignment. The first two sizes are zero-extended. */
export function readBits(offset: number, bytes: number): number {
  if (bytes === 1) return heapView.getUint8(offset);
  return bytes === 2 ? heapView.getUint16(offset, true) : heapView.getInt32(offset, true);
}

export function writeBits(offset: number, bytes: number, bits: number): void {
  if (bytes === 1) heapView.setUint8(offset, bits);
  else if (bytes === 2) heapView.setUint16(offset, bits, true);
  else heapView.setInt32(offset, bits, true);
}

interface Span {
  start: number;
  end: number;
}

class FreeSpace {
  /** In address order, no two touching. */
  private readonly spans: Span[];

  constructor(start: number, end: number) {
    this.spans = [{ start, end }];
  }

  take(bytes: number): Span | undefined {
    const size = Math.ceil(Math.max(bytes, 1) / ALIGNMENT) * ALIGNMENT;
    const index = this.spans.findIndex(({ start, end }) => end - start >= size);
    if (index < 0) return undefined;
    const free = this.spans[index];
    const taken = { start: free.start, end: free.start + size };
    free.start = taken.end;
    if (free.start === free.end) this.spans.splice(index, 1);
    return taken;
  }

  giveBack(span: Span): void {
    const { spans } = this;
    const after = spans.findIndex(({ start }) => start >= span.end);
    const index = after < 0 ? spans.length : after;
    if (spans[index]?.start === span.end) span.end = spans.splice(index, 1)[0].end;
    if (spans[index - 1]?.end === span.start) spans[index - 1].end = span.end;
    else spans.splice(index, 0, span);
  }
}

const main = new FreeSpace(RESERVED_BYTES, MAIN_BYTES);
const annex = new FreeSpace(MAIN_BYTES, MAIN_BYTES + ANNEX_BYTES);
/** From here on the annex has never been used, so it is zero and its pages need no touching. */
let untouchedFrom = MAIN_BYTES;

/** Heap space that is given back all at once. */
export class Arena {
  private readonly spans = new Map<number, Span>();

  /** Returns a byte offset into the heap, 128-aligned. The contents are left over from earlier use. */
  allocate(bytes: number): number {
    const span = main.take(bytes);
    if (!span) {
      throw cannotRun('out-of-memory', `no room for ${bytes} more bytes: the emulator holds 2 GiB`);
    }
    this.spans.set(span.start, span);
    return span.start;
  }

  /** Zeroed words that SIMD routines can reach at their `byteOffset`. */
  words(count: number): Int32Array {
    return new Int32Array(heapMemory.buffer, this.allocate(4 * count), count).fill(0);
  }

  /** As `words`, but in the annex. Undefined if that is full. */
  annexWords(count: number): Int32Array | undefined {
    const span = annex.take(4 * count);
    if (!span) return undefined;
    this.spans.set(span.start, span);
    const words = new Int32Array(heapMemory.buffer, span.start, count);
    words.fill(0, 0, (untouchedFrom - span.start) / 4);
    untouchedFrom = Math.max(untouchedFrom, span.end);
    return words;
  }

  /** Gives back the one piece that starts at `offset`. */
  free(offset: number): void {
    const span = this.spans.get(offset);
    if (!span) return;
    this.spans.delete(offset);
    (offset < MAIN_BYTES ? main : annex).giveBack(span);
  }

  release(): void {
    for (const offset of this.spans.keys()) this.free(offset);
  }
}
