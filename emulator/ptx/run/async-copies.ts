import type { MemoryOperation, WaveMemory } from '../../machine/wave-memory.js';
import { heapI32 } from '../../simd/heap.js';
import { hasLane, LANES } from '../decode/slots.js';

export interface AsyncCopy {
  readonly store: MemoryOperation;
  readonly addresses: Float64Array;
  /** Each lane's bytes, one lane after another. */
  readonly words: Int32Array;
}

interface Pending {
  readonly copy: AsyncCopy;
  /** For each lane, how many groups it had committed before. */
  readonly groups: Int32Array;
  lanes: number;
}

/** A warp's `cp.async` that nothing has waited for. Each lands as late as the manual allows. */
export class AsyncCopies {
  private pending: Pending[] = [];
  private readonly committed = new Int32Array(LANES);

  constructor(private readonly memory: WaveMemory) {}

  reset(): void {
    this.pending = [];
    this.committed.fill(0);
  }

  begin(copy: AsyncCopy, lanes: number): void {
    this.pending.push({ copy, groups: this.committed.slice(), lanes });
  }

  commit(lanes: number): void {
    for (let lane = 0; lane < LANES; lane++) if (hasLane(lanes, lane)) this.committed[lane]++;
  }

  /** Lands all but the latest `groupsLeft` committed groups. With -1, also what is in no group. */
  wait(lanes: number, groupsLeft: number): void {
    for (const pending of this.pending) {
      let due = 0;
      for (let lane = 0; lane < LANES; lane++) {
        if (pending.groups[lane] < this.committed[lane] - groupsLeft) due |= 1 << lane;
      }
      due &= lanes & pending.lanes;
      if (due !== 0) this.land(pending.copy, due);
      pending.lanes &= ~due;
    }
    this.pending = this.pending.filter((pending) => pending.lanes !== 0);
  }

  private land({ store, addresses, words }: AsyncCopy, lanes: number): void {
    this.memory.addresses.set(addresses);
    const offsets = this.memory.resolve(store, lanes);
    const count = store.bytes / 4;
    for (let lane = 0; lane < LANES; lane++) {
      if (!hasLane(lanes, lane)) continue;
      const to = offsets[lane] >> 2;
      for (let word = 0; word < count; word++) heapI32[to + word] = words[lane * count + word];
    }
  }
}
