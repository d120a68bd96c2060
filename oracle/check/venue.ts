import { describeProfile } from '../../emulator/numerics/profile.js';
import { launchSides } from '../run/launch-sides.js';
import type { RunRequest, RunResult } from '../run/request.js';
import type { BlockProgress, Runner, RunsRequests, SpareThread } from '../run/runner.js';
import type { KernelSides } from './sides.js';

/** Where the sides of one kernel run: on the emulators, or on a card. */
export interface Venue {
  run(request: RunRequest, onBlock: BlockProgress): Promise<RunResult>;
  /** Venues that can each run a launch at the same time. See `Runner.forWholeLaunches`. */
  sideBySide?(instructions: number): Promise<Venue[]>;
  /** Sets or withdraws work to do beside the next launch. See `Runner.meanwhile`. */
  meanwhile?(work: ((spare: SpareVenue) => Promise<void>) | undefined): void;
  /** The arithmetic that gave the results, once a side has run. */
  numerics(): string;
  /** What a check cannot see here. */
  readonly omissions: readonly string[];
  /** Only then does a side's profile decide its arithmetic. */
  readonly isEmulated?: true;
}

/** Runs launches on a thread that the running one can do without. */
export type SpareVenue = Venue & Pick<SpareThread, 'hasTime'>;

export function emulators(kernel: KernelSides, runner: Runner): Venue {
  const sideBySide = async (instructions: number): Promise<Venue[]> =>
    (await runner.forWholeLaunches(instructions)).map((each) => emulatorsOn(each, kernel));
  const meanwhile: Venue['meanwhile'] = (work) => {
    runner.meanwhile =
      work && ((spare) => work({ ...emulatorsOn(spare, kernel), hasTime: spare.hasTime }));
  };
  return { ...emulatorsOn(runner, kernel), sideBySide, meanwhile };
}

function emulatorsOn(runner: RunsRequests, { plan, target, profile }: KernelSides): Venue {
  return {
    run: (request, onBlock) => launchSides(runner, request, onBlock),
    numerics: () =>
      plan.source.builds ? `machine code on ${target.name}` : describeProfile(profile),
    omissions: [],
    isEmulated: true,
  };
}
