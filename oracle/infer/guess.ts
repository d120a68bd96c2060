/** A launch in the few numbers that the search changes, and that a person can correct. */
import type { Dim3, Launch } from '../../emulator/machine/launch.js';
import { DEFAULT_SEED } from '../check/inputs.js';
import type { ElementType } from '../inputs/fills.js';
import {
  buffer,
  scalar,
  seededLaunch,
  type LaunchShape,
  type ValueAt,
} from '../inputs/seeded-launch.js';

/** What a buffer holds in place of seeded values of its type. */
export const FILLS = {
  zeros: { values: () => 0, text: '() => 0' },
  ramp: { values: (index) => index, text: '(index) => index' },
  /** As the starts of segments, these leave a tile's work in each. */
  steps: { values: (index) => 128 * index, text: '(index) => 128 * index' },
  /** Under every float type these bytes are numbers of a moderate size, so they suit records. */
  bytes: {
    values: (_, random) => random.integer(0x3a, 0x43),
    text: '(_, random) => random.integer(0x3a, 0x43)',
  },
} satisfies Record<string, { values: ValueAt; text: string }>;

export type Fill = keyof typeof FILLS;

interface Placed {
  readonly offset: number;
  /** Where the kernel first loads it. */
  readonly line: number;
  readonly type: ElementType;
}

export interface GuessedBuffer extends Placed {
  readonly count: number;
  readonly fill?: Fill;
  /** Set if the original does not read it. */
  readonly isOutput?: boolean;
}

/** A null pointer is a `u64` of 0. */
export interface GuessedScalar extends Placed {
  readonly value: number;
}

export type GuessedParameter = GuessedBuffer | GuessedScalar;

export interface Guess extends Omit<LaunchShape, 'parameters'> {
  readonly grid: Dim3;
  readonly dynamicSharedBytes: number;
  readonly parameters: readonly GuessedParameter[];
}

export function isBuffer(parameter: GuessedParameter): parameter is GuessedBuffer {
  return 'count' in parameter;
}

export function bufferName({ offset }: GuessedBuffer): string {
  return `at ${offset}`;
}

/** As a check runs it on gentle data. */
export function launchOfGuess(guess: Guess): Launch {
  const parameters = guess.parameters.map((parameter) => {
    const { offset, type } = parameter;
    if (!isBuffer(parameter)) return scalar(type, parameter.value, { offset });
    const values = parameter.fill && FILLS[parameter.fill].values;
    return buffer(bufferName(parameter), type, parameter.count, { offset, values });
  });
  const build = seededLaunch({ ...guess, parameters, inferred: true });
  return build({ seed: DEFAULT_SEED, data: 'gentle', isStandIn: false });
}
