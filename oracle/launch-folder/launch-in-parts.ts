/**
 * A capture holds whole allocations, often pools of which a launch touches little. So of a large
 * one only parts are read, and each part is an allocation of its own, at its true address. A side
 * that reaches for more stops as if out of bounds, and runs again once that has been read too.
 */
import { unchanging } from '../../emulator/machine/contents.js';
import type { Allocation, Launch, PointerArgument } from '../../emulator/machine/launch.js';
import { readInto, readRange } from '../../support/files.js';
import { withCommas } from '../../support/number-text.js';
import { readLaunchFolder } from './read.js';
import { checkFileSize } from './sized-file.js';

const LARGEST_READ_WHOLE = 2 ** 24;
/** Parts start and end at multiples of this address, which no aligned access crosses. */
const PAGE_BYTES = 2 ** 16;
const FIRST_PART_BYTES = 2 ** 18;
const WIDEST_ACCESS = 64;

/** Where one of a launch's allocations lies in the capture. */
export interface Part {
  /** The number and name that the capture gives it. */
  readonly allocation: number;
  readonly name?: string;
  readonly start: number;
}

export interface HeldParts {
  readonly launch: Launch;
  /** One for each of the launch's allocations. */
  readonly parts: readonly Part[];
}

interface Range {
  readonly start: number;
  readonly end: number;
}

/** A large allocation, and the ranges of it that are wanted. */
class LargeBuffer {
  /** In order, no two touching. */
  ranges: readonly Range[] = [];
  private nextPartBytes = FIRST_PART_BYTES;

  constructor(
    readonly file: string,
    readonly base: number,
    readonly size: number,
  ) {}

  lacks(offset: number): boolean {
    const isInside = offset >= 0 && offset < this.size;
    return isInside && !this.ranges.some(({ start, end }) => start <= offset && offset < end);
  }

  /** Each call triples a part, or adds one twice as large as the last, so a few calls reach any size. */
  reach(offset: number): void {
    const near = this.ranges.find(
      ({ start, end }) => offset >= 2 * start - end && offset < 2 * end - start,
    );
    const bytes = near ? 2 * (near.end - near.start) : (this.nextPartBytes *= 2);
    if (!near) this.add(offset - bytes / 2, offset + bytes / 2);
    else if (offset < near.start) this.add(near.start - bytes, near.start);
    else this.add(near.end, near.end + bytes);
  }

  add(from: number, to: number): void {
    const pageOf = (offset: number): number => (this.base + offset) / PAGE_BYTES;
    const start = Math.max(Math.floor(pageOf(from)) * PAGE_BYTES - this.base, 0);
    const end = Math.min(Math.ceil(pageOf(to)) * PAGE_BYTES - this.base, this.size);
    const touching = this.ranges.filter((range) => range.start <= end && start <= range.end);
    const joined = {
      start: Math.min(start, ...touching.map((range) => range.start)),
      end: Math.max(end, ...touching.map((range) => range.end)),
    };
    const others = this.ranges.filter((range) => !touching.includes(range));
    this.ranges = [...others, joined].sort((first, second) => first.start - second.start);
  }
}

/**
 * Other threads get these bytes without a copy. V8 is slow to free such memory, so it does not suit
 * parts, which are read again as they grow.
 */
function readForAllThreads(file: string, size: number): Buffer {
  return readInto(Buffer.from(new SharedArrayBuffer(size)), file);
}

export class LaunchInParts {
  /** Its large allocations are empty. */
  private readonly outline: Launch;
  /** By the allocation's number. */
  private readonly large = new Map<number, LargeBuffer>();
  private latest: HeldParts | undefined;

