import type { SourceLocation } from '../../support/errors.js';
import type { GfxEffects, RegisterUse, Wait, WaitCounter } from './effects.js';
import { Sgpr } from './registers.js';

/** No register waits for a store, so the store counter is not followed. */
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

/** Slots number scalar and vector registers in one range. */
function slotsOf(uses: readonly RegisterUse[]): number[] {
  const slots: number[] = [];
  for (const { type, index, count } of uses) {
    const first = type === 'vgpr' ? Sgpr.count + index : index;
    for (let slot = first; slot < first + count; slot++) slots.push(slot);
  }
  return slots;
}

/** The slots that a load keeps busy. Code may use the other half of a `d16` one's meanwhile. */
export function loadedSlots(writes: readonly RegisterUse[]): number[] {
  return slotsOf(writes.filter(({ half }) => !half));
}

/**
 * The slots that no load may still be about to write when the instruction starts: those of the
 * registers in its text. A load's own destination is exempt, since loads may overwrite each other.
 */
export function neededSlots({ reads, writes, counters }: GfxEffects): number[] {
  const uses = counters.length > 0 ? reads : writes.concat(reads);
  return slotsOf(uses.filter(({ position }) => position !== undefined));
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

type Queues = Readonly<Record<Followed, readonly Issue[]>>;

/**
 * The accesses that a wave has not waited for. In the emulator every access takes effect at once, so
 * code that lacks a wait would still give the right values; this is how the lack is found. An
 * instance never changes, so a stretch can remember which state follows from which.
 */
export class Outstanding {
  static readonly NONE = new Outstanding({ load: [], sample: [], lds: [], scalar: [] });

  private awaited: ReadonlySet<number> | undefined;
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

  /** Whether a load is still to write the register. */
  awaits(slot: number): boolean {
    this.awaited ??= new Set(this.issues().flatMap(({ slots }) => slots));
    return this.awaited.has(slot);
  }

  ldsStore(): Issue | undefined {
    return this.queues.lds.findLast(({ storesToLds }) => storesToLds);
  }

  loadInto(slot: number): Issue | undefined {
    return this.issues().findLast(({ slots }) => slots.includes(slot));
  }

  private issues(): Issue[] {
    const { load, sample, lds, scalar } = this.queues;
    return load.concat(sample, lds, scalar);
  }

  private with(counter: Followed, queue: readonly Issue[]): Outstanding {
    return new Outstanding({ ...this.queues, [counter]: queue });
  }
}
