/** The search for launches that exercise the original. It runs no native code, so it can be cached. */
import { canDisturb, DISTURBANCES } from '../../emulator/numerics/matrix/disturbance.js';
import type { Profile } from '../../emulator/numerics/profile.js';
import { Origin, type Origins } from '../../ptx/analysis/origins.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { Random } from '../../support/random.js';
import type { Gains, Site } from '../coverage/coverage.js';
import { describeObligations, Obligation, REQUIRED } from '../coverage/obligations.js';
import { requirementsOf } from '../coverage/required.js';
import type { Reading } from './data-types.js';
import { dependenciesOf, withinGivenGrids, type Dependencies } from './dependencies.js';
import { DISTURBED, type Derivation } from './derivation.js';
import type { GivenLaunch, Measured } from './measure-given.js';
import { costOf, Selection, type Candidate } from './selection.js';
import { ShapeSearch } from './shape-search.js';
import type { Trials } from './trials.js';
import { ValueSearch } from './value-search.js';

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

/** What became of the changes of values that every check should run. */
export type ValueOutcome = 'varied' | 'too-large' | 'refused';

/** A launch that only changes values runs the busiest blocks, up to about this many instructions. */
const VALUE_WORK = 8000;
const MOST_VALUE_BLOCKS = 16;
const MOST_SURVEYS = 12;
/** Launches that meet required obligations are kept even beyond the budget, up to this many. */
const MOST_REQUIRED = 32;
const MOST_AIMS = 6;
const MOST_SOUGHT = 8;
/** Of each kind, this many launches are tried for the obligations that are only sought. */
const MOST_TRIED = 16;

const { constantMatters, dataMatters, aboveRange, belowRange } = Obligation;

export class Search {
  readonly selection: Selection;
  readonly dependencies: Dependencies;
  valueOutcome: ValueOutcome = 'varied';
  private readonly shapes: ShapeSearch;
  private readonly random: Random;
  /** Launches that reached code of their own, with the data that they read. */
  private readonly parents = new Map<Candidate, ValueSearch | undefined>();

  constructor(
    private readonly request: SearchRequest,
    private readonly trials: Trials,
    private readonly measured: Measured,
  ) {
    const { plan, launches, seed } = request;
    const needsWholeGrids = request.needsWholeGrids || measured.needsOrder;
    const [entry] = trials.coverage.functions;
    const [{ derivation, trial }] = measured.starts;
    const busiest = Math.max(...trial.instructions);
    const usual = needsWholeGrids ? trial.instructions : [Math.max(busiest, VALUE_WORK)];
    const setting = { ...request, trials, given: measured.given, needsWholeGrids };
    this.selection = new Selection(setting, costOf(derivation, usual));
    this.random = new Random(seed);
    const given = launches.map(({ launch }) => launch);
    const flow = trials.traffic.flowOf(entry.definition);
    const dependencies = dependenciesOf(entry, flow, given, plan.recipe.parameters);
    const fixed = request.replacesGrid
      ? [...plan.recipe.fixed, 'grid' as const]
      : plan.recipe.fixed;
    this.dependencies = request.replacesGrid ? withinGivenGrids(dependencies, given) : dependencies;
    this.shapes = new ShapeSearch(this.selection, this.dependencies, fixed);
  }

  /** The steps, in the order in which they get a share of the budget. */
  run(): void {
    for (const start of this.measured.starts) this.addParent(start);
    this.disturbProducts();
    this.varyShapes();
    this.selection.allowEffort();
    this.meetRequired();
    this.aimAtConstants();
    this.varyValues();
    const unused = this.seekObligations();
    this.spendTheRest(unused);
  }

  private get valueSearches(): ValueSearch[] {
    return [...this.parents.values()].filter((values) => values !== undefined);
  }

  private addParent(parent: Candidate): void {
    this.parents.set(parent, undefined);
    if (this.valueSearches.length >= MOST_SURVEYS) return;
    const { derivation } = parent;
    const survey = this.selection.attempt({ ...derivation, blocks: busiestBlocks(parent) }, true);
    if (!survey) return;
    const { launch } = this.request.launches[derivation.from];
    const isFixed = (reading: Reading): boolean => this.isFixed(reading, derivation);
    this.parents.set(parent, new ValueSearch(survey, launch, this.trials, isFixed, this.random));
  }

  /** Pointers may share an allocation, so a load's address counts wherever it can be followed. */
  private isFixed({ load, allocation }: Reading, { shape }: Derivation): boolean {
    const { parameters } = this.request.plan.recipe;
    const [{ definition, origins }] = this.trials.coverage.functions;
    const addresses = load.operands.filter(({ kind }) => kind === 'address');
    const sources =
      definition.statements[load.index] === load
        ? addresses.map((each) => origins.sourcesOf(each))
        : [];
    const fields = origins.fields.filter(({ origin }) => sources.some((each) => each & origin));
    const inAllocation = shape.pointers
      .filter((each) => each.allocation === allocation)
      .map(({ argumentOffset }) => argumentOffset);
    const used = inAllocation.filter((offset) => fields.some((field) => field.offset === offset));
    return (used.length > 0 ? used : inAllocation).some((offset) => parameters[offset] === 'fixed');
  }

