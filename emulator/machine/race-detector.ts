import { heapI32 } from '../simd/heap.js';
import { simd } from '../simd/routines.js';
import type { VectorClock } from './barriers.js';
import type { Block } from './block.js';
import {
  ATOMIC,
  DetectorField,
  EARLIER_BLOCK,
  EntryField,
  FLAG_BITS,
  FLAGS,
  KIND_BITS,
  POLLING,
  READ,
  UPDATING,
  WRITTEN,
} from './records.js';
import type { Region } from './region.js';
import { locationOfSite } from './sites.js';

/** Volatile and scoped loads and stores count as atomic. */
export const KIND_CODES = {
  read: READ,
  write: WRITTEN,
  'atomic-read': ATOMIC | READ,
  'polling-read': POLLING | ATOMIC | READ,
  'atomic-write': ATOMIC | WRITTEN,
  exchange: ATOMIC | READ | WRITTEN,
  atomic: UPDATING | ATOMIC | READ | WRITTEN,
  'read-for-swap': UPDATING | ATOMIC | READ,
  'poll-for-swap': UPDATING | POLLING | ATOMIC | READ,
};
export type AccessKind = keyof typeof KIND_CODES;

export function reads(kind: AccessKind): boolean {
  return (KIND_CODES[kind] & READ) !== 0;
}

export function writes(kind: AccessKind): boolean {
  return (KIND_CODES[kind] & WRITTEN) !== 0;
}

/** What one wave knows of the others. */
export interface Knowledge {
  readonly index: number;
  readonly clock: VectorClock;
  /** For each wave, the latest interval whose stores to global memory a plain load is sure to see. */
  readonly visible: Int32Array;
}

const FIRST_CAPACITY = 2 ** 12;
const RENUMBER_AT = 2 ** (30 - FLAG_BITS);

/**
 * Finds accesses by two waves of a block that no barrier orders, whatever order they ran in here.
 * The rules are in simd/wasm/memory/histories.ts. This class owns their memory and writes the
 * findings.
 */
export class RaceDetector {
  readonly record: Int32Array;
  /** For each wave, its interval at its latest store to global memory; 0 once all have seen that. */
  readonly latestStores: Int32Array;
  private readonly latest: Int32Array;
  /** Pairs of sites whose race is among the findings. */
  private readonly reported = new Set<string>();
  private rivalStores: RivalStore[] = [];

  constructor(private readonly block: Block) {
    const { arena } = block.device;
    this.latest = arena.words(block.waveCount);
    this.latestStores = arena.words(block.waveCount);
    this.record = arena.words(DetectorField.count);
    this.record[DetectorField.latest] = this.latest.byteOffset;
    this.record[DetectorField.latestStores] = this.latestStores.byteOffset;
    this.record[DetectorField.firstNumber] = 1;
    this.record[DetectorField.firstOfBlock] = 1;
  }

  /**
   * Drops all histories if each of the live `waves` knows that a barrier separates it from every
   * recorded access, and sees every store. None of those can then be part of a later finding.
   */
  forgetIfSeenBy(waves: readonly Knowledge[]): void {
    const { latest, latestStores } = this;
    for (const { index, clock, visible } of waves) {
      for (let other = 0; other < latest.length; other++) {
        if (latest[other] > clock[other]) return;
        if (other !== index && latestStores[other] > visible[other]) return;
      }
    }
    this.forget();
  }

  startBlock(): void {
    this.rivalStores = [];
    this.forget();
    this.record[DetectorField.firstOfBlock] = this.record[DetectorField.firstNumber];
  }

  growHistories(): void {
    const { record } = this;
    const { arena } = this.block.device;
    const entryBytes = 4 * EntryField.count;
    const capacity = Math.max(2 * record[DetectorField.capacity], FIRST_CAPACITY);
    const from = record[DetectorField.entries];
    const to = arena.allocate(entryBytes * capacity);
    heapI32.copyWithin(to / 4, from / 4, (from + entryBytes * record[DetectorField.used]) / 4);
    arena.free(from);
    record[DetectorField.entries] = to;
    record[DetectorField.capacity] = capacity;
  }

  /** Takes the heap offsets of two entries, and of a region's record. */
  report(earlierAt: number, laterAt: number, regionAt: number, byte: number): void {
    this.addFinding(readEntry(earlierAt), readEntry(laterAt), this.regionAt(regionAt), byte);
  }

