/** Heap space for decoded code, which nobody releases: it is given back once it is garbage. */
import { Arena } from './heap.js';

/** Pieces share chunks, so as not to splinter the heap. */
interface Chunk {
  next: number;
  readonly end: number;
}

/** The words stay at the heap byte offset `at` for as long as this object is reachable. */
export interface LastingWords {
  readonly at: number;
  readonly chunk: Chunk;
}

const CHUNK_BYTES = 2 ** 16;

const arena = new Arena();
const collected = new FinalizationRegistry<number>((start) => arena.free(start));
let chunk: Chunk = { next: 0, end: 0 };

export function lastingWords(count: number): LastingWords {
  const bytes = 4 * count;
  if (chunk.next + bytes > chunk.end) {
    const size = Math.max(bytes, CHUNK_BYTES);
    const start = arena.allocate(size);
    chunk = { next: start, end: start + size };
    collected.register(chunk, start);
  }
  const at = chunk.next;
  chunk.next += bytes;
  return { at, chunk };
}
