/** Finds and downloads the allocations that a launch reaches, through stored pointers too. */
import fs from 'node:fs';
import { POINTER_BYTES, type Allocation } from '../../emulator/machine/launch.js';
import { LAUNCH_LIMITS } from '../launch-folder/format.js';
import { NotRecorded } from './not-recorded.js';
import { endOf, holds, type MemoryRange, type ProgramDriver } from './program-driver.js';

const MIB = 2 ** 20;

/** A larger allocation is a pool, such as all the weights of a model. Only windows of it are kept. */
const WHOLE_ALLOCATION_BYTES = 512 * MIB;
const WINDOW_BYTES = 256 * MIB;

/** Allocations start at multiples of this, so one question settles all addresses between two. */
const GRANULE_BYTES = 256;
/** Data can look like any number of addresses, and the driver is slow to ask. */
const MAX_MISSES = 10_000;

export interface ReachedMemory {
  /** In the order in which they were reached. */
  readonly allocations: readonly Allocation[];
  /** What may be missing. A replay that needs it faults. */
  readonly caveats: readonly string[];
}

/** The aligned 64-bit words that could be addresses. */
export function* possibleAddresses(bytes: Uint8Array): Generator<[offset: number, value: number]> {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const highEnd = LAUNCH_LIMITS.addressEnd / 2 ** 32;
  for (let offset = 0; offset + POINTER_BYTES <= bytes.length; offset += POINTER_BYTES) {
    const high = view.getUint32(offset + 4, true);
    if (high > 0 && high < highEnd) yield [offset, high * 2 ** 32 + view.getUint32(offset, true)];
  }
}

/** A card's addresses are set aside in the process's own address space. In rising order. */
function addressSpaceOf(processId: number): MemoryRange[] {
  const maps = fs.readFileSync(`/proc/${processId}/maps`, 'latin1');
  return [...maps.matchAll(/^([\da-f]+)-([\da-f]+)/gm)].map(([, first, end]) => {
    const base = Number.parseInt(first, 16);
    return { base, size: Number.parseInt(end, 16) - base };
  });
}

function isInSorted(ranges: readonly MemoryRange[], address: number): boolean {
  let [low, high] = [0, ranges.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (endOf(ranges[middle]) <= address) low = middle + 1;
    else high = middle;
  }
  return low < ranges.length && holds(ranges[low], address);
}

export async function findReachedMemory(
  driver: ProgramDriver,
  parameters: Uint8Array,
  variables: readonly Uint8Array[],
): Promise<ReachedMemory> {
  const search = new Search(driver);
  for (const [, address] of possibleAddresses(parameters)) await search.reach(address);
  for (const bytes of variables) await search.followPointersIn(bytes);
  return { allocations: await search.downloadAll(), caveats: [...search.caveats] };
}

class Search {
  readonly caveats = new Set<string>();
  private ranges: (MemoryRange & { bytes?: Uint8Array })[] = [];
  private readonly misses = new Set<number>();
  private readonly addressSpace: readonly MemoryRange[];

  constructor(private readonly driver: ProgramDriver) {
    this.addressSpace = addressSpaceOf(driver.connection.processId);
  }

  async reach(address: number): Promise<void> {
    const granule = address - (address % GRANULE_BYTES);
    const allocation = await this.driver.allocationAt(address);
    if (!allocation) return void this.misses.add(granule);
    if (allocation.size <= WHOLE_ALLOCATION_BYTES) return this.add(allocation);
    const base = Math.max(granule, allocation.base);
    this.add({ base, size: Math.min(WINDOW_BYTES, endOf(allocation) - base) }, allocation);
    this.caveats.add(
      `of an allocation above ${WHOLE_ALLOCATION_BYTES / MIB} MiB, only the ${WINDOW_BYTES / MIB} MiB after each pointer were kept`,
    );
  }

  async followPointersIn(bytes: Uint8Array): Promise<void> {
    for (const [, address] of possibleAddresses(bytes)) {
      if (!isInSorted(this.addressSpace, address)) continue;
      const isKnown = this.ranges.some((range) => holds(range, address));
      if (isKnown || this.misses.has(address - (address % GRANULE_BYTES))) continue;
      if (this.misses.size >= MAX_MISSES) {
        return void this.caveats.add('its data looks like too many pointers to follow them all');
      }
      await this.reach(address);
    }
  }

  async downloadAll(): Promise<Allocation[]> {
    for (;;) {
      const next = this.ranges.find(({ bytes }) => !bytes);
      if (!next) break;
      next.bytes = await this.driver.download(next);
      await this.followPointersIn(next.bytes);
    }
    return this.ranges.flatMap(({ base, bytes }) => (bytes ? { base, bytes } : []));
  }

  /** Windows of one pool that overlap or touch become one. */
  private add(range: MemoryRange, pool = range): void {
    const met = this.ranges.filter(
      (other) =>
        holds(pool, other.base) && other.base <= endOf(range) && range.base <= endOf(other),
    );
    if (met.some((other) => other.base <= range.base && endOf(range) <= endOf(other))) return;
    const base = Math.min(range.base, ...met.map((other) => other.base));
    const size = Math.max(endOf(range), ...met.map(endOf)) - base;
    this.ranges = [...this.ranges.filter((other) => !met.includes(other)), { base, size }];
    checkFits(this.ranges.map((each) => each.size));
  }
}

export function checkFits(sizes: readonly number[]): void {
  const { allocations, allocatedBytes } = LAUNCH_LIMITS;
  const total = sizes.reduce((sum, size) => sum + size, 0);
  if (sizes.length <= allocations && total <= allocatedBytes) return;
  throw new NotRecorded(
    `it reaches more than a launch folder holds: ${allocations} allocations, or ${allocatedBytes / MIB} MiB`,
  );
}
