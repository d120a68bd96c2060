/** What a buffer holds when its launch starts: an array, which may be grown and patched. */
import { sizeOf, type Allocation, type Launch, type Patch } from './launch.js';

type Contents = Pick<Allocation, 'bytes' | 'changes'>;

const numbers = new WeakMap<Uint8Array, number>();
let latestNumber = 0;

/**
 * A view of bytes that the caller will not change while it uses the view. What is made of them can
 * then be kept from run to run: a copy in the heap or in another thread, or a digest.
 */
export function unchanging(bytes: Uint8Array): Uint8Array {
  if (numbers.has(bytes)) return bytes;
  const view = bytes.subarray();
  numbers.set(view, ++latestNumber);
  return view;
}

/** Tells an `unchanging` view from all others of this thread. Other arrays have no number. */
export function numberOfUnchanging(bytes: Uint8Array): number | undefined {
  return numbers.get(bytes);
}

/**
 * Fills `into` with the bytes from `start` on. Past their end they repeat, which keeps records and
 * indices valid.
 */
export function readGrown(bytes: Uint8Array, start: number, into: Uint8Array): void {
  const own = bytes.subarray(start, start + into.length);
  into.set(own);
  // With a period that is a power of two, an index that wraps around would find the right value.
  const isPowerOfTwo = (bytes.length & (bytes.length - 1)) === 0;
  const period = isPowerOfTwo && bytes.length > 32 ? bytes.length - 16 : bytes.length;
  for (let at = own.length; at < into.length;) {
    const from = (start + at) % period;
    const piece = bytes.subarray(from, Math.min(period, from + into.length - at));
    if (piece.length === 0) throw new Error('an empty buffer has nothing to repeat');
    into.set(piece, at);
    at += piece.length;
  }
}

export function applyPatches(bytes: Uint8Array, patches: readonly Patch[] = []): void {
  for (const patch of patches) bytes.set(patch.bytes, patch.start);
}

export function withPatches<T extends Contents>(contents: T, later: readonly Patch[] = []): T {
  if (later.length === 0) return contents;
  const patches = [...(contents.changes?.patches ?? []), ...later];
  return { ...contents, changes: { size: sizeOf(contents), patches } };
}

/** It is the array itself if that has no changes. */
export function wholeBytes({ bytes, changes }: Contents): Uint8Array {
  if (!changes) return bytes;
  const whole = new Uint8Array(changes.size);
  readGrown(bytes, 0, whole);
  applyPatches(whole, changes.patches);
  return whole;
}

/** The same launch, for code that reads each allocation's `bytes` alone. */
export function withWholeBuffers(launch: Launch): Launch {
  const allocations = launch.allocations.map(({ changes, ...allocation }) => ({
    ...allocation,
    bytes: wholeBytes({ ...allocation, changes }),
  }));
  return { ...launch, allocations };
}
