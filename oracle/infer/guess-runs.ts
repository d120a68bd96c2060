/** Runs the original on guessed launches, and says how good each one is. */
import type { Allocation, Launch } from '../../emulator/machine/launch.js';
import { controlFlowOf } from '../../ptx/analysis/control-flow.js';
import { ExitStatus, type Diagnostic } from '../../support/errors.js';
import { remembered } from '../../support/lazy.js';
import type { Gains } from '../coverage/coverage.js';
import { describeObligations, Obligation, REQUIRED } from '../coverage/obligations.js';
import { sum, type Trial, type Trials } from '../derive/trials.js';
import { bytesOf } from '../inputs/fills.js';
import { sampleBlocks } from '../run/sample-blocks.js';
import { isBuffer, launchOfGuess, type Guess, type GuessedBuffer } from './guess.js';

export interface Attempt {
  /** With its buffers as large as the run needed them. */
  readonly guess: Guess;
  readonly score: number;
  /** The share of the kernel's instructions that ran. */
  readonly covered: number;
  /** The instructions of its longest block. Infinite if that was stopped for their number. */
  readonly work: number;
  /** Set if it ended where a buffer would have had to grow too far. */
  readonly isTooLarge?: boolean;
  /** What keeps the guess from being a launch, if anything. */
  readonly obstacle: Diagnostic | undefined;
  readonly trial: Trial | undefined;
}

interface AttemptOptions {
  /** Otherwise buffers grow while the original runs past their ends. */
  readonly isFinal?: boolean;
  readonly isSurvey?: boolean;
  readonly mostWork?: number;
}

const MOST_BLOCK_INSTRUCTIONS = 250_000;
export const AMPLE_WORK = 8000;
const MOST_BUFFER_BYTES = 2 ** 22;
/** Each growth costs another run. */
const GROWTH = 4;

/** The weights of a score, in which the whole of the kernel's code counts 1. */
const WORTH = {
  noObstacle: 2,
  /** For a run that ends, whether or not it races. */
  end: 0.01,
  /** For all guards and selects going both ways. */
  ways: 0.2,
  /** For each doubling of the bytes used in a buffer of data. Rows that overlap would hide a wrong stride. */
  bytes: 0.004,
  /** For each doubling of the work, and for each beyond `AMPLE_WORK`. */
  work: -0.002,
  excess: -0.02,
};

export class GuessRuns {
  private readonly contents = new Map<string, Allocation['bytes']>();
  private readonly instructionCount: number;
  private readonly hasProducts: boolean;

  constructor(readonly trials: Trials) {
    const all = trials.coverage.functions.flatMap(({ instructions }) => instructions);
    this.instructionCount = all.length;
    this.hasProducts = trials.coverage.functions[0].instructions.some(({ form }) => form.mma);
    // Watching for the sought obligations is slow, and they are left to the derived launches.
    for (const site of trials.coverage.sites.values()) site.met = site.obligations & ~REQUIRED;
  }

  attempt(guess: Guess, options: AttemptOptions = {}): Attempt {
    const { isFinal, isSurvey, mostWork = Infinity } = options;
    const run = this.trials.run({
      launch: this.launchOf(guess),
      blocks: sampleBlocks(guess.grid),
      instructionBudget: Math.min(mostWork, MOST_BLOCK_INSTRUCTIONS),
      isSurvey,
      countsBytes: true,
    });
    const { covered, ways, multiplies } = this.measure(run.gains);
    const score = covered + WORTH.ways * ways;
    if ('error' in run) {
      const { error, needed } = run;
      if (error.status !== ExitStatus.failed) throw error;
      if (needed && needed.size <= MOST_BUFFER_BYTES && !isFinal) {
        return this.attempt(withRoom(guess, needed.allocation, needed.size), options);
      }
      const work = error.diagnostic.code === 'instruction-budget' ? Infinity : 0;
      const ended = { work, isTooLarge: needed !== undefined, obstacle: error.diagnostic };
      return { guess, score, covered, ...ended, trial: undefined };
    }

    const obstacle = run.flaws.at(0) ?? this.objectionTo(run, multiplies);
    const ofRun = obstacle ? WORTH.end / (1 + run.flaws.length) : worthOfResult(guess, run);
    const work = Math.max(...run.instructions);
    return { guess, score: score + ofRun, covered, work, obstacle, trial: run };
  }

  /** Why a run without a flaw would still be of no use to a check. */
  private objectionTo(run: Trial, multiplies: boolean): Diagnostic | undefined {
    const objection = (message: string): Diagnostic => ({ code: 'unfit-launch', message });
    if (this.hasProducts && !multiplies) return objection('the kernel runs no matrix product');
    if (writtenBytes(run) === 0) return objection('the kernel writes nothing');
    const isContested = [...run.hazards].some((hazard) => hazard.endsWith('is contested'));
    return isContested ? objection('its blocks write the same bytes') : undefined;
  }

  /** Seeding a buffer takes longer than most runs, so equal buffers are made once. */
  private launchOf(guess: Guess): Launch {
    const build = (parameters: Guess['parameters']): Launch =>
      launchOfGuess({ ...guess, parameters });
    const contents = guess.parameters.filter(isBuffer).map((each) =>
      remembered(this.contents, `${each.type} ${each.count} ${each.fill}`, () => {
        return build([each]).allocations[0].bytes;
      }),
    );
    const launch = build(
      guess.parameters.map((each) => (isBuffer(each) ? { ...each, count: 1 } : each)),
    );
    const allocations = launch.allocations.map((each, number) => ({
      ...each,
      bytes: contents[number],
      elementType: undefined,
    }));
    return { ...launch, allocations };
  }

  private measure(gains: Gains): { covered: number; ways: number; multiplies: boolean } {
    let [ran, ways, multiplies] = [0, 0, false];
    for (const [{ instruction, definition, obligations }, gained] of gains) {
      ways += describeObligations(gained & ~Obligation.ran).length;
      if (!(gained & obligations & Obligation.ran)) continue;
      const { last } = controlFlowOf(definition).blockOf(instruction.index);
      for (const statement of definition.statements.slice(instruction.index, last + 1)) {
        if (statement.kind !== 'instruction') continue;
        ran++;
        multiplies ||= statement.form.mma !== undefined;
      }
    }
    const { size } = this.trials.coverage.sites;
    return { covered: ran / this.instructionCount, ways: ways / (2 * size), multiplies };
  }
}

function worthOfResult({ parameters }: Guess, { instructions, touchedBytes }: Trial): number {
  const buffers = parameters.filter(isBuffer);
  const dataBytes = touchedBytes.filter((_, allocation) => buffers[allocation].fill === 'bytes');
  const work = Math.max(...instructions);
  return (
    WORTH.noObstacle +
    WORTH.bytes * sum(dataBytes.map((bytes) => Math.log2(1 + bytes))) +
    WORTH.work * Math.log2(work) +
    WORTH.excess * Math.max(0, Math.log2(work / AMPLE_WORK))
  );
}

export function writtenBytes({ outputs }: Trial): number {
  return sum(outputs.map(({ start, end }) => end - start));
}

function withRoom(guess: Guess, allocation: number, size: number): Guess {
  const small: GuessedBuffer = guess.parameters.filter(isBuffer)[allocation];
  let { count } = small;
  while (count * bytesOf(small.type) < size) count *= GROWTH;
  const parameters = guess.parameters.map((each) => (each === small ? { ...small, count } : each));
  return { ...guess, parameters };
}
