/** A side's result without the pages of buffers that it left alone, for the cache and other threads. */
import type { Launch } from '../../emulator/machine/launch.js';
import { haveSameBytes } from '../compare/tally.js';
import type { MemoryValues, SideResult } from './request.js';
import { PAGE_BYTES, touchedRanges } from './touched-pages.js';

interface Page {
  readonly start: number;
  readonly content: Uint8Array;
}

interface PackedBuffer {
  readonly label: string;
  /** Those that differ from the launch's. */
  readonly bytes: readonly Page[];
  readonly flags: readonly Page[];
}

/** Its `memory` holds only what follows the launch's allocations. */
export interface PackedResult extends SideResult {
  readonly allocations: readonly PackedBuffer[];
}

export function packResult(result: SideResult, { allocations }: Launch): PackedResult {
  return {
    ...result,
    allocations: allocations.map(({ bytes }, number) => packBuffer(result.memory[number], bytes)),
    memory: result.memory.slice(allocations.length),
  };
}

export function unpackResult({ allocations, ...result }: PackedResult, launch: Launch): SideResult {
  const buffers = allocations.map(({ label, bytes, flags }, number) => {
    const before = launch.allocations[number].bytes;
    return {
      label,
      bytes: bytes.length === 0 ? before : withPages(new Uint8Array(before), bytes),
      flags: withPages(new Uint8Array(before.length), flags),
    };
  });
  return { ...result, memory: [...buffers, ...result.memory] };
}

/** Pages are copies, since a view would take its whole buffer along to another thread. */
function packBuffer({ label, bytes, flags }: MemoryValues, before: Uint8Array): PackedBuffer {
  const copyPage = (whole: Uint8Array, start: number): Page => ({
    start,
    content: new Uint8Array(pageOf(whole, start)),
  });
  return {
    label,
    bytes: changedPages(bytes, before).map((start) => copyPage(bytes, start)),
    flags: Array.from(touchedRanges(flags), ([start]) => copyPage(flags, start)),
  };
}

function changedPages(bytes: Uint8Array, before: Uint8Array): number[] {
  if (bytes === before) return [];
  const count = Math.ceil(bytes.length / PAGE_BYTES);
  const starts = Array.from({ length: count }, (_, page) => page * PAGE_BYTES);
  return starts.filter((start) => !haveSameBytes(pageOf(bytes, start), pageOf(before, start)));
}

function pageOf(whole: Uint8Array, start: number): Uint8Array {
  return whole.subarray(start, start + PAGE_BYTES);
}

function withPages(whole: Uint8Array, pages: readonly Page[]): Uint8Array {
  for (const { start, content } of pages) whole.set(content, start);
  return whole;
}
