import { describeProfile } from '../../emulator/numerics/profile.js';
import { launchSides } from '../run/launch-sides.js';
import type { RunRequest, RunResult } from '../run/request.js';
import type { BlockProgress, Runner } from '../run/runner.js';
import type { KernelSides } from './sides.js';

/** Where the sides of one kernel run: on the emulators, or on a card. */
export interface Venue {
  run(request: RunRequest, onBlock: BlockProgress): Promise<RunResult>;
  /** The arithmetic that gave the results, once a side has run. */
  numerics(): string;
  /** What a check cannot see here. */
  readonly omissions: readonly string[];
  /** Only then does a side's profile decide its arithmetic. */
  readonly isEmulated?: true;
}

export function emulators({ profile }: KernelSides, runner: Runner): Venue {
  return {
    run: (request, onBlock) => launchSides(runner, request, onBlock),
    numerics: () => describeProfile(profile),
    omissions: [],
    isEmulated: true,
  };
}
