import type { SourceLocation } from '../../support/errors.js';
import type { GfxEffects, RegisterUse, Wait, WaitCounter } from './effects.js';
import { renamed, type Renaming } from './object/forms.js';
import { Sgpr, sgprName } from './registers.js';

/** No register waits for a store. The race detector follows those to global memory. */
type Followed = Exclude<WaitCounter, 'store'>;

let issuesMade = 0;

/** A memory instruction from its issue until a wait covers it. */
export class Issue {
  readonly id = issuesMade++;

  /** @param slots The registers that it will write, as `slotsOf` numbers them. */
  constructor(
    readonly counter: Followed,
    readonly location: SourceLocation,
    readonly slots: readonly number[],
    readonly storesToLds: boolean,
  ) {}
}

export type CounterEvent = Issue | (Wait & { readonly counter: Followed });

/** The hardware holds a wave back rather than let a counter pass this. */
const COUNTER_LIMIT = 63;

/**
 * Slots number what a load can keep busy: each scalar register, and three for each vector one. Those
 * are the register as a whole, and reads of only its low or its high half.
 */
const VECTOR_PARTS = { whole: 0, low: 1, high: 2 } as const;
const SLOTS_PER_VECTOR = 3;

function slotsOf(
  uses: readonly RegisterUse[],
  partsOf: (use: RegisterUse) => readonly (keyof typeof VECTOR_PARTS)[],
): number[] {
  const slots: number[] = [];
  for (const use of uses) {
    for (let register = use.index; register < use.index + use.count; register++) {
      if (use.type === 'vgpr') {
        const first = Sgpr.count + SLOTS_PER_VECTOR * register;
        for (const part of partsOf(use)) slots.push(first + VECTOR_PARTS[part]);
      } else if (register < Sgpr.m0) slots.push(register);
    }
  }
  return slots;
}

function vectorRegisterOf(slot: number): number {
  return Math.floor((slot - Sgpr.count) / SLOTS_PER_VECTOR);
}

function isVectorSlot(slot: number): boolean {
  return slot >= Sgpr.count;
}

export function slotName(slot: number): string {
  return isVectorSlot(slot) ? `v${vectorRegisterOf(slot)}` : sgprName(slot);
}

function renamedSlot(renaming: Renaming, slot: number): number {
  if (!isVectorSlot(slot)) return slot;
  const register = vectorRegisterOf(slot);
  return slot + SLOTS_PER_VECTOR * (renamed(renaming, register) - register);
}

/** A `d16` load writes back its whole register, so the other half may be read but not written. */
export function loadedSlots(writes: readonly RegisterUse[]): number[] {
  return slotsOf(writes, ({ half }) => (half ? ['whole', half] : ['whole', 'low', 'high']));
}

/** The slots that no load may still be about to write. `Outstanding` checks a load's destination. */
export function neededSlots({ reads, writes, counters }: GfxEffects): number[] {
  const written = counters.length > 0 ? [] : slotsOf(writes, () => ['whole']);
  return written.concat(slotsOf(reads, ({ half }) => [half ?? 'whole']));
}

/** What the instruction does to the counters, as far as that is known before it runs. */
export function counterEvents(
  { counters, waits, writes, access }: GfxEffects,
  location: SourceLocation,
): CounterEvent[] {
  const events: CounterEvent[] = [];
  for (const { counter, remaining } of waits) {
    if (counter !== 'store') events.push({ counter, remaining });
  }
  for (const counter of counters) {
    // Only its addresses tell what a flat access does in LDS, so its action adds that issue.
    if (counter === 'store' || (counter === 'lds' && access?.path === 'flat')) continue;
    const storesToLds = access?.path === 'lds' && access.kind !== 'load';
    events.push(new Issue(counter, location, loadedSlots(writes), storesToLds));
  }
  return events;
}

/** What the checks need to know of an instruction. */
export interface CounterUse {
  /** The registers that no load may still be about to write. */
  readonly slots: readonly number[];
  readonly events: readonly CounterEvent[];
}

export interface Missed {
  readonly slot: number;
  readonly load: Issue;
}

type Queues = Readonly<Record<Followed, readonly Issue[]>>;

/**
 * The accesses that a wave has not waited for. In the emulator every access takes effect at once, so
 * code that lacks a wait would still give the right values; this is how the lack is found. An
 * instance never changes, so a stretch can remember which state follows from which.
 */
export class Outstanding {
  static readonly NONE = new Outstanding({ load: [], sample: [], lds: [], scalar: [] });

  /** The latest load that is still to write each slot. */
  private knownLoads: ReadonlyMap<number, Issue> | undefined;
  private knownKey: string | undefined;

  private constructor(private readonly queues: Queues) {}

  /** Equal for equal contents. */
  get key(): string {
    return (this.knownKey ??= this.issues()
      .map(({ id }) => id)
      .join());
  }

  afterAll(events: readonly CounterEvent[]): Outstanding {
    return events.reduce<Outstanding>((state, event) => state.after(event), this);
  }

  after(event: CounterEvent): Outstanding {
    const { counter } = event;
    const queue = this.queues[counter];
    if (event instanceof Issue) return this.with(counter, [...queue, event].slice(-COUNTER_LIMIT));
    // Scalar loads return in any order, so only a count of zero says which are done.
    const isVague = counter === 'scalar' && event.remaining > 0;
    if (isVague || queue.length <= event.remaining) return this;
    return this.with(counter, queue.slice(queue.length - event.remaining));
  }

  /**
   * A load that the instruction should have waited for. Loads on one
   * counter may overwrite each other, but those on two can arrive in either order.
   */
  missedBy({ slots, events }: CounterUse, renaming: Renaming | undefined): Missed | undefined {
    const { loads } = this;
    if (loads.size === 0) return undefined;
    for (const lent of slots) {
      const slot = renaming ? renamedSlot(renaming, lent) : lent;
      const load = loads.get(slot);
      if (load) return { slot, load };
    }
    for (const event of events) {
      for (const slot of event instanceof Issue ? event.slots : []) {
        const load = loads.get(slot);
        if (load && load.counter !== event.counter) return { slot, load };
      }
    }
    return undefined;
  }

  /** Any load that is still to write a vector register. */
  vectorLoad(): Missed | undefined {
    for (const [slot, load] of this.loads) if (isVectorSlot(slot)) return { slot, load };
    return undefined;
  }

  ldsStore(): Issue | undefined {
    return this.queues.lds.findLast(({ storesToLds }) => storesToLds);
  }

  private get loads(): ReadonlyMap<number, Issue> {
    if (this.knownLoads) return this.knownLoads;
    const loads = new Map<number, Issue>();
    for (const issue of this.issues()) {
      for (const slot of issue.slots) loads.set(slot, issue);
    }
    return (this.knownLoads = loads);
  }

  private issues(): Issue[] {
    const { load, sample, lds, scalar } = this.queues;
    return load.concat(sample, lds, scalar);
  }

  private with(counter: Followed, queue: readonly Issue[]): Outstanding {
    return new Outstanding({ ...this.queues, [counter]: queue });
  }
}
