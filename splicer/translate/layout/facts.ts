/** What the choice of a value's layout rests on. */
import type { Block, Value } from '../ir/graph.js';
import { dependenciesFirst, rootsOf, spread, type Users } from '../ir/walk.js';
import { orderAmong } from '../passes/memory-order.js';
import type { Product } from './products.js';

export interface Facts {
  /** Computed from a product's result, and so cheapest in the WMMA's layout. */
  readonly followsProduct: ReadonlySet<Value>;
  /** Cheaper to move between lanes than to compute again for another lane. */
  readonly staysInLane: ReadonlySet<Value>;
  /** Computed from what a lane loaded. */
  readonly isLoaded: ReadonlySet<Value>;
  /** Two values of one block with the same level do not depend on each other. */
  readonly levels: ReadonlyMap<Value, number>;
}

/** With this many bits a lane, the words that a paired load wants crowd into a quarter of the banks. */
const CROWDED_SHARED_BITS = 128;

/** Whether one lane can do this load for another. */
export function isPairableLoad({ operation, block, type }: Value): boolean {
  if (operation.name !== 'load' || !block.isWhole) return false;
  const { space } = operation;
  return (
    space === 'global' ||
    space === 'constant' ||
    (space === 'shared' && type.bits < CROWDED_SHARED_BITS)
  );
}

function canBeRedone(value: Value): boolean {
  if (value.kind === 'phi') return value.block.hasWholeEdges;
  if (value.kind === 'load') return isPairableLoad(value);
  const followsLanes = value.is('lane-xor') || value.is('from-lane');
  return value.kind === 'pure' || value.is('lane') || (followsLanes && value.block.isWhole);
}

function isComputed(value: Value): boolean {
  return (
    !value.isUniform && (value.kind === 'pure' || value.kind === 'phi' || value.is('lane-xor'))
  );
}

export function gatherFacts(
  blocks: readonly Block[],
  values: readonly Value[],
  users: Users,
  productOf: ReadonlyMap<Value, Product>,
): Facts {
  const varying = values.filter(({ isUniform }) => !isUniform);
  const followsProduct = spread(
    [...productOf.keys()],
    users,
    (user) => isComputed(user) || user.is('transpose'),
  );
  const isLoaded = spread(
    varying.filter(({ kind }) => kind === 'load'),
    users,
    isComputed,
  );
  const fixed = varying.filter((value) => !canBeRedone(value) && !followsProduct.has(value));
  const staysInLane = spread(fixed, users, isComputed);

  // Data that a store needs anyway would be loaded and worked on twice.
  const stored = dependenciesFirst(blocks.flatMap(rootsOf), (value) =>
    followsProduct.has(value) || value.kind === 'tap' ? [] : value.args,
  );
  const storedData = stored.filter((value) => isLoaded.has(value) && !followsProduct.has(value));
  for (const value of spread(storedData, users, (user) => user.kind === 'phi'))
    staysInLane.add(value);
  return {
    followsProduct,
    staysInLane,
    isLoaded,
    levels: levelsOf(values, followsProduct, productOf),
  };
}

/** Only products, what follows them, and effects count, so that two rows' like values come out equal. */
function levelsOf(
  values: readonly Value[],
  followsProduct: ReadonlySet<Value>,
  productOf: ReadonlyMap<Value, Product>,
): Map<Value, number> {
  const earlier = orderAmong(values);
  const needsOf = (value: Value): Value[] =>
    (productOf.get(value)?.mmas ?? [value]).flatMap(earlier);
  const levels = new Map<Value, number>();
  for (const value of dependenciesFirst(values, needsOf)) {
    const below = needsOf(value).reduce((most, need) => Math.max(most, levels.get(need) ?? 0), 0);
    const counts = value.kind === 'effect' || (followsProduct.has(value) && value.kind !== 'phi');
    levels.set(value, below + Number(counts));
  }
  return levels;
}
