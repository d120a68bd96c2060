/** Tries derived launches on the original, and keeps some of them within a budget. */
import { alignUp } from '../../emulator/machine/block.js';
import { bytesOf, volume, type Launch } from '../../emulator/machine/launch.js';
import type { SplicePlan } from '../../splicer/plan.js';
import type { Gains } from '../coverage/coverage.js';
import { REQUIRED } from '../coverage/obligations.js';
import { sampleBlocks } from '../run/sample-blocks.js';
import { launchOf, type Derivation } from './derivation.js';
import type { Accesses } from './traffic.js';
import { sum, type Trial, type Trials } from './trials.js';

/** Costs are in warp instructions of the original. Those of a check's launches add up to its room. */
const ROOM = { least: 500_000, inLaunches: 32, most: 60_000_000 };
/** Trials may cost this many times the room. */
const EFFORT = 3;
const MAX_LAUNCHES = 40;
const MAX_TRIALS = 1500;
/** This many bytes of buffers count as one instruction, so that a check prefers small launches. */
const BYTES_PER_INSTRUCTION = 128;

/** By which all buffers of a launch may grow together. */
const MAX_ADDED_BYTES = 24 * 2 ** 20;
const MAX_GROWTHS = 24;
/** Each growth costs another run, so a buffer gets more than the access that failed needs. */
const GROWTH = 1.2;
const SPARE_BYTES = 2 ** 17;
/** A block may run this many times as long as the longest that was given. */
const SLOWDOWN = 16;
const OTHER_POISON = 0x0badf00d;

/** A derived launch that the original runs without a new fault. */
export interface Candidate {
  readonly derivation: Derivation;
  readonly trial: Trial;
  readonly cost: number;
}

/** A launch that the user gave, and how the original ran it. */
export interface Given {
  readonly launch: Launch;
  readonly trial: Trial;
}

export interface SelectionSetting {
  readonly plan: SplicePlan;
  readonly trials: Trials;
  readonly given: ReadonlyMap<number, Given>;
  /** Set if the port shares out the blocks anew, so that it cannot run a few of them. */
  readonly needsWholeGrids: boolean;
  readonly maxInstructions: number | undefined;
}

export function costOf({ sizes }: Derivation, instructions: readonly number[]): number {
  return sum(instructions) + sum(sizes) / BYTES_PER_INSTRUCTION;
}

export class Selection {
  readonly kept: Candidate[] = [];
  private readonly room: number;
  private lastEffort = 0;
  private readonly hazards: ReadonlySet<string>;
  private readonly longestBlock: number;
  private attempts = 0;

  /** @param usualCost Of a launch that only changes values. */
  constructor(
    private readonly setting: SelectionSetting,
    usualCost: number,
  ) {
    this.room = Math.min(Math.max(ROOM.least, ROOM.inLaunches * usualCost), ROOM.most);
    const trials = [...setting.given.values()].map(({ trial }) => trial);
    this.hazards = new Set(trials.flatMap(({ hazards }) => [...hazards]));
    this.longestBlock = Math.max(...trials.map(({ instructions }) => Math.max(...instructions)));
  }

  /** Counts the effort from now, so that earlier steps cannot use up that of a later one. */
  allowEffort(): void {
    this.lastEffort = this.setting.trials.spent + EFFORT * this.room;
  }

  private get isTired(): boolean {
    return this.setting.trials.spent > this.lastEffort || this.attempts > MAX_TRIALS;
  }

  hasRoomFor(cost: number): boolean {
    const used = sum(this.kept.map((each) => each.cost));
    return this.kept.length < MAX_LAUNCHES && used + cost <= this.room;
  }

  /** Returns false, and keeps nothing, if the original stores a register that it never set. */
  keep(candidate: Candidate): boolean {
    const { derivation, trial } = candidate;
    const { launch } = this.givenFor(derivation);
    if (derivation.shape.args !== launch.args && !derivation.values) {
      const again = this.run(launchOf(launch, derivation), derivation, { poison: OTHER_POISON });
      if ('error' in again || again.outputDigest !== trial.outputDigest) return false;
    }
    this.kept.push(candidate);
    this.setting.trials.coverage.keep(trial.gains);
    return true;
  }

  /** The first that the original takes, and that passes the test. */
  first(
    derivations: Iterable<Derivation>,
    isGood: (candidate: Candidate) => boolean = () => true,
  ): Candidate | undefined {
    for (const derivation of derivations) {
      const candidate = this.attempt(derivation);
      if (candidate && isGood(candidate)) return candidate;
    }
    return undefined;
  }

