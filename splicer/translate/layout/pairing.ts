/**
 * Evaluates two PTX values in the WMMA's layout, as one: `upper` in the lanes that hold a row g, and
 * `lower` in those that hold a row g + 8. See translated/products.h.
 *
 * If both come from the same operation, that operation is done on the paired arguments, and so on
 * back to products, loads and the lane's number. No lane then exchanges anything. Any other two are
 * computed as PTX does and moved, which is always right.
 */
import { remembered } from '../../../support/lazy.js';
import type { Builder } from '../ir/builder.js';
import { dominates, type Block, type Value } from '../ir/graph.js';
import { fromLane, keyOf, load, phi } from '../ir/operations.js';
import { Counters } from './counters.js';
import { isPairableLoad, type Facts } from './facts.js';
import {
  byRow,
  eachWord,
  otherRow,
  pairedLanes,
  pairedXor,
  toPaired,
  type Row,
  type Words,
} from './lanes.js';
import { matchTerms, sumOf, termsOf } from './sums.js';

/** A PTX value that exists in the WMMA's layout, in the lanes of one row. */
export interface Held {
  readonly words: Words;
  readonly row: Row;
}

/** Deeper than this, values are moved instead, which keeps the call stack small. */
const MOST_DEPTH = 300;

export class Pairing {
  readonly held = new Map<Value, Held>();
  private readonly known = new Map<string, Words>();
  private readonly loads = new Map<string, Value>();
  private readonly unfinishedPhis: (() => void)[] = [];
  private readonly counters: Counters;
  private depth = 0;

  constructor(
    private readonly build: Builder,
    private readonly facts: Facts,
  ) {
    this.counters = new Counters(build);
  }

  /** @param user A whole block in which both are available. */
  pair(upper: Value, lower: Value, user = this.build.block): Words {
    const place = placeFor(upper, lower, user);
    return remembered(this.known, `${upper.id} ${lower.id} ${place.id}`, () =>
      this.build.within(place, Math.max(upper.line, lower.line), () => {
        this.depth++;
        const words = this.evaluate(upper, lower);
        this.depth--;
        words.forEach(
          (word, index) => (word.label ??= upper.label && `${upper.label}_${'xy'[index]}`),
        );
        return words;
      }),
    );
  }

  /** A phi's arguments may come from products that are not built yet, so they wait for this. */
  finishPhis(): void {
    for (let finish = this.unfinishedPhis.pop(); finish; finish = this.unfinishedPhis.pop())
      finish();
  }

  private evaluate(upper: Value, lower: Value): Words {
    const { build, facts } = this;
    const [above, below] = [this.held.get(upper), this.held.get(lower)];
    if (above?.row === 0 && below?.row === 1 && above.words === below.words) return above.words;
    const isNew = !above && !below && !upper.isUniform && !lower.isUniform;
    const words = isNew && this.depth < MOST_DEPTH ? this.redo(upper, lower) : undefined;
    if (!words) return this.gather(upper, lower);

    // PTX's layout can later be had from these words, unless one value depends on the other.
    const areTwins = upper !== lower && facts.levels.get(upper) === facts.levels.get(lower);
    if (areTwins && upper.block === build.block && lower.block === build.block) {
      if (facts.followsProduct.has(upper)) this.held.set(upper, { words, row: 0 });
      if (facts.followsProduct.has(lower)) this.held.set(lower, { words, row: 1 });
    }
    return words;
  }

  /** Undefined if the two cannot be computed as one, or should not. */
  private redo(upper: Value, lower: Value): Words | undefined {
    const { build, facts } = this;
    const both = [upper, lower];
    if (both.every((value) => value.is('lane'))) return pairedLanes(build);
    if (!both.some((value) => facts.followsProduct.has(value))) {
      if (both.some((value) => value.is('add'))) return this.pairSums(upper, lower);
      if (both.some((value) => facts.staysInLane.has(value))) return undefined;
    }
    if (both.some((value) => loadOf(value))) return this.pairLoads(upper, lower);
    if (both.every(({ kind }) => kind === 'phi')) return this.pairPhis(upper, lower);
    if (keyOf(upper.operation) !== keyOf(lower.operation)) return undefined;
    if (upper.kind === 'pure') return this.pairOperations(upper, lower);

    if (!both.every(({ block }) => block === build.block)) return undefined;
    if (upper.is('from-lane')) return this.pairShuffles(upper, lower);
    if (!upper.is('lane-xor')) return undefined;
    return pairedXor(
      build,
      this.pair(upper.args[0], lower.args[0]),
      upper.operation.immediate ?? 0,
    );
  }

  private pairOperations(upper: Value, lower: Value): Words | undefined {
    const { operation, args } = upper;
    if (upper.is('element')) return undefined;
    const leadsWithData = ({ args: [first] }: Value): boolean =>
      this.facts.followsProduct.has(first);
    const isCrossed = operation.commutes && leadsWithData(upper) !== leadsWithData(lower);
    const others = isCrossed ? lower.args.toReversed() : lower.args;
    const paired = args.map((arg, index) => this.pair(arg, others[index]));
    return eachWord((word) => this.build.apply(operation, ...paired.map((words) => words[word])));
  }

  private pairSums(upper: Value, lower: Value): Words {
    const { build } = this;
    const { bits } = upper.type;
    const [above, below] = [upper, lower].map((value) => termsOf(build, value));
    const paired = matchTerms(above, below, build.constant(bits, 0)).map((terms) =>
      this.pair(...terms),
    );
    const uniform = byRow(build, above.uniform, below.uniform);
    return eachWord((word) =>
      build.add(
        sumOf(
          build,
          paired.map((words) => words[word]),
          bits,
        ),
        uniform,
      ),
    );
  }