  private disturbProducts(): void {
    const { plan, profile } = this.request;
    const forms = this.trials.coverage.functions
      .flatMap(({ instructions }) => instructions)
      .flatMap(({ form }) => form.mma ?? []);
    const applies = forms.length > 0 && forms.every((form) => canDisturb(form, profile));
    if (!applies || plan.recipe.accept['disturbed-wmma']) return;
    for (const [index, values] of this.valueSearches.entries()) {
      for (const setting of index === 0 ? DISTURBANCES : DISTURBANCES.slice(-1)) {
        const derivation = values.unedited();
        const changes = [
          ...derivation.changes,
          `${DISTURBED} (${DISTURBANCES.indexOf(setting) + 1})`,
        ];
        const disturbance = { ...setting, seed: this.random.uint32() };
        this.selection.keepIfRoom(this.selection.attempt({ ...derivation, changes, disturbance }));
      }
    }
  }

  private varyShapes(): void {
    const { selection, shapes, request } = this;
    const [start] = this.measured.starts;
    const moreWarps = shapes.moreWarps(start, request.maxThreads);
    selection.keepIfRoom(moreWarps);
    for (const direction of ['up', 'down', 'far-up'] as const) {
      selection.keepIfRoom(shapes.moveAll(start, direction));
    }
    for (const stated of shapes.statedValues(start)) {
      const taken = selection.attempt(stated);
      if (taken) selection.keep(taken);
    }
    selection.keepIfRoom(shapes.realFrame(start));
    for (const axis of [0, 1, 2]) {
      if (request.launches.some(({ launch }) => launch.grid[axis] > 1)) continue;
      const wider = selection.first(shapes.moreBlocks(start, axis));
      if (wider) selection.keep(wider);
    }
    for (const kept of [...selection.kept]) if (wentNewWay(kept)) this.addParent(kept);
  }

  /** Goes on for as long as some change turns a branch, guard or select the way that it never went. */
  private meetRequired(): void {
    const { selection } = this;
    const tried = new Set<string>();
    const meetsMore = ({ trial }: Candidate): boolean => stillNew(trial.gains, REQUIRED) > 0;
    for (let count = 0; count < MOST_REQUIRED; count++) {
      const found = selection.first(this.untried(this.waysToTurn(), tried), meetsMore);
      if (!found) return;
      if (selection.keep(found) && !found.derivation.values) this.addParent(found);
    }
  }

  private *waysToTurn(): Iterable<Derivation> {
    const { conditions } = requirementsOf(this.trials.coverage);
    const open = conditions.filter(({ missing }) => missing !== 0);
    for (const { site, origins } of open) {
      for (const parent of this.parents.keys()) {
        yield* this.shapes.toTurn(parent, site, origins, true);
      }
    }
    if (!open.some(({ origins }) => origins & Origin.memory)) return;
    for (const values of this.valueSearches)
      yield* [...values.standard(), ...values.largerIndices(), ...values.further()];
  }

  private *untried(derivations: Iterable<Derivation>, tried: Set<string>): Iterable<Derivation> {
    for (const derivation of derivations) {
      if (this.selection.isTired) return;
      const key = `${derivation.from} ${derivation.changes.join()}`;
      if (!tried.has(key)) yield derivation;
      tried.add(key);
    }
  }

  /** An epsilon or a limit shows only where the data before it is small or large enough. */
  private aimAtConstants(): void {
    const aims = [
      { obligation: constantMatters, direction: 'down' },
      { obligation: dataMatters | aboveRange | belowRange, direction: 'up' },
    ] as const;
    const sites = [...this.trials.coverage.sites.values()].reverse();
    for (const { obligation, direction } of aims) {
      const aimedAt = new Set<string>();
      const isOpen = (site: Site): boolean => (site.obligations & ~site.met & obligation) !== 0;
      while (aimedAt.size < MOST_AIMS / aims.length) {
        const site = sites.find((each) => isOpen(each) && !aimedAt.has(each.instruction.mnemonic));
        if (!site) break;
        aimedAt.add(site.instruction.mnemonic);
        const meetsIt = ({ trial }: Candidate): boolean =>
          ((trial.gains.get(site) ?? 0) & obligation) !== 0;
        const scaled = this.valueSearches
          .slice(0, 2)
          .flatMap((values) => values.scaledBefore(site, direction));
        this.selection.keepIfRoom(this.selection.first(scaled, meetsIt));
      }
    }
  }

