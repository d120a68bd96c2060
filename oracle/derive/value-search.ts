/** Proposes other data for a launch. */
import type { Launch } from '../../emulator/machine/launch.js';
import type { Instruction } from '../../ptx/syntax/ast.js';
import type { Random } from '../../support/random.js';
import type { Site } from '../coverage/coverage.js';
import { readingsOf, type Reading } from './data-types.js';
import type { Derivation } from './derivation.js';
import type { Candidate } from './selection.js';
import { joinSpans, withoutSpans } from './spans.js';
import type { Trials } from './trials.js';
import { changesData, describeStyle, type TypedSpans, type ValueStyle } from './values.js';

/** Every check runs these on all data at once, whatever they add to the coverage. */
export const STANDARD_STYLES: readonly ValueStyle[] = [
  { kind: 'special', share: 0.001 },
  { kind: 'spread', exponent: 4 },
  { kind: 'scaled', exponent: 4 },
  { kind: 'all-exponents' },
  { kind: 'zeros' },
  { kind: 'uneven' },
  { kind: 'coarse' },
  { kind: 'special', share: 0.1 },
  { kind: 'extreme', end: 'least' },
];

const FURTHER_STYLES: readonly ValueStyle[] = [
  { kind: 'fresh' },
  { kind: 'scaled', exponent: -6 },
  { kind: 'scaled', exponent: 9 },
  { kind: 'spread', exponent: 12 },
  { kind: 'extreme', end: 'largest' },
];

const SMALL_INTEGERS = 16;

const EXPONENTS = { down: [-4, -7, -10, -14, -24, -60], up: [3, 6, 10, 24] };

/** The data that one launch reads. */
export class ValueSearch {
  private readonly readings: readonly Reading[];
  private all: readonly TypedSpans[];
  /** Whether floats that become addresses stay as they are, like such integers. */
  private sparesFloats = false;

  /**
   * @param survey The launch, with what each of its loads read.
   * @param isFixed Tells the data that the recipe wants kept.
   */
  constructor(
    private readonly survey: Candidate,
    private readonly given: Launch,
    private readonly trials: Trials,
    private readonly isFixed: (reading: Reading) => boolean,
    private readonly random: Random,
  ) {
    this.readings = readingsOf(survey.trial.accesses, given.allocations, trials.traffic);
    this.all = this.dataOf(() => true);
  }

  get usualCost(): number {
    return this.survey.cost;
  }

  standard(): Derivation[] {
    return [...STANDARD_STYLES, ...this.constants()].flatMap((style) => this.edit(style, this.all));
  }

  /** @param jumpTargets How many the widest `brx` has that an integer of the data may index. */
  landmarks(jumpTargets: number): Derivation[] {
    const largest = Math.max(jumpTargets, SMALL_INTEGERS);
    return this.edit({ kind: 'landmarks', largest }, this.all);
  }

  /** For an original that faults on wild floats. Returns false if that changes nothing. */
  spareSteeringFloats(): boolean {
    this.sparesFloats = true;
    this.all = this.dataOf(() => true);
    return this.readings.some(({ steers, type }) => steers && typeof type === 'string');
  }

  /** A port may lack the original's limit on an index, or have one on a count that it lacks. */
  largerIndices(): Derivation[] {
    const indices = this.readings.filter(isIndex);
    const numbers = new Set(indices.map(({ allocation }) => allocation));
    return [...numbers].flatMap((number) => {
      const chosen = indices.filter(({ allocation }) => allocation === number);
      const data = byType(chosen, this.readings.filter(this.isFixed));
      return this.edit({ kind: 'larger-indices' }, data, ` in ${this.nameOf(number)}`);
    });
  }

  /** Each style on all data, and on each buffer alone, in a seeded order. */
  further(): Derivation[] {
    const numbers = new Set(this.all.flatMap(({ spans }) => spans.map((span) => span.allocation)));
    const buffers = [...(numbers.size > 1 ? numbers : [])].map((number) => ({
      data: this.dataOf((_, allocation) => allocation === number),
      where: ` in ${this.nameOf(number)}`,
    }));
    const styles = [...FURTHER_STYLES, ...STANDARD_STYLES, ...this.constants()];
    const edits = [{ data: this.all, where: '' }, ...buffers].flatMap(({ data, where }) =>
      styles.flatMap((style) => this.edit(style, data, where)),
    );
    const places = new Map(edits.map((edit) => [edit, this.random.uint32()]));
    return edits.sort((first, second) => (places.get(first) ?? 0) - (places.get(second) ?? 0));
  }

  /**
   * Scales only what reaches this instruction, ever further. The data that is used after it keeps
   * its size, so that a wrong result here still shows there.
   */
  scaledBefore({ instruction, definition }: Site, direction: 'down' | 'up'): Derivation[] {
    const upstream = this.trials.traffic.flowOf(definition).upstreamOf(instruction);
    const data = this.dataOf((load) => upstream.has(load));
    const where = ` ahead of line ${instruction.firstLine}`;
    return EXPONENTS[direction].flatMap((exponent) =>
      this.edit({ kind: 'scaled', exponent }, data, where),
    );
  }

  unedited(): Derivation {
    return this.survey.derivation;
  }

  private nameOf(allocation: number): string {
    return this.given.allocations.at(allocation)?.name ?? `buffer ${allocation}`;
  }

  private constants(): ValueStyle[] {
    const { floats, integers } = this.trials.coverage.clues;
    const finite = [...floats].filter(Number.isFinite);
    return [{ kind: 'constants', floats: finite, integers: [...integers] }];
  }

  private dataOf(isChosen: (load: Instruction, allocation: number) => boolean): TypedSpans[] {
    const stays = (reading: Reading): boolean =>
      this.isFixed(reading) || isIndex(reading) || (this.sparesFloats && reading.steers);
    const chosen = this.readings.filter(({ load, allocation }) => isChosen(load, allocation));
    return byType(chosen, this.readings.filter(stays));
  }

  private edit(style: ValueStyle, data: readonly TypedSpans[], where = ''): Derivation[] {
    if (!data.some(({ type }) => changesData(style, type))) return [];
    const { derivation } = this.survey;
    const changes = [...derivation.changes, describeStyle(style) + where];
    return [{ ...derivation, changes, values: { style, data, seed: this.random.uint32() } }];
  }
}

function isIndex({ steers, type }: Reading): boolean {
  return steers && typeof type === 'number';
}

function byType(chosen: readonly Reading[], spared: readonly Reading[]): TypedSpans[] {
  const removed = joinSpans(spared.flatMap(({ spans }) => spans));
  return [...new Set(chosen.map(({ type }) => type))].flatMap((type) => {
    const all = chosen.filter((each) => each.type === type).flatMap(({ spans }) => spans);
    const spans = withoutSpans(joinSpans(all), removed);
    return spans.length > 0 ? { type, spans } : [];
  });
}
