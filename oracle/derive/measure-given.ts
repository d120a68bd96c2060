/** Measures what the user's own launches cover, and picks those that others are derived from. */
import { positionOf, type Launch } from '../../emulator/machine/launch.js';
import { Random } from '../../support/random.js';
import { REQUIRED } from '../coverage/obligations.js';
import type { RegionContents } from '../run/sequence.js';
import { unchanged } from './derivation.js';
import { costOf, type Candidate, type Given } from './selection.js';
import type { Trials } from './trials.js';

/** A launch of the check, with the memory that those before it left. */
export interface GivenLaunch {
  readonly launch: Launch;
  readonly blocks: readonly number[];
  readonly variables?: RegionContents;
}

/** In warp instructions, for all launches. Blocks beyond it are checked, but add no coverage. */
const MEASURED_WORK = 1_200_000;
/** A block that runs longer than this ahead of its turn may be waiting for another. */
const LONGEST_OUT_OF_ORDER = 5_000_000;
const MOST_BLOCKS = 256;
const MOST_STARTS = 4;

export interface Measured {
  /** By their number. */
  readonly given: ReadonlyMap<number, Given>;
  /** The first launch, and a few that went a way which none before them did. */
  readonly starts: readonly Candidate[];
  /** Set if a block cannot run before the earlier ones, as when it waits for them. */
  readonly needsOrder: boolean;
}

/** Undefined if the original cannot run one of them under the profile of the trials. */
export function measureGiven(
  launches: readonly GivenLaunch[],
  trials: Trials,
  instructionBudget: number | undefined,
): Measured | undefined {
  const given = new Map<number, Given>();
  const starts: Candidate[] = [];
  let needsOrder = false;
  const shapes = launches.map(({ launch }) => [launch.grid, launch.block, launch.args].join(' '));
  const isNewShape = (number: number): boolean => shapes.indexOf(shapes[number]) === number;
  const order = [...launches.keys()].sort((a, b) => Number(isNewShape(b)) - Number(isNewShape(a)));
  for (const number of order) {
    if (!isNewShape(number) && trials.spent > MEASURED_WORK) break;
    const { launch, variables } = launches[number];
    const common = { launch, variables, enough: MEASURED_WORK / launches.length };
    let blocks: readonly number[] = inOrderOfInterest(launches[number]);
    const patience = Math.min(LONGEST_OUT_OF_ORDER, instructionBudget ?? Infinity);
    let trial = trials.run({ ...common, blocks, instructionBudget: patience });
    if ('error' in trial) {
      const [ranFirst] = blocks;
      ({ blocks } = launches[number]);
      needsOrder ||= blocks[0] !== ranFirst;
      trial = trials.run({ ...common, blocks, instructionBudget });
    }
    if ('error' in trial) return undefined;
    given.set(number, { launch, trial });
    trials.coverage.keep(trial.gains);

    const wentNewWay = [...trial.gains.values()].some((gained) => gained & REQUIRED);
    if (starts.length > 0 && !(wentNewWay && starts.length < MOST_STARTS)) continue;
    const derivation = unchanged(number, launch, blocks.slice(0, trial.instructions.length));
    starts.push({ derivation, trial, cost: costOf(derivation, trial.instructions) });
  }
  return { given, starts, needsOrder };
}

/** The last block and the first, then the other corners of the grid, then a seeded choice. */
function inOrderOfInterest({ launch: { grid }, blocks }: GivenLaunch): number[] {
  const isCorner = (block: number): boolean =>
    positionOf(block, grid).every((place, axis) => place === 0 || place === grid[axis] - 1);
  const random = new Random(blocks.length);
  const picks = Array.from({ length: MOST_BLOCKS }, () => random.pick(blocks));
  const rest = blocks.length <= MOST_BLOCKS ? blocks : [];
  return [...new Set([blocks[blocks.length - 1], ...blocks.filter(isCorner), ...picks, ...rest])];
}
