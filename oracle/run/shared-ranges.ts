/** Threads take ranges of a launch's blocks as they become free, so that all end at about one time. */
import type { BlockRange, RunRequest, RunResult } from './request.js';
import { runBlocks } from './run-blocks.js';

enum Counter {
  nextRange,
  blocksDone,
  count,
}

/** Plain data, of which all threads share the counters. */
export interface SharedRanges {
  readonly ranges: readonly BlockRange[];
  readonly counters: Int32Array;
}

export interface RangeResult {
  /** Among the ranges. */
  readonly number: number;
  readonly result: RunResult;
}

/**
 * They get ever shorter, down to `fewest` blocks. They do not depend on who runs them, since the
 * reference is cached by range.
 */
export function splitIntoRanges(total: number, threads: number, fewest: number): BlockRange[] {
  const ranges: BlockRange[] = [];
  let first = 0;
  const take = (share: number): void => {
    const end = first + Math.ceil((total - first) / share);
    ranges.push({ first, end });
    first = end;
  };
  while (total - first >= 2 * threads * fewest) take(2 * threads);
  for (let left = threads; left > 0; left--) take(left);
  return ranges;
}

/** Each thread starts with the range of its own number. */
export function shareRanges(ranges: readonly BlockRange[], threads: number): SharedRanges {
  const bytes = Counter.count * Int32Array.BYTES_PER_ELEMENT;
  const counters = new Int32Array(new SharedArrayBuffer(bytes));
  counters[Counter.nextRange] = threads;
  return { ranges, counters };
}

export function hasRangesLeft({ ranges, counters }: SharedRanges): boolean {
  return Atomics.load(counters, Counter.nextRange) < ranges.length;
}

/** No thread then starts another range. */
export function dropLaterRanges({ ranges, counters }: SharedRanges): void {
  Atomics.store(counters, Counter.nextRange, ranges.length);
}

/** It takes another range only when asked for its next result. */
export function* runRanges(
  request: RunRequest,
  shared: SharedRanges,
  thread: number,
  onBlock?: (done: number) => void,
): Generator<RangeResult> {
  const { ranges, counters } = shared;
  const countBlock = (): void => {
    const done = Atomics.add(counters, Counter.blocksDone, 1) + 1;
    onBlock?.(done);
  };
  const takeNext = (): number => Atomics.add(counters, Counter.nextRange, 1);
  for (let number = thread; number < ranges.length; number = takeNext()) {
    const result = runBlocks(request, ranges[number], countBlock);
    // All earlier ranges have been taken, and no later one counts.
    if (result.stop) dropLaterRanges(shared);
    yield { number, result: number === 0 ? result : withTouchedPagesOnly(result) };
  }
}

/** The first range's result tells what the other pages hold. */
function withTouchedPagesOnly(result: RunResult): RunResult {
  const sides = result.sides.map((side) => ({
    ...side,
    memory: side.memory.map((each) => ({
      ...each,
      pages: each.pages.filter(({ anyFlags }) => anyFlags !== 0),
    })),
  }));
  return { ...result, sides };
}
