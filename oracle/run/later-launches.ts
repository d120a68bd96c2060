/** A game launches a kernel again and again, and the first launch need not stand for the others. */
import type { Launch } from '../../emulator/machine/launch.js';
import { READ, WRITTEN } from '../../emulator/machine/region.js';
import type { LaunchHistory, Side, SideResult } from './request.js';
import { hasFlag, wholeFlags } from './touched-pages.js';

/** @param results Of the kernels that one launch ran, in order and not yet joined. */
export function historyOf(
  { launching, skipsPrep, memory }: Side,
  launch: Launch,
  results: readonly SideResult[],
): LaunchHistory | undefined {
  if (!launching) return undefined;
  const keyOffset = launching.words.prep?.keyOffset;
  if (keyOffset === undefined) {
    return { matters: keepsState(results, launch), isRepeat: memory !== undefined };
  }
  if (skipsPrep) return { matters: false, isRepeat: true };
  const [prep, ...others] = results;
  const matters = keepsState(others, launch) || looksBeyondKey(prep, launch, keyOffset);
  return { matters, isRepeat: false };
}

/** Whether the kernels change a byte of their variables that they may have read from before. */
function keepsState(results: readonly SideResult[], { allocations }: Launch): boolean {
  const changesWhatItRead = (region: number): boolean => {
    if (!results.some(({ memory }) => hasFlag(memory[region], WRITTEN))) return false;
    const byKernel = results.map(({ memory }) => wholeFlags(memory[region]));
    const hasRead = new Uint8Array(byKernel[0].length);
    const hasWritten = new Uint8Array(hasRead.length);
    for (const flags of byKernel) {
      for (let index = 0; index < flags.length; index++) {
        if (flags[index] & READ && !hasWritten[index]) hasRead[index] = 1;
        if (flags[index] & WRITTEN) hasWritten[index] = 1;
        if (hasRead[index] && hasWritten[index]) return true;
      }
    }
    return false;
  };
  const [{ memory }] = results;
  return memory.some((_, region) => region >= allocations.length && changesWhatItRead(region));
}

/** Whether the prep kernel does more to the buffers than read the one that its key points into. */
function looksBeyondKey({ memory }: SideResult, launch: Launch, keyOffset: number): boolean {
  const key = launch.pointers.find(({ argumentOffset }) => argumentOffset === keyOffset);
  return launch.allocations.some((_, allocation) => {
    const unsafe = allocation === key?.allocation ? WRITTEN : READ | WRITTEN;
    return hasFlag(memory[allocation], unsafe);
  });
}

/** @param histories Of all launches that ran. */
export function missesLaterLaunches(histories: readonly LaunchHistory[]): boolean {
  return histories.some(({ matters }) => matters) && !histories.some(({ isRepeat }) => isRepeat);
}
