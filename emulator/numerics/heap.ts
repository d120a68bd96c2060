import { cannotRun } from '../../support/errors.js';

/**
 * Every register file and memory of a thread's emulators lives in this one WebAssembly memory, so
 * SIMD kernels work on them in place. It never grows, which keeps the views below valid and lets
 * the JIT treat them as constants; the system backs only the pages that are touched.
 */
const PAGE_BYTES = 65536;
const PAGES = 32767;

/** The SIMD module keeps its tables and scratch below this offset. */
const RESERVED_BYTES = 2 ** 20;
const ALIGNMENT = 128;

export const heapMemory = new WebAssembly.Memory({ initial: PAGES, maximum: PAGES });

export const heapU8 = new Uint8Array(heapMemory.buffer);
export const heapU16 = new Uint16Array(heapMemory.buffer);
export const heapI32 = new Int32Array(heapMemory.buffer);
export const heapU32 = new Uint32Array(heapMemory.buffer);
export const heapF32 = new Float32Array(heapMemory.buffer);
/** For accesses that may be unaligned. */
export const heapView = new DataView(heapMemory.buffer);

interface Span {
  start: number;
  end: number;
}

/** In address order, no two touching. */
const freeSpans: Span[] = [{ start: RESERVED_BYTES, end: PAGES * PAGE_BYTES }];

function take(bytes: number): Span {
  const size = Math.ceil(Math.max(bytes, 1) / ALIGNMENT) * ALIGNMENT;
  const index = freeSpans.findIndex(({ start, end }) => end - start >= size);
  if (index < 0) {
    throw cannotRun('out-of-memory', `no room for ${bytes} more bytes: the emulator holds 2 GiB`);
  }
  const free = freeSpans[index];
  const taken = { start: free.start, end: free.start + size };
  free.start = taken.end;
  if (free.start === free.end) freeSpans.splice(index, 1);
  return taken;
}

function giveBack(span: Span): void {
  const after = freeSpans.findIndex(({ start }) => start >= span.end);
  const index = after < 0 ? freeSpans.length : after;
  if (freeSpans[index]?.start === span.end) span.end = freeSpans.splice(index, 1)[0].end;
  if (freeSpans[index - 1]?.end === span.start) freeSpans[index - 1].end = span.end;
  else freeSpans.splice(index, 0, span);
}

/** Heap space that is given back all at once. */
export class Arena {
  private readonly spans: Span[] = [];

  /** Returns a byte offset into the heap, 128-aligned. The contents are left over from earlier use. */
  allocate(bytes: number): number {
    const span = take(bytes);
    this.spans.push(span);
    return span.start;
  }

  release(): void {
    for (const span of this.spans.splice(0)) giveBack(span);
  }
}
