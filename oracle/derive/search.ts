/** The search for launches that exercise the original. It runs no native code, so it can be cached. */
import { Random } from '../../support/random.js';
import { REQUIRED } from '../coverage/obligations.js';
import { dependenciesOf, withinGivenGrids, type Dependencies } from './dependencies.js';
import { disturbProducts } from './disturbed-search.js';
import type { Measured } from './measure-given.js';
import { Parents, VALUE_WORK } from './parents.js';
import { meetRequired, type SearchParts } from './required-search.js';
import type { SearchRequest } from './search-request.js';
import { costOf, Selection, type Candidate } from './selection.js';
import { ShapeSearch } from './shape-search.js';
import { aimAtConstants, seekObligations } from './sought-search.js';
import type { Trials } from './trials.js';
import type { ValueSearch } from './value-search.js';

/** A kind of launch that every check should run, and that this one lacks. */
export type Lack = 'disturbed' | 'frame' | 'values-too-large' | 'values-refused';

export class Search implements SearchParts {
  readonly coverage: SearchParts['coverage'];
  readonly selection: Selection;
  readonly dependencies: Dependencies;
  readonly shapes: ShapeSearch;
  readonly parents: Parents;
  readonly lacks: Lack[] = [];
  private readonly random: Random;

  constructor(
    private readonly request: SearchRequest,
    trials: Trials,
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
    this.coverage = trials.coverage;
    this.random = new Random(seed);
    this.parents = new Parents(request, trials, this.selection, this.random);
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
    for (const start of this.measured.starts) this.parents.add(start);
    if (!disturbProducts(this, this.request, this.random)) this.lacks.push('disturbed');
    this.varyShapes();
    this.selection.allowEffort();
    meetRequired(this);
    aimAtConstants(this);
    this.varyValues();
    const unused = seekObligations(this);
    this.spendTheRest(unused);
  }

  private varyShapes(): void {
    const { selection, shapes, request } = this;
    const [start] = this.measured.starts;
    const moreWarps = shapes.moreWarps(start, request.maxThreads);
    selection.keepIfRoom(moreWarps);
    for (const direction of ['up', 'down', 'far-up'] as const) {
      selection.keepIfRoom(shapes.moveAll(start, direction));
    }
    shapes.keepStatedValues(this.measured.starts);
    if (!shapes.keepRealFrame(start)) {
      this.lacks.push('frame');
    }
    for (const axis of [0, 1, 2]) {
      if (request.launches.some(({ launch }) => launch.grid[axis] > 1)) continue;
      const wider = selection.first(shapes.moreBlocks(start, axis));
      if (wider) selection.keep(wider);
    }
    for (const kept of [...selection.kept]) if (wentNewWay(kept)) this.parents.add(kept);
  }

  private varyValues(): void {
    const { selection } = this;
    const [first, ...others] = this.parents.values;
    const lack = first ? this.keepStandard(first) : 'values-too-large';
    if (lack) this.lacks.push(lack);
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
  private keepStandard(values: ValueSearch): Lack | undefined {
    const { selection } = this;
    const derivations = values.standard();
    const attempts = derivations.map((derivation) => selection.attempt(derivation));
    // The original may have refused a style only for the floats that become addresses.
    const milder =
      attempts.includes(undefined) && values.spareSteeringFloats() ? values.standard() : [];
    const taken = derivations.flatMap(({ changes }, index) => {
      const alike = milder.filter((each) => each.changes.at(-1) === changes.at(-1));
      return attempts[index] ?? selection.first(alike) ?? [];
    });
    const kept = taken.filter((candidate) => selection.keepIfAffordable(candidate));
    if (kept.length < taken.length) return 'values-too-large';
    return 2 * taken.length < derivations.length ? 'values-refused' : undefined;
  }

  /** A small kernel has room left: for each scalar alone, and for more samples of its arithmetic. */
  private spendTheRest(unused: readonly Candidate[]): void {
    const { selection, shapes, dependencies } = this;
    const [start] = this.measured.starts;
    const usualCost = this.parents.values.at(0)?.usualCost ?? start.cost;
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

function wentNewWay({ derivation, trial }: Candidate): boolean {
  const isPlain = !derivation.values && !derivation.disturbance;
  return isPlain && [...trial.gains.values()].some((gained) => gained & REQUIRED);
}