  private pairLoads(upper: Value, lower: Value): Words | undefined {
    const { build } = this;
    const [above, below] = [loadOf(upper), loadOf(lower)];
    if (!above || !below || !canMerge(above, below) || above.block !== build.block)
      return undefined;
    const { space = 'global', isReadOnly, immediate: alignment } = above.operation;
    const addresses = this.pair(addressOf(build, upper), addressOf(build, lower));
    const isAligned = upper === above && lower === below && alignment === below.operation.immediate;
    const operation = { ...load(space, upper.type, isAligned ? alignment : undefined), isReadOnly };
    const { follows, precedes } = above;
    return eachWord((word) => {
      const key = [
        keyOf(operation),
        addresses[word].id,
        build.block.id,
        follows?.id,
        precedes?.id,
      ].join();
      return remembered(this.loads, key, () =>
        Object.assign(build.make(operation, [addresses[word]]), { follows, precedes }),
      );
    });
  }

  private pairPhis(upper: Value, lower: Value): Words | undefined {
    const { build } = this;
    const { block } = upper;
    if (lower.block !== block || !block.hasWholeEdges) return undefined;
    const [above, below] = [upper, lower].map((value) => this.counters.steppingOf(value));
    if (
      above &&
      below &&
      !this.facts.followsProduct.has(upper) &&
      !this.facts.followsProduct.has(lower)
    ) {
      const starts = this.pair(above.start, below.start);
      return eachWord((word) =>
        build.add(starts[word], byRow(build, above.counter, below.counter)),
      );
    }
    const words = eachWord(() => build.make(phi(upper.type), []));
    this.unfinishedPhis.push(() => {
      const paired = block.predecessors.map((from, edge) =>
        this.pair(upper.args[edge], lower.args[edge], from),
      );
      words.forEach((word, index) => (word.args = paired.map((each) => each[index])));
    });
    return words;
  }

  /** The value that is handed round stays in PTX's layout, and only who asks for it changes. */
  private pairShuffles(upper: Value, lower: Value): Words | undefined {
    const { build } = this;
    const { bits } = upper.type;
    const [above, below] = [upper, lower].map(({ args: [value] }) => termsOf(build, value));
    const [first, second] = [above, below].map(({ varying }) => sumOf(build, varying, bits));
    if (first !== second) return this.pairSeparately(upper, lower);
    const lanes = this.pair(upper.args[1], lower.args[1]);
    const uniform = byRow(build, above.uniform, below.uniform);
    return eachWord((word) => build.add(build.apply(fromLane(bits), first, lanes[word]), uniform));
  }

  private pairSeparately(upper: Value, lower: Value): Words {
    const [first, second] = [upper, lower].map((value) => this.pair(value, value));
    return eachWord((word) => byRow(this.build, first[word], second[word]));
  }

  private gather(upper: Value, lower: Value): Words {
    const [above, below] = [
      this.withoutMoving(upper, 0, lower),
      this.withoutMoving(lower, 1, upper),
    ];
    if (!above && !below && upper !== lower) return toPaired(this.build, upper, lower);
    const [first, second] = [above ?? this.fetch(upper), below ?? this.fetch(lower)];
    return eachWord((word) => byRow(this.build, first[word], second[word]));
  }

  /** One of two unlike values by itself, where that needs no trip through PTX's layout. */
  private withoutMoving(value: Value, row: Row, partner: Value): Words | undefined {
    if (value.isUniform) return [value, value];
    const held = this.held.get(value);
    if (held)
      return held.row === row
        ? held.words
        : eachWord((word) => otherRow(this.build, held.words[word]));
    const { followsProduct, staysInLane, isLoaded } = this.facts;
    const isCheap = !followsProduct.has(value) && !staysInLane.has(value) && !isLoaded.has(value);
    return isCheap && value !== partner ? this.pair(value, value) : undefined;
  }

  private fetch(value: Value): Words {
    const lanes = pairedLanes(this.build);
    return eachWord((word) => this.build.apply(fromLane(value.type.bits), value, lanes[word]));
  }
}

/** The first whole block on the way from where both exist down to their user. */
function placeFor(upper: Value, lower: Value, user: Block): Block {
  const later = upper.block.depth > lower.block.depth ? upper.block : lower.block;
  if (later.isWhole && dominates(later, user)) return later;
  let place = user;
  for (let block = user.dominator; block && block.depth > later.depth; block = block.dominator) {
    if (block.isWhole) place = block;
  }
  return place;
}

/** The load that gives this value, or the vector that it is a word of. */
function loadOf(value: Value): Value | undefined {
  const source = value.is('element') ? value.args[0] : value;
  return source.kind === 'load' ? source : undefined;
}

function addressOf(build: Builder, value: Value): Value {
  if (value.kind === 'load') return value.args[0];
  return build.add(value.args[0].args[0], ((value.operation.immediate ?? 0) * value.type.bits) / 8);
}

function canMerge(first: Value, second: Value): boolean {
  const staysPut =
    first.block === second.block &&
    first.follows === second.follows &&
    first.precedes === second.precedes;
  const { space, isReadOnly } = first.operation;
  const readsAlike = space === second.operation.space && isReadOnly === second.operation.isReadOnly;
  return staysPut && readsAlike && isPairableLoad(first) && isPairableLoad(second);
}