  /** As `report`, for a store that is ordered before the later access. `landed` is that one's. */
  reportUnseenStore(
    [earlierAt, laterAt]: readonly [number, number],
    regionAt: number,
    byte: number,
    landed: Int32Array,
  ): void {
    const [earlier, later] = [readEntry(earlierAt), readEntry(laterAt)];
    const hasLanded = heapI32[earlierAt / 4 + EntryField.time] <= landed[earlier.wave];
    const lack = hasLanded
      ? `warp ${later.wave} has not invalidated its cache since`
      : `warp ${earlier.wave} did not wait for that store`;
    this.block.findings.add({
      code: hasLanded ? 'cache-not-invalidated' : 'store-not-waited',
      message:
        `in ${this.block.describe()}, ${deedOf(later)} byte ${byte} of ` +
        `${this.regionAt(regionAt)?.label} after ${deedOf(earlier)} it, but ${lack}`,
      location: locationOfSite(later.site),
      related: [locationOfSite(earlier.site)],
      hint: 'Put a release fence before the barrier or flag, and an acquire fence after it, as barrier() does.',
    });
  }

  /** Keeps bytes of one cell, which `later` is about to overwrite, for `compareRivalStores`. */
  noteRivalStore(
    earlierAt: number,
    later: Entry,
    region: Region,
    start: number,
    end: number,
  ): void {
    const before = region.bytes.slice(start, end);
    const earlier = earlierAt === EARLIER_BLOCK ? undefined : readEntry(earlierAt);
    this.rivalStores.push({ earlier, later, region, start, before });
  }

  /** Call this once the noted store has happened. Stores of equal bytes are no race. */
  compareRivalStores(): void {
    if (this.rivalStores.length === 0) return;
    for (const { earlier, later, region, start, before } of this.rivalStores) {
      const changed = before.findIndex((value, index) => value !== region.bytes[start + index]);
      if (changed < 0) continue;
      if (earlier) this.addFinding(earlier, later, region, start + changed);
      if (region !== this.block.shared) region.noteOverwritten(start, before);
    }
    this.rivalStores = [];
  }

  private regionAt(recordAt: number): Region | undefined {
    return this.block.regions().find(({ record }) => record.byteOffset === recordAt);
  }

  private addFinding(earlier: Entry, later: Entry, region: Region | undefined, byte: number): void {
    const code = earlier.writes && later.writes ? 'race-write-write' : 'race-read-write';
    const pair = `${code} ${earlier.site} ${later.site}`;
    if (this.reported.has(pair)) return;
    this.reported.add(pair);

    this.block.findings.add({
      code,
      message:
        `race in ${this.block.describe()}: ${deedOf(later)} byte ${byte} of ` +
        `${region?.label}, which ${deedOf(earlier)} with no barrier between them`,
      location: locationOfSite(later.site),
      related: [locationOfSite(earlier.site)],
    });
  }

  private forget(): void {
    const { record } = this;
    record[DetectorField.firstNumber] += record[DetectorField.used];
    record[DetectorField.used] = 0;
    this.latest.fill(0);
    this.latestStores.fill(0);
    simd.forgetTransitions(0);
    if (record[DetectorField.firstNumber] >= RENUMBER_AT) this.renumber();
  }

  /**
   * Starts the numbers of histories again before they overflow. All histories have just been
   * dropped, so a cell only needs to keep whether this block touched it (1) or not (0).
   */
  private renumber(): void {
    const { record } = this;
    for (const { shadow } of this.block.regions()) {
      shadow.forEach((cell, index) => {
        // Pages that nothing touched must stay without memory.
        if (cell === 0) return;
        const number = cell >> FLAG_BITS < record[DetectorField.firstOfBlock] ? 0 : 1;
        shadow[index] = (number << FLAG_BITS) | (cell & FLAGS);
      });
    }
    record[DetectorField.firstOfBlock] = 1;
    record[DetectorField.firstNumber] = 2;
  }
}

interface Entry {
  readonly site: number;
  readonly wave: number;
  readonly writes: boolean;
}

interface RivalStore {
  /** Undefined if it was another block's. */
  readonly earlier: Entry | undefined;
  readonly later: Entry;
  readonly region: Region;
  readonly start: number;
  readonly before: Uint8Array;
}

function deedOf({ wave, writes }: Entry): string {
  return `warp ${wave} ${writes ? 'writes' : 'reads'}`;
}

function readEntry(at: number): Entry {
  const actor = heapI32[at / 4 + EntryField.actor];
  const site = heapI32[at / 4 + EntryField.site];
  return { site, wave: actor >> KIND_BITS, writes: (actor & WRITTEN) !== 0 };
}