  keepIfRoom(candidate: Candidate | undefined): void {
    if (candidate && this.hasRoomFor(candidate.cost)) this.keep(candidate);
  }

  /** Keeps it even without room, unless a dozen like it would overflow the largest room. */
  keepIfAffordable(candidate: Candidate): boolean {
    return 12 * candidate.cost <= ROOM.most && this.keep(candidate);
  }

  /** Leaves out those that are in `tried`, and adds the others. Ends once the search is tired. */
  *untried(derivations: Iterable<Derivation>, tried: Set<string>): Iterable<Derivation> {
    for (const derivation of derivations) {
      if (this.isTired) return;
      const key = `${derivation.from} ${derivation.changes.join()}`;
      if (!tried.has(key)) yield derivation;
      tried.add(key);
    }
  }

  /** Keeps up to `count` that add the most for their cost, and returns the others. */
  keepBest(
    candidates: readonly Candidate[],
    worth: (gains: Gains) => number,
    count: number,
  ): Candidate[] {
    let others = [...candidates];
    for (let round = 0; round < count; round++) {
      const merits = others.map(({ trial, cost }) =>
        this.hasRoomFor(cost) ? worth(trial.gains) / cost : 0,
      );
      const best = Math.max(0, ...merits);
      if (best === 0) break;
      this.keep(others[merits.indexOf(best)]);
      others = others.toSpliced(merits.indexOf(best), 1);
    }
    return others;
  }

  /** Undefined if the original faults or races on it, or leaves the code that the user vouches for. */
  attempt(requested: Derivation, isSurvey = false): Candidate | undefined {
    this.attempts++;
    const { needsWholeGrids } = this.setting;
    const { grid } = requested.shape;
    const origin = this.givenFor(requested);
    const wholeCost = volume(grid) * Math.min(...origin.trial.instructions);
    if (needsWholeGrids && wholeCost > this.room / 2) return undefined;

    let derivation = needsWholeGrids ? { ...requested, blocks: sampleBlocks(grid) } : requested;
    const givenBytes = bytesOf(origin.launch);
    for (let growths = 0; growths <= MAX_GROWTHS; growths++) {
      if (sum(derivation.sizes) > givenBytes + MAX_ADDED_BYTES) return undefined;
      const launch = launchOf(origin.launch, { ...derivation, junk: [] });
      const trial = this.run(launch, derivation, { isSurvey });
      if (!('error' in trial)) return this.admit(derivation, trial);
      const mayGrow = !derivation.values || derivation.values.style.kind === 'larger-indices';
      if (!trial.needed || !mayGrow) return undefined;
      const { allocation, size } = trial.needed;
      const ample = alignUp(Math.ceil(GROWTH * size) + SPARE_BYTES, 256);
      derivation = { ...derivation, sizes: derivation.sizes.with(allocation, ample) };
    }
    return undefined;
  }

  /** What each instruction read and wrote in a launch that the original takes. */
  survey({ derivation }: Candidate): Accesses {
    const launch = launchOf(this.givenFor(derivation).launch, derivation);
    const trial = this.run(launch, derivation, { isSurvey: true });
    if ('error' in trial) throw trial.error;
    return trial.accesses;
  }

  private givenFor({ from }: Derivation): Given {
    const given = this.setting.given.get(from);
    if (!given) throw new Error('this launch was not measured');
    return given;
  }

  private admit(derivation: Derivation, trial: Trial): Candidate | undefined {
    if ([...trial.hazards].some((hazard) => !this.hazards.has(hazard))) return undefined;
    if (this.entersExcludedCode(trial.gains)) return undefined;
    const cost = costOf(derivation, trial.instructions);
    return { derivation: { ...derivation, junk: trial.outputs }, trial, cost };
  }

  private entersExcludedCode(gains: Gains): boolean {
    const { unreached } = this.setting.plan.recipe;
    return [...gains].some(
      ([{ instruction }, gained]) =>
        gained & REQUIRED &&
        unreached.some(({ lines: [first, last] }) => {
          return instruction.firstLine >= first && instruction.firstLine <= last;
        }),
    );
  }

  private run(
    launch: Launch,
    { blocks, disturbance }: Derivation,
    options: { isSurvey?: boolean; poison?: number },
  ): ReturnType<Trials['run']> {
    const { trials, maxInstructions = Infinity } = this.setting;
    // Taps add to what the check's reference executes, so half of the user's limit is left for them.
    const instructionBudget = Math.min(SLOWDOWN * this.longestBlock + 10_000, maxInstructions / 2);
    return trials.run({ launch, blocks, disturbance, instructionBudget, ...options });
  }
}