  constructor(folder: string) {
    // The reader wants every allocation's size. Memory that nothing touches takes no room.
    const unread = new Map<Uint8Array, string>();
    const launch = readLaunchFolder(folder, (file, size, announcedAt) => {
      checkFileSize(file, size, announcedAt);
      if (size <= LARGEST_READ_WHOLE) return readForAllThreads(file, size);
      const placeholder = new Uint8Array(size);
      unread.set(placeholder, file);
      return placeholder;
    });
    const allocations = launch.allocations.map((allocation, number) => {
      const { base, bytes } = allocation;
      const file = unread.get(bytes);
      if (file === undefined) return allocation;
      this.large.set(number, new LargeBuffer(file, base, bytes.length));
      return { ...allocation, bytes: new Uint8Array() };
    });
    this.outline = { ...launch, allocations };
    this.addFirstParts();
  }

  /** Whether every allocation is held from its start to its end. */
  get isWhole(): boolean {
    const buffers = [...this.large.values()];
    return buffers.every(({ ranges: [{ start, end }], size }) => end - start === size);
  }

  /** The files that are not read whole. */
  get largeFiles(): string[] {
    return [...this.large.values()].map(({ file }) => file);
  }

  /** All of the launch but the contents of `largeFiles`. */
  get withoutLargeFiles(): Launch {
    return this.outline;
  }

  held(): HeldParts {
    return (this.latest ??= this.readParts());
  }

  /**
   * Holds more from now on. Returns false if the access is out of bounds in the capture too.
   *
   * @param lastByte The address of the last byte of an access that no part held.
   */
  reach(lastByte: number): boolean {
    for (const buffer of this.large.values()) {
      const ends = [lastByte, lastByte - WIDEST_ACCESS].map((address) => address - buffer.base);
      const lacking = ends.find((offset) => buffer.lacks(offset));
      if (lacking === undefined) continue;
      buffer.reach(lacking);
      this.latest = undefined;
      return true;
    }
    return false;
  }

  /** Images are not reached through addresses, so they are whole from the start. */
  private addFirstParts(): void {
    const { pointers, images } = this.outline;
    for (const [number, buffer] of this.large) {
      if (images.some(({ image }) => image?.allocation === number)) buffer.add(0, buffer.size);
      const offsets = pointers
        .filter((each) => each.allocation === number)
        .map((each) => each.offset);
      for (const offset of offsets.length > 0 ? offsets : [0]) {
        buffer.add(offset - 1, offset + FIRST_PART_BYTES);
      }
    }
  }

  /** An allocation's first part keeps its number, and the others follow the last allocation. */
  private readParts(): HeldParts {
    const { outline } = this;
    const byAllocation = outline.allocations.map((_, number) => this.partsOf(number));
    const all = [
      ...byAllocation.map(([first]) => first),
      ...byAllocation.flatMap((each) => each.slice(1)),
    ];
    const parts = all.map(({ part }) => part);
    const intoPart = (pointer: PointerArgument): PointerArgument => {
      const allocation = partHolding(parts, pointer.allocation, pointer.offset);
      return { ...pointer, allocation, offset: pointer.offset - parts[allocation].start };
    };
    const allocations = all.map(({ contents }) => ({
      ...contents,
      bytes: unchanging(contents.bytes),
    }));
    return { launch: { ...outline, allocations, pointers: outline.pointers.map(intoPart) }, parts };
  }

  private partsOf(allocation: number): { part: Part; contents: Allocation }[] {
    const whole = this.outline.allocations[allocation];
    const { name, base } = whole;
    const buffer = this.large.get(allocation);
    if (!buffer) return [{ part: { allocation, name, start: 0 }, contents: whole }];
    return buffer.ranges.map(({ start, end }) => {
      const title = `bytes ${withCommas(start)} to ${withCommas(end - 1)} of ${name ?? `allocation ${allocation}`}`;
      const bytes = readRange(buffer.file, start, end);
      const contents = {
        name: end - start < buffer.size ? title : name,
        base: base + start,
        bytes,
      };
      return { part: { allocation, name, start }, contents };
    });
  }
}

/** The number of the part that a byte of the capture is in. */
export function partHolding(parts: readonly Part[], allocation: number, offset: number): number {
  return parts.findLastIndex((part) => part.allocation === allocation && part.start <= offset);
}
