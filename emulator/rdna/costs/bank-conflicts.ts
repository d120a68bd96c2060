/**
 * LDS bank conflicts. A word's bank is its address divided by 4, modulo 32. The lanes of an access
 * are served in groups, and a group takes as many passes as its busiest bank has different words.
 * Each pass after a group's first is one conflict.
 *
 * The banks, and the groups of 32-, 64- and 128-bit loads, are those that AMD measured on a W7900
 * and an RX 9070 XT:
 * https://github.com/nod-ai/amd-shark-ai/blob/main/docs/empirical-lds/lds_summary.md
 *
 * The rest is our assumption. Atomics count as stores. Stores, `2addr` forms as two accesses, and
 * wave64 as two halves follow AMD's guide to the MI300, whose loads have the groups of gfx11:
 * https://github.com/nod-ai/amd-shark-ai/blob/main/docs/amdgpu_kernel_optimization_guide.md
 */
import { remembered } from '../../../support/lazy.js';
import type { GfxFamily } from '../../../support/target.js';
import { ROW_LANES } from '../registers.js';

const BANKS = 32;

/** Masks of the lanes that are served together, within 32 lanes. */
const ALL_AT_ONCE = [0xffff_ffff];
const BY_SIXTEEN = [0x0000_ffff, 0xffff_0000];
const BY_EIGHT = [0x0000_00ff, 0x0000_ff00, 0x00ff_0000, 0xff00_0000];
const BY_CROSSED_FOURS = [0x00f0_000f, 0x000f_00f0, 0xf000_0f00, 0x0f00_f000];

export interface LdsAccess {
  readonly family: GfxFamily;
  readonly loads: boolean;
  /** Per lane. */
  readonly bytes: number;
}

function groupsOf({ family, loads, bytes }: LdsAccess): readonly number[] {
  if (bytes <= 4) return ALL_AT_ONCE;
  if (bytes <= 8) return BY_SIXTEEN;
  return loads && family === 'gfx11' ? BY_CROSSED_FOURS : BY_EIGHT;
}

/** The passes that 32 lanes need beyond one for each group. Lanes that share a word share a pass. */
export function bankConflicts(access: LdsAccess, addresses: Int32Array, lanes: number): number {
  let conflicts = 0;
  for (const group of groupsOf(access)) {
    const words = new Set<number>();
    addresses.forEach((address, lane) => {
      if (((group & lanes) >>> lane) % 2 === 0) return;
      const last = (address + access.bytes - 1) >> 2;
      for (let word = address >> 2; word <= last; word++) words.add(word);
    });
    const wordsInBank = new Array<number>(BANKS).fill(0);
    for (const word of words) wordsInBank[word & (BANKS - 1)]++;
    conflicts += Math.max(1, ...wordsInBank) - 1;
  }
  return conflicts;
}

const MOST_PATTERNS = 2 ** 14;

interface Pattern {
  readonly lanes: number;
  readonly addresses: Int32Array;
  readonly conflicts: number;
}

const relative = new Int32Array(ROW_LANES);

/**
 * Moving all addresses by whole words only renames the banks, so a kernel has few patterns of
 * access, and each is worked out once.
 */
export class ConflictPatterns {
  private static readonly shared = new Map<string, ConflictPatterns>();
  private readonly patterns = new Map<number, Pattern>();

  private constructor(private readonly access: LdsAccess) {}

  static of(access: LdsAccess): ConflictPatterns {
    return remembered(this.shared, JSON.stringify(access), () => new ConflictPatterns(access));
  }

  /** The addresses are `offset` plus the 32 words of `memory` from `first` on. */
  conflictsOf(memory: Int32Array, first: number, offset: number, lanes: number): number {
    if (lanes === 0) return 0;
    const lowestLane = 31 - Math.clz32(lanes & -lanes);
    const origin = ((memory[first + lowestLane] + offset) & ~3) - offset;
    let hash = lanes;
    for (let lane = 0; lane < ROW_LANES; lane++) {
      relative[lane] = (memory[first + lane] - origin) & -((lanes >>> lane) & 1);
      hash = (Math.imul(hash, 31) + relative[lane]) | 0;
    }
    // Small enough for V8 to keep unboxed.
    const key = hash & 0x3fff_ffff;
    const known = this.patterns.get(key);
    if (known?.lanes === lanes && equalsRelative(known.addresses)) return known.conflicts;

    if (this.patterns.size >= MOST_PATTERNS) this.patterns.clear();
    const conflicts = bankConflicts(this.access, relative, lanes);
    this.patterns.set(key, { lanes, addresses: relative.slice(), conflicts });
    return conflicts;
  }
}

function equalsRelative(addresses: Int32Array): boolean {
  for (let lane = 0; lane < ROW_LANES; lane++) if (addresses[lane] !== relative[lane]) return false;
  return true;
}
