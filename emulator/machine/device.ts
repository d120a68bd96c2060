import { badInput } from '../../support/errors.js';
import { heapBuffer } from '../simd/heap.js';
import { LaunchArena } from './launch-arena.js';
import type { ImageArgument, Launch } from './launch.js';
import { RegionField } from './records.js';
import { PAGE_BYTES, Region } from './region.js';

export { PRIVATE_APERTURE_HIGH, SHARED_APERTURE_HIGH } from './records.js';

/** The device's own regions start above every address that a card hands out. */
const OWN_REGIONS_BASE = 2 ** 47;
const OWN_REGION_SPACING = 2 ** 33;

/** An image descriptor, a sampler descriptor, and the format that d4r adds for a surface. */
const IMAGE_HANDLE_BYTES = 96;

export interface BoundImage extends ImageArgument {
  /** The handle is this region's address, as in HIP. The gfx emulator puts descriptors in it. */
  readonly handle: Region;
}

/** The global memory of one launch: its allocations, parameters, images and module variables. */
export class Device {
  readonly arena: LaunchArena;
  readonly allocations: readonly Region[];
  /** The parameter block, with pointers and handles filled in. */
  readonly parameters: Region;
  readonly images: readonly BoundImage[];
  /** In the order of their creation, which is the same wherever the launch is loaded. */
  readonly regions: Region[] = [];
  readonly variables: { name: string; region: Region; offset: number; size: number }[] = [];
  /**
   * One word, the head of a linked list of the regions that have been accessed. SIMD routines
   * search only this list, and decline an address that is in none of them.
   */
  readonly firstInUse: Int32Array;
  private readonly inUse = new Set<Region>();
  /** Filling from this copies whole blocks of memory, where a typed array goes word by word. */
  private readonly poisonPage: Uint8Array;
  private lastFound: Region;

  /** @param poison The word that fills registers, shared and private memory before a block runs. */
  constructor(
    readonly launch: Launch,
    readonly poison: number,
  ) {
    this.poisonPage = new Uint8Array(new Int32Array(PAGE_BYTES / 4).fill(poison).buffer);
    this.arena = new LaunchArena(launch);
    this.firstInUse = this.arena.words(1);
    this.allocations = launch.allocations.map((allocation, index) => {
      const { name } = allocation;
      const label = name ? `allocation ${index} (${name})` : `allocation ${index}`;
      return this.arena.load(label, allocation);
    });
    this.regions.push(...this.allocations);
    this.images = launch.images.map((argument) => ({
      ...argument,
      handle: this.addRegion(`the ${argument.kind} handle`, IMAGE_HANDLE_BYTES, false),
    }));
    this.parameters = this.addRegion('the parameter block', launch.args.length, false);
    this.lastFound = this.parameters;
    this.fillParameters();
  }

  /** Zeroed memory at an address of the device's choosing, aligned to 2^32. */
  addRegion(label: string, size: number, writable: boolean): Region {
    const base = this.freeBase(OWN_REGIONS_BASE + this.regions.length * OWN_REGION_SPACING);
    const region = new Region(this.arena, { label, base, size, writable });
    region.bytes.fill(0);
    this.regions.push(region);
    return region;
  }

  /** From `lowest` up, the first base with nothing near it: a recipe may put an allocation anywhere. */
  freeBase(lowest: number): number {
    const isInTheWay = ({ base, size }: Region): boolean =>
      base < lowest + OWN_REGION_SPACING && lowest < base + Math.max(size, 1);
    return this.regions.some(isInTheWay) ? this.freeBase(lowest + OWN_REGION_SPACING) : lowest;
  }

  /** Makes a module's variable known to the host, as `cuModuleGetGlobal` would. */
  exportVariable(name: string, region: Region, offset: number, size: number): void {
    this.variables.push({ name, region, offset, size });
  }

  /** Sets every variable of that name: a PTX module and its callee may each have one. */
  setVariable(name: string, value: Uint8Array): void {
    for (const { region, offset } of this.variables.filter((each) => each.name === name)) {
      if (offset + value.length > region.size) {
        throw badInput('bad-launch', `the variable ${name} does not hold ${value.length} bytes`);
      }
      region.bytes.set(value, offset);
    }
  }

  /** The region that holds all `size` bytes at `address`. */
  find(address: number, size: number): Region | undefined {
    if (this.lastFound.holds(address, size)) return this.lastFound;
    const region = this.regions.find((candidate) => candidate.holds(address, size));
    if (region) this.lastFound = region;
    return region;
  }

  noteUse(region: Region): void {
    if (this.inUse.has(region)) return;
    this.inUse.add(region);
    region.record[RegionField.next] = this.firstInUse[0];
    this.firstInUse[0] = region.record.byteOffset;
  }

  /** `heapOffset` and `bytes` are multiples of 4. */
  fillWithPoison(heapOffset: number, bytes: number): void {
    heapBuffer.fill(this.poisonPage, heapOffset, heapOffset + bytes);
  }

  private fillParameters(): void {
    const { bytes } = this.parameters;
    bytes.set(this.launch.args);
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    for (const { argumentOffset, allocation, offset } of this.launch.pointers) {
      view.setBigUint64(argumentOffset, BigInt(this.allocations[allocation].base + offset), true);
    }
    for (const { argumentOffset, handle } of this.images) {
      view.setBigUint64(argumentOffset, BigInt(handle.base), true);
    }
  }
}
