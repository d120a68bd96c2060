/** Moves the products, and all that is best computed beside them, into the WMMA's layout. */
import { remembered } from '../../../support/lazy.js';
import type { Block, Value } from '../ir/graph.js';
import { keyOf } from '../ir/operations.js';
import { liveValues, rootsOf, usersOf, type Users } from '../ir/walk.js';
import type { Graph } from '../ssa/to-ssa.js';
import { gatherFacts, type Facts } from './facts.js';
import { toNatural, type Words } from './lanes.js';
import { Pairing } from './pairing.js';
import { fuseProducts, transposeProducts } from './products.js';
import { WmmaBuilder } from './wmma.js';

export function chooseLayouts(graph: Graph): void {
  const { blocks, build } = graph;
  const values = liveValues(blocks);
  const productOf = fuseProducts(values);
  if (productOf.size === 0) return;
  const users = usersOf(values);
  transposeProducts(productOf, users);

  const facts = gatherFacts(blocks, values, users, productOf);
  const pairing = new Pairing(build, facts);
  const wmmas = new WmmaBuilder(build, pairing, users);
  for (const product of new Set(productOf.values())) wmmas.add(product);
  for (const value of values) if (value.is('tap-result')) wmmas.moveTap(value);
  pairing.finishPhis();
  pairForwards(pairing, facts, users);
  returnToPtxLayout(graph, pairing);
}

/**
 * What no later product needs is still best done where a result lies, above all in a loop. So two like
 * users of two paired values are paired in turn.
 */
function pairForwards(pairing: Pairing, facts: Facts, users: Users): void {
  const { held } = pairing;
  const firstSeen = new Map<Words, Value>();
  const fitsWith = (upper: Value, lower: Value): boolean => {
    const [above, below] = [held.get(upper), held.get(lower)];
    if (above || below) return above?.row === 0 && below?.row === 1 && above.words === below.words;
    return facts.followsProduct.has(upper) === facts.followsProduct.has(lower);
  };
  const areTwins = (upper: Value, lower: Value): boolean =>
    upper !== lower &&
    !held.has(lower) &&
    upper.block === lower.block &&
    keyOf(upper.operation) === keyOf(lower.operation) &&
    facts.levels.get(upper) === facts.levels.get(lower) &&
    upper.args.every((arg, index) => fitsWith(arg, lower.args[index]));

  // The loop also visits the values that are paired while it runs.
  for (const [value, { words, row }] of held) {
    const partner = remembered(firstSeen, words, () => value);
    if (partner === value) continue;
    const [upper, lower] = row === 1 ? [partner, value] : [value, partner];
    for (const user of users.get(upper) ?? []) {
      if (held.has(user) || !user.block.isWhole || !facts.followsProduct.has(user)) continue;
      if (user.is('mma') || user.is('transpose') || user.is('vector')) continue;
      const twin = users.get(lower)?.find((other) => areTwins(user, other));
      if (twin) pairing.pair(user, twin, user.block);
    }
    pairing.finishPhis();
  }
}

/** Stores, branches and moves between lanes take PTX's layout. Each gets it from the paired words. */
function returnToPtxLayout({ blocks, build }: Graph, { held }: Pairing): void {
  const natural = (value: Value, user: Block): Value => {
    const paired = held.get(value);
    if (!paired) return value;
    // As late as possible, which takes it out of the loop that computes the value.
    let place = user;
    while (!place.isWhole && place.dominator) place = place.dominator;
    const moved = build.within(place, value.line, () => toNatural(build, paired.words, paired.row));
    return Object.assign(moved, { label: value.label });
  };
  for (const block of blocks) block.condition &&= natural(block.condition, block);
  const reached = new Set(blocks.flatMap(rootsOf));
  for (const value of reached) {
    const { kind, block } = value;
    value.args = value.args.map((arg, edge) =>
      natural(arg, kind === 'phi' ? block.predecessors[edge] : block),
    );
    for (const arg of value.args) reached.add(arg);
  }
}
