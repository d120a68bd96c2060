/**
 * Derived launches need no result of the last given one. So while other threads run that, this one
 * searches for them and runs them. They are judged only once the given launches have passed.
 */
import { PAGE_BYTES } from '../../emulator/machine/region.js';
import type { Derived } from '../derive/derive.js';
import type { DerivedRun } from '../launch-folder/derived-launch.js';
import type { RunResult } from '../run/request.js';
import { deriveFor, inputsOf } from './derived-inputs.js';
import type { Input } from './inputs.js';
import { KernelRuns, type RunOptions } from './kernel-runs.js';
import { sidesThatCanRun, type KernelSides } from './sides.js';
import type { SpareVenue, Venue } from './venue.js';

/** Of the runs that wait to be judged. */
const MOST_WAITING_BYTES = 2 ** 26;

export interface UnjudgedRun {
  readonly input: Input & DerivedRun;
  readonly runs: KernelRuns;
  readonly result: RunResult;
}

export interface DerivedAhead {
  readonly derived: Derived | undefined;
  /** Of its first launches. */
  readonly runs: UnjudgedRun[];
}

export async function runDerived(
  kernel: KernelSides,
  input: Input & DerivedRun,
  venue: Venue,
  options: RunOptions,
): Promise<UnjudgedRun> {
  const quiet = { ...options, onProgress: undefined, skipsCosts: true };
  const runs = new KernelRuns(kernel, venue, quiet);
  return { input, runs, result: await runs.run(input, sidesThatCanRun(kernel, input)) };
}

/** It ends quietly at an error. Either the given launch shows why, or the work is done again later. */
export async function deriveAhead(
  kernel: KernelSides,
  given: readonly Input[],
  spare: SpareVenue,
  options: RunOptions,
): Promise<DerivedAhead> {
  let derived: Derived | undefined;
  const runs: UnjudgedRun[] = [];
  try {
    derived = deriveFor(kernel, given, options);
    let bytes = 0;
    for (const input of derived ? inputsOf(derived, given) : []) {
      if (!spare.hasTime() || bytes > MOST_WAITING_BYTES) break;
      const run = await runDerived(kernel, input, spare, options);
      runs.push(run);
      if (run.result.stop) break;
      bytes += bytesHeldBy(run);
    }
  } catch {
    // What was done so far still holds.
  }
  return { derived, runs };
}

/** Roughly: pages may share their arrays, and variables are held twice. */
function bytesHeldBy({ input, result: { sides } }: UnjudgedRun): number {
  const pages = sides.flatMap(({ memory }) => memory).flatMap((each) => each.pages);
  const patches = input.launch.allocations.flatMap(({ changes }) => changes?.patches ?? []);
  const taps = sides.flatMap(({ stages, gridTaps }) => [...stages.flat(), gridTaps ?? []].flat());
  const arrays = [...patches, ...taps].reduce((sum, { bytes }) => sum + bytes.length, 0);
  return PAGE_BYTES * pages.filter(({ isUniform, bytes }) => bytes || !isUniform).length + arrays;
}
