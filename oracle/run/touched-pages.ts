/** A few blocks touch little of a large buffer, so a result holds only the pages that they touched. */
import { applyPatches, wholeBytes } from '../../emulator/machine/contents.js';
import type { Allocation, Patch } from '../../emulator/machine/launch.js';
import { PAGE_BYTES, WRITTEN, type Region } from '../../emulator/machine/region.js';
import { remembered } from '../../support/lazy.js';
import { haveSameBytes, type Values } from '../compare/tally.js';
import { PageCopies } from './page-copies.js';

/** Pages share their arrays, so nothing may change one. */
export interface Page {
  readonly start: number;
  /** One for each byte. */
  readonly flags: Uint8Array;
  /** All of them together. */
  readonly anyFlags: number;
  /** Whether they are all the same. */
  readonly isUniform: boolean;
  /** What it held in the end. Left out of an allocation's page if nothing was written to it. */
  readonly bytes?: Uint8Array;
}

/** What a run did to one region of memory. */
export interface TouchedMemory {
  /** As messages name the region. */
  readonly label: string;
  readonly size: number;
  /** In order. Of an allocation those with any flag, and of other memory all. */
  readonly pages: readonly Page[];
}

const uniformPages: Uint8Array[] = [];
const unions = new WeakMap<Uint8Array, number>();

function uniformFlags(flag: number, length: number): Uint8Array {
  const whole = (uniformPages[flag] ??= new Uint8Array(PAGE_BYTES).fill(flag));
  return length === PAGE_BYTES ? whole : whole.subarray(0, length);
}

/** It does not keep the array of flags. */
export function pageOf(start: number, flags: Uint8Array, copies = new PageCopies()): Page {
  const uniform = uniformFlags(flags[0], flags.length);
  if (haveSameBytes(flags, uniform)) {
    return { start, flags: uniform, anyFlags: flags[0], isUniform: true };
  }
  const copy = copies.copyOf(flags);
  const anyFlags = remembered(unions, copy, () => unionOf(copy));
  return { start, flags: copy, anyFlags, isUniform: false };
}

/** Takes four at a time, so the array must be aligned. */
function unionOf(flags: Uint8Array): number {
  const words = new Int32Array(flags.buffer, flags.byteOffset, flags.length >> 2);
  let union = 0;
  for (let left = words.length; left > 0; left--) union |= words[left - 1];
  for (const flag of flags.subarray(4 * words.length)) union |= flag;
  return (union | (union >> 8) | (union >> 16) | (union >> 24)) & 0xff;
}

function withBytesIfWritten(page: Page, whole: Uint8Array, copies: PageCopies): Page {
  if (!(page.anyFlags & WRITTEN)) return page;
  return { ...page, bytes: copies.copyOf(whole.subarray(page.start, page.start + PAGE_BYTES)) };
}

/** Of an allocation, once the run is over. */
export function touchedIn(region: Region, copies = new PageCopies()): TouchedMemory {
  const { label, size, bytes } = region;
  const pages = region
    .touchedPages()
    .map((start) => pageOf(start, region.flagsOfPage(start), copies));
  return { label, size, pages: pages.map((page) => withBytesIfWritten(page, bytes, copies)) };
}

/** Of an allocation whose bytes and flags are all known. */
export function touchedAmong(label: string, { bytes, flags }: Values): TouchedMemory {
  const copies = new PageCopies();
  const pages = pagesWithFlags(flags).map((page) => withBytesIfWritten(page, bytes, copies));
  return { label, size: bytes.length, pages };
}

/** Of other memory. The launch does not tell what that held at first, so all its bytes are kept. */
export function allOf(region: Region): TouchedMemory {
  const { label, size, bytes } = region;
  const pages = splitFlags(region.accessFlags()).map((page) => ({
    ...page,
    bytes: bytes.slice(page.start, page.start + PAGE_BYTES),
  }));
  return { label, size, pages };
}

function splitFlags(flags: Uint8Array): Page[] {
  return Array.from({ length: Math.ceil(flags.length / PAGE_BYTES) }, (_, number) => {
    const start = number * PAGE_BYTES;
    return pageOf(start, flags.subarray(start, start + PAGE_BYTES));
  });
}

/** They have no bytes. */
export function pagesWithFlags(flags: Uint8Array): Page[] {
  return splitFlags(flags).filter(({ anyFlags }) => anyFlags !== 0);
}

type PagePair =
  readonly [first: Page, second: Page | undefined] | readonly [first: undefined, second: Page];

/** For each place where either list has a page, in order. */
export function pairPages(first: readonly Page[], second: readonly Page[]): PagePair[] {
  const pairs: PagePair[] = [];
  let next = 0;
  for (const page of first) {
    while (next < second.length && second[next].start < page.start) {
      pairs.push([undefined, second[next++]]);
    }
    pairs.push([page, second.at(next)?.start === page.start ? second[next++] : undefined]);
  }
  return pairs.concat(second.slice(next).map((page) => [undefined, page]));
}

/** Whether any byte has one of the bits of `mask`. */
export function hasFlag({ pages }: TouchedMemory, mask: number): boolean {
  return pages.some(({ anyFlags }) => anyFlags & mask);
}

export function countTouched({ pages }: TouchedMemory): number {
  let count = 0;
  for (const { flags, anyFlags, isUniform } of pages) {
    if (isUniform) count += anyFlags ? flags.length : 0;
    else for (let left = flags.length; left > 0; left--) if (flags[left - 1]) count++;
  }
  return count;
}

export function patchesOf({ pages }: TouchedMemory): Patch[] {
  return pages.flatMap(({ start, bytes }) => (bytes ? { start, bytes } : []));
}

/** @param allocation Needed if the memory is one. If it is unchanged, the result shares its bytes. */
export function bytesAfter(memory: TouchedMemory, allocation?: Allocation): Uint8Array {
  const before = allocation ? wholeBytes(allocation) : new Uint8Array(memory.size);
  const patches = patchesOf(memory);
  const bytes =
    before === allocation?.bytes && patches.length > 0 ? new Uint8Array(before) : before;
  applyPatches(bytes, patches);
  return bytes;
}

export function wholeFlags({ size, pages }: TouchedMemory): Uint8Array {
  const whole = new Uint8Array(size);
  for (const { start, flags } of pages) whole.set(flags, start);
  return whole;
}

/** Takes as long as the memory is large. */
export function wholeValues(memory: TouchedMemory, allocation?: Allocation): Values {
  return { bytes: bytesAfter(memory, allocation), flags: wholeFlags(memory) };
}
