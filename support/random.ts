const STEP = 0x9e3779b9 | 0;

function mixed(state: number): number {
  let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return bits ^ (bits >>> 15);
}

/** A seeded generator (SplitMix32) whose sequence is the same on every machine and release. */
export class Random {
  private state: number;

  constructor(seed: number) {
    this.state = seed | 0;
  }

  uint32(): number {
    return this.int32() >>> 0;
  }

  /** The same bits as `uint32`. The engine need not allocate a signed number, so hot loops gain. */
  int32(): number {
    this.state = (this.state + STEP) | 0;
    return mixed(this.state);
  }

  /** Draws `chance` until it holds, at most `most` times. Returns how often it did not. */
  missesBefore(probability: number, most: number): number {
    const limit = probability * 2 ** 32;
    let { state } = this;
    let misses = 0;
    for (; misses < most; misses++) {
      state = (state + STEP) | 0;
      if (mixed(state) >>> 0 < limit) break;
    }
    this.state = state;
    return misses;
  }

  /** The low bytes of the next `int32`s. */
  bytes(count: number): Uint8Array {
    const bytes = new Uint8Array(count);
    let { state } = this;
    for (let at = 0; at < count; at++) {
      state = (state + STEP) | 0;
      bytes[at] = mixed(state);
    }
    this.state = state;
    return bytes;
  }

  /** At least `low` and below `high`. */
  uniform(low = 0, high = 1): number {
    return low + (high - low) * ((this.int32() >>> 0) / 2 ** 32);
  }

  /** From `low` to `high`, both included. */
  integer(low: number, high: number): number {
    return low + Math.floor(this.uniform(0, high - low + 1));
  }

  chance(probability: number): boolean {
    return this.uniform() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.integer(0, choices.length - 1)];
  }

  /** Nearly Gaussian. A sum of twelve draws avoids `Math.log`, whose last bit varies by engine. */
  normal(deviation = 1): number {
    let sum = -6;
    for (let draw = 0; draw < 12; draw++) sum += this.uniform();
    return sum * deviation;
  }
}
