/** The launches that reached code of their own, from which others are derived. */
import type { Random } from '../../support/random.js';
import type { Reading } from './data-types.js';
import type { Derivation } from './derivation.js';
import type { SearchRequest } from './search-request.js';
import type { Candidate, Selection } from './selection.js';
import type { Trials } from './trials.js';
import { ValueSearch } from './value-search.js';

/** A launch that only changes values runs the busiest blocks, up to about this many instructions. */
export const VALUE_WORK = 8000;
const MOST_VALUE_BLOCKS = 16;
const MOST_SURVEYS = 12;

export class Parents {
  readonly all: Candidate[] = [];
  /** The data that the first few of them read. */
  readonly values: ValueSearch[] = [];

  constructor(
    private readonly request: SearchRequest,
    private readonly trials: Trials,
    private readonly selection: Selection,
    private readonly random: Random,
  ) {}

  add(parent: Candidate): void {
    this.all.push(parent);
    if (this.values.length >= MOST_SURVEYS) return;
    const { derivation } = parent;
    const survey = this.selection.attempt({ ...derivation, blocks: busiestBlocks(parent) }, true);
    if (!survey) return;
    const { launch } = this.request.launches[derivation.from];
    const isFixed = (reading: Reading): boolean => this.isFixed(reading, derivation);
    this.values.push(new ValueSearch(survey, launch, this.trials, isFixed, this.random));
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
}

function busiestBlocks({ derivation, trial: { instructions } }: Candidate): number[] {
  const order = [...instructions.keys()].sort((a, b) => instructions[b] - instructions[a]);
  const count = Math.min(Math.ceil(VALUE_WORK / instructions[order[0]]), MOST_VALUE_BLOCKS);
  const blocks = order.slice(0, count).map((place) => derivation.blocks[place]);
  return blocks.sort((first, second) => first - second);
}
