import type { SourceLocation } from '../../support/errors.js';
import type { RegisterOperand } from './operands.js';
import { Sgpr, Vgpr } from './registers.js';

/** gfx11's `vmcnt` counts loads and samples together, and its `lgkmcnt` covers `lds` and `scalar`. */
export type Counter = 'load' | 'sample' | 'lds' | 'scalar';

/** A memory instruction from its issue until a wait covers it. */
export interface Issue {
  readonly location: SourceLocation;
  /** The registers that it will write, as `slotsOf` numbers them. */
  readonly slots: readonly number[];
  readonly storesToLds: boolean;
}

/** The hardware holds a wave back rather than let a counter pass this. */
const COUNTER_LIMIT = 63;

/** Numbers scalar and vector registers in one range. */
export function slotsOf({ type, index, count }: RegisterOperand): number[] {
  const first = type === 'vgpr' ? Sgpr.count + index : index;
  const slots: number[] = [];
  for (let slot = first; slot < first + count; slot++) slots.push(slot);
  return slots;
}

const SLOTS = Sgpr.count + Vgpr.count;

/** One bit for each slot. */
export function slotSet(slots: readonly number[]): Int32Array {
  const set = new Int32Array(Math.ceil(SLOTS / 32));
  for (const slot of slots) set[slot >> 5] |= 1 << slot;
  return set;
}

/**
 * The accesses that a wave has not waited for. Here each takes effect at once, so this is what
 * tells code that waits from code that is right by luck.
 */
export class Outstanding {
  /** For each register, how many loads are still to write it. */
  readonly loadsInto = new Uint8Array(SLOTS);
  private readonly awaited = slotSet([]);
  private readonly queues: Readonly<Record<Counter, Issue[]>> = {
    load: [],
    sample: [],
    lds: [],
    scalar: [],
  };

  reset(): void {
    this.loadsInto.fill(0);
    this.awaited.fill(0);
    for (const queue of Object.values(this.queues)) queue.length = 0;
  }

  issue(counter: Counter, issue: Issue): void {
    for (const slot of issue.slots) {
      this.loadsInto[slot]++;
      this.awaited[slot >> 5] |= 1 << slot;
    }
    const queue = this.queues[counter];
    if (queue.push(issue) > COUNTER_LIMIT) this.retire(queue, COUNTER_LIMIT);
  }

  waitUntil(counter: Counter, remaining: number): void {
    // Scalar loads return in any order, so only a count of zero says which are done.
    if (counter !== 'scalar' || remaining === 0) this.retire(this.queues[counter], remaining);
  }

  awaitsAny(slots: Int32Array): boolean {
    let common = 0;
    for (let word = 0; word < slots.length; word++) common |= slots[word] & this.awaited[word];
    return common !== 0;
  }

  ldsStore(): Issue | undefined {
    return this.queues.lds.findLast(({ storesToLds }) => storesToLds);
  }

  loadInto(slot: number): Issue | undefined {
    const issues = Object.values(this.queues).flat();
    return issues.findLast(({ slots }) => slots.includes(slot));
  }

  private retire(queue: Issue[], remaining: number): void {
    while (queue.length > remaining) {
      for (const slot of queue.shift()?.slots ?? []) {
        if (--this.loadsInto[slot] === 0) this.awaited[slot >> 5] &= ~(1 << slot);
      }
    }
  }
}
