import type { Profile } from '../../emulator/numerics/profile.js';
import type { SplicePlan } from '../../splicer/plan.js';
import type { GivenLaunch } from './measure-given.js';

export interface SearchRequest {
  readonly plan: SplicePlan;
  readonly profile: Profile;
  readonly launches: readonly GivenLaunch[];
  readonly seed: number;
  /** Set if the port shares out the blocks anew, so that it cannot run a few of them. */
  readonly needsWholeGrids: boolean;
  /** Set if the port runs in a grid of its own, and so never learns the original's. */
  readonly replacesGrid: boolean;
  /** The largest block that the port takes. */
  readonly maxThreads: number;
  readonly maxInstructions: number | undefined;
}
