/** Gives a working guess's buffers the types and sizes that the original uses. */
import { alignUp } from '../../emulator/machine/block.js';
import { memoryName } from '../compare/nans.js';
import { readingsOf } from '../derive/data-types.js';
import type { Trial, Trials } from '../derive/trials.js';
import { bytesOf, type ElementType } from '../inputs/fills.js';
import type { GuessRuns } from './guess-runs.js';
import { isBuffer, type Guess, type GuessedBuffer } from './guess.js';

const SIZE_STEP = 256;

export function fitMemory(working: Guess, runs: GuessRuns): Guess {
  const works = (guess: Guess): boolean => !runs.attempt(guess, { isFinal: true }).obstacle;
  const { trial } = runs.attempt(working, { isSurvey: true });
  if (!trial) return working;

  const buffers = working.parameters.filter(isBuffer);
  const fitted = (change: (buffer: GuessedBuffer, allocation: number) => GuessedBuffer): Guess => ({
    ...working,
    parameters: working.parameters.map((each) =>
      isBuffer(each) ? change(each, buffers.indexOf(each)) : each,
    ),
  });
  const sized = (buffer: GuessedBuffer, allocation: number): GuessedBuffer => ({
    ...buffer,
    count: usedSize(trial, allocation) / bytesOf(buffer.type),
    isOutput: ![...trial.accesses.reads.values()]
      .flat()
      .some((span) => span.allocation === allocation),
  });
  const typed = (buffer: GuessedBuffer, allocation: number): GuessedBuffer => {
    const type = buffer.fill === 'bytes' ? typeOf(trial, allocation, runs.trials) : undefined;
    return sized(type ? { ...buffer, type, fill: undefined } : buffer, allocation);
  };
  // Other contents can make the original go another way.
  const guess = [fitted(typed), fitted(sized)].find(works) ?? working;
  const leastShared = leastThatWorks(guess.dynamicSharedBytes, (dynamicSharedBytes) =>
    works({ ...guess, dynamicSharedBytes }),
  );
  return { ...guess, dynamicSharedBytes: leastShared };
}

function usedSize({ accesses }: Trial, allocation: number): number {
  const stores = accesses.stores.get(memoryName(allocation))?.values() ?? [];
  const spans = [...accesses.reads.values(), ...stores].flat();
  const ends = spans.filter((span) => span.allocation === allocation).map(({ end }) => end);
  const last = ends.reduce((first, second) => Math.max(first, second), 1);
  return alignUp(last, SIZE_STEP);
}

/** Undefined for records of several types, and for what the original only copies. */
function typeOf({ accesses }: Trial, allocation: number, trials: Trials): ElementType | undefined {
  const { traffic } = trials;
  const read = readingsOf(accesses, [], traffic).filter((each) => each.allocation === allocation);
  const stores = [...(accesses.stores.get(memoryName(allocation))?.keys() ?? [])];
  const types =
    read.length > 0
      ? read.map(({ type }) => type)
      : stores.flatMap((store) => traffic.flowAt(store).madeFloatTypes([store]));
  const [type, ...others] = new Set(types);
  return others.length === 0 && typeof type === 'string' ? type : undefined;
}

/** The least multiple of `SIZE_STEP` up to `most`, which works. */
function leastThatWorks(most: number, works: (size: number) => boolean): number {
  let [low, high] = [0, most / SIZE_STEP];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (works(middle * SIZE_STEP)) high = middle;
    else low = middle + 1;
  }
  return high * SIZE_STEP;
}
