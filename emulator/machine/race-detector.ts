import type { SourceLocation } from '../../support/errors.js';
import type { VectorClock } from './barriers.js';
import type { Findings } from './findings.js';
import { FLAG_BITS, FLAGS, READ, SEVERAL_BLOCKS, WRITTEN, type Region } from './region.js';

/** Volatile and scoped loads and stores count as atomic; `atomic` itself reads and writes. */
export type AccessKind = 'read' | 'write' | 'atomic-read' | 'atomic-write' | 'atomic';

const FLAGS_OF: Readonly<Record<AccessKind, number>> = {
  read: READ,
  write: WRITTEN,
  'atomic-read': READ,
  'atomic-write': WRITTEN,
  atomic: READ | WRITTEN,
};

export function writes(kind: AccessKind): boolean {
  return kind !== 'read' && kind !== 'atomic-read';
}

/** All that one instruction of one wave touches between two barriers. */
export interface Access {
  readonly wave: number;
  /** The wave's own clock at the time. */
  readonly time: number;
  readonly clock: VectorClock;
  readonly kind: AccessKind;
  readonly location: SourceLocation;
  /** The shadow cell that this access turns each cell into. */
  readonly transitions: Map<number, number>;
}

function conflict(first: AccessKind, second: AccessKind): boolean {
  const bothAtomic = first.startsWith('atomic') && second.startsWith('atomic');
  return !bothAtomic && (writes(first) || writes(second));
}

/** Whether all that would race with `covered` also races with `covering`. */
function covers(covering: AccessKind, covered: AccessKind): boolean {
  return covering === 'write' || covering === covered;
}

const RENUMBER_AT = 2 ** 27;

/**
 * Finds accesses by two waves of a block that no barrier orders, whatever order they ran in here.
 *
 * A byte's shadow cell numbers its history: the accesses that a later one could still race with.
 * The bytes of a warp-wide access nearly always share a history, so the rules below run once per
 * instruction and each cell costs one comparison.
 */
export class RaceDetector {
  private histories: (readonly Access[])[] = [];
  /** The number of `histories[0]`. Lower numbers stand for the empty history. */
  private firstNumber = 1;
  /** A cell with a lower number was last touched by an earlier block, if at all. */
  private firstOfBlock = 1;
  private readonly accesses: Map<SourceLocation, Access>[];
  /** For each wave, its clock at its latest access. */
  private readonly latest: VectorClock;

  constructor(
    waveCount: number,
    private readonly findings: Findings,
    private readonly allRegions: () => readonly Region[],
    private readonly describeBlock: () => string,
  ) {
    this.accesses = Array.from({ length: waveCount }, () => new Map<SourceLocation, Access>());
    this.latest = new Int32Array(waveCount);
  }

  begin(wave: number, clock: VectorClock, kind: AccessKind, location: SourceLocation): Access {
    const time = clock[wave];
    const known = this.accesses[wave].get(location);
    if (known?.time === time && known.kind === kind) return known;
    const access = { wave, time, clock, kind, location, transitions: new Map<number, number>() };
    this.accesses[wave].set(location, access);
    this.latest[wave] = time;
    return access;
  }

  /** What `access` makes of `cell`, that of byte `index`. Reports the races that the access is part of. */
  nextCell(access: Access, cell: number, region: Region, index: number): number {
    let next = access.transitions.get(cell);
    if (next === undefined) {
      const number = this.extend(cell >> FLAG_BITS, access, region, index);
      next = (number << FLAG_BITS) | (cell & FLAGS) | FLAGS_OF[access.kind];
      if (cell !== 0 && cell >> FLAG_BITS < this.firstOfBlock) next |= SEVERAL_BLOCKS;
      access.transitions.set(cell, next);
    }
    return next;
  }

  /** Drops all histories once every one of `clocks` has them behind it. */
  forgetIfSeenBy(clocks: readonly VectorClock[]): void {
    const seen = (clock: VectorClock): boolean =>
      this.latest.every((time, wave) => time <= clock[wave]);
    if (clocks.every(seen)) this.forget();
  }

  startBlock(): void {
    this.forget();
    this.firstOfBlock = this.firstNumber;
  }

  private forget(): void {
    this.firstNumber += this.histories.length;
    this.histories = [];
    this.latest.fill(0);
    for (const accesses of this.accesses) accesses.clear();
    if (this.firstNumber >= RENUMBER_AT) this.renumber();
  }

  /** Of the old numbers, all that still matters is whether this block gave them. */
  private renumber(): void {
    for (const { shadow } of this.allRegions()) {
      shadow.forEach((cell, index) => {
        const number = cell >> FLAG_BITS < this.firstOfBlock ? 0 : 1;
        shadow[index] = (number << FLAG_BITS) | (cell & FLAGS);
      });
    }
    this.firstOfBlock = 1;
    this.firstNumber = 2;
  }

  private extend(number: number, access: Access, region: Region, index: number): number {
    const history = number < this.firstNumber ? [] : this.histories[number - this.firstNumber];
    const kept: Access[] = [];
    let addsNothing = false;
    for (const earlier of history) {
      const ordered = earlier.time <= access.clock[earlier.wave];
      if (!ordered && conflict(earlier.kind, access.kind)) {
        this.report(earlier, access, region, index);
      }
      const sameStretch = earlier.wave === access.wave && earlier.time === access.time;
      if (sameStretch && covers(earlier.kind, access.kind)) addsNothing = true;
      if (!ordered || !covers(access.kind, earlier.kind)) kept.push(earlier);
    }
    // Keeping the older of two alike accesses bounds the histories that a loop can make.
    if (addsNothing) return number;
    kept.push(access);
    return this.firstNumber + this.histories.push(kept) - 1;
  }

  private report(earlier: Access, access: Access, region: Region, index: number): void {
    const verb = ({ kind }: Access): string => (writes(kind) ? 'writes' : 'reads');
    this.findings.add({
      code: writes(earlier.kind) && writes(access.kind) ? 'race-write-write' : 'race-read-write',
      message:
        `race in ${this.describeBlock()}: warp ${access.wave} ${verb(access)} byte ${index} of ` +
        `${region.label}, which warp ${earlier.wave} ${verb(earlier)} with no barrier between them`,
      location: access.location,
      related: [earlier.location],
    });
  }
}
