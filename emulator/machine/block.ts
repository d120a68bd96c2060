import { Barriers } from './barriers.js';
import type { Device } from './device.js';
import { Findings } from './findings.js';
import type { Kernel } from './kernel.js';
import { volume, type Dim3 } from './launch.js';
import type { Publications } from './publications.js';
import { RaceDetector } from './race-detector.js';
import { Region } from './region.js';

export function alignUp(value: number, alignment: number): number {
  return Math.ceil(value / alignment) * alignment;
}

let latestNumber = 0;

/** What the waves of a block share. One of these serves each block of a launch in turn. */
export class Block {
  readonly number = ++latestNumber;
  position: Dim3 = [0, 0, 0];
  readonly waveCount: number;
  readonly shared: Region;
  readonly barriers: Barriers;
  readonly races: RaceDetector;
  readonly publications: Publications = new Map();
  readonly findings = new Findings();
  /** Names of the approximate instructions that ran, for the report. */
  readonly approximations = new Set<string>();
  /** Names of the external functions that were called. */
  readonly calledFunctions = new Set<string>();

  constructor(
    readonly device: Device,
    readonly kernel: Kernel,
  ) {
    this.waveCount = Math.ceil(volume(device.launch.block) / kernel.waveSize);
    this.shared = new Region(device.arena, {
      label: 'shared memory',
      base: 0,
      size: kernel.sharedBytes + device.launch.dynamicSharedBytes,
      writable: true,
    });
    this.barriers = new Barriers(this.waveCount);
    this.races = new RaceDetector(this);
  }

  start(position: Dim3): void {
    this.position = position;
    this.device.fillWithPoison(this.shared.heapOffset, alignUp(this.shared.size, 4));
    this.shared.forgetAccesses();
    this.barriers.reset();
    this.publications.clear();
    this.races.startBlock();
  }

  regions(): Region[] {
    return [this.shared, ...this.device.regions];
  }

  describe(): string {
    return `block (${this.position.join(',')})`;
  }
}