  private varyValues(): void {
    const { selection } = this;
    const [first, ...others] = this.valueSearches;
    this.valueOutcome = first ? this.keepStandard(first) : 'too-large';
    if (this.valueOutcome === 'refused' && first.spareSteeringFloats()) {
      this.valueOutcome = this.keepStandard(first);
    }
    for (const larger of first?.largerIndices() ?? [])
      selection.keepIfRoom(selection.attempt(larger));
    for (const values of others) {
      for (const derivation of values.standard().slice(0, 4)) {
        if (selection.hasRoomFor(values.usualCost))
          selection.keepIfRoom(selection.attempt(derivation));
      }
    }
    if (first && selection.kept.length === 0) {
      const derivation = first.unedited();
      selection.keepIfRoom(selection.attempt({ ...derivation, changes: ['junk in the outputs'] }));
    }
  }

  /** These matter more than the budget, as long as each one alone is within it. */
  private keepStandard(values: ValueSearch): ValueOutcome {
    const { selection } = this;
    const derivations = values.standard();
    const taken = derivations.flatMap((derivation) => selection.attempt(derivation) ?? []);
    const affordable = taken.filter(({ cost }) => selection.couldHold(cost));
    for (const candidate of affordable) selection.keep(candidate);
    if (affordable.length < taken.length) return 'too-large';
    return 2 * taken.length < derivations.length ? 'refused' : 'varied';
  }

  /**
   * Each mnemonic counts alike, or the unrolled copies of one instruction would outweigh all else.
   * Returns the launches with other values that were tried and not kept.
   */
  private seekObligations(): Candidate[] {
    const sites = [...this.trials.coverage.sites.values()];
    const copies = new Map<string, number>();
    for (const { instruction } of sites) {
      copies.set(instruction.mnemonic, (copies.get(instruction.mnemonic) ?? 0) + 1);
    }
    const worth = (gains: Gains): number => {
      let total = 0;
      for (const [{ met, instruction }, gained] of gains) {
        total +=
          describeObligations(gained & ~met).length / (copies.get(instruction.mnemonic) ?? 1);
      }
      return total;
    };
    const [start] = this.measured.starts;
    const byShape = sites
      .filter(({ obligations, met }) => obligations & ~met)
      .flatMap((site) => {
        const origins = originsOf(site);
        return origins & Origin.memory ? [] : this.shapes.toTurn(start, site, origins, false);
      });
    const byValues = this.valueSearches.flatMap((values) => values.further());
    const candidates = [byShape, byValues].flatMap((derivations) =>
      [...this.untried(derivations, new Set())]
        .slice(0, MOST_TRIED)
        .flatMap((derivation) => this.selection.attempt(derivation) ?? []),
    );
    const unused = this.selection.keepBest(candidates, worth, MOST_SOUGHT);
    return unused.filter(({ derivation }) => derivation.values);
  }

  /** A small kernel has room left: for each scalar alone, and for more samples of its arithmetic. */
  private spendTheRest(unused: readonly Candidate[]): void {
    const { selection, shapes, dependencies } = this;
    const [start] = this.measured.starts;
    const usualCost = this.valueSearches.at(0)?.usualCost ?? start.cost;
    const moves = (['down', 'up', 'far-down'] as const).flatMap((direction) =>
      dependencies.scalars.map((scalar) => ({ scalar, direction })),
    );
    for (let turn = 0; turn < Math.max(moves.length, unused.length); turn++) {
      const move = moves.at(turn);
      if (move && selection.hasRoomFor(2 * usualCost)) {
        selection.keepIfRoom(shapes.moveOne(start, move.scalar, move.direction));
      }
      selection.keepIfRoom(unused.at(turn));
    }
  }
}

function busiestBlocks({ derivation, trial: { instructions } }: Candidate): number[] {
  const order = [...instructions.keys()].sort((a, b) => instructions[b] - instructions[a]);
  const count = Math.min(Math.ceil(VALUE_WORK / instructions[order[0]]), MOST_VALUE_BLOCKS);
  const blocks = order.slice(0, count).map((place) => derivation.blocks[place]);
  return blocks.sort((first, second) => first - second);
}

function wentNewWay({ derivation, trial }: Candidate): boolean {
  const isPlain = !derivation.values && !derivation.disturbance;
  return isPlain && [...trial.gains.values()].some((gained) => gained & REQUIRED);
}

/** How many sites gain one of these obligations, beyond what has been kept since. */
function stillNew(gains: Gains, obligations: number): number {
  return [...gains].filter(([{ met }, gained]) => gained & ~met & obligations).length;
}

function originsOf({ instruction, origins }: Site): Origins {
  return instruction.operands.reduce((all, operand) => all | origins.influencesOn(operand), 0n);
}
