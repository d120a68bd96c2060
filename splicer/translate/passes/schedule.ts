/** Puts each block's values in the order in which the source has them. */
import { remembered } from '../../../support/lazy.js';
import { inSteps } from './steps.js';
import type { Block, Value } from '../ir/graph.js';
import { isInlined, namedBy, variablesOf } from '../ir/naming.js';
import { dependenciesFirst, liveValues, rootsOf } from '../ir/walk.js';
import type { Graph } from '../ssa/to-ssa.js';
import { orderAmong } from './memory-order.js';
import { registersAfter } from './pressure.js';
import { orderProducts } from './order-products.js';

export interface Schedule {
  /** Without what is written where it is used, and without phis. */
  readonly statements: ReadonlyMap<Block, readonly Value[]>;
  readonly phis: ReadonlyMap<Block, readonly Value[]>;
  /** The values whose source names each one, or the blocks whose branch does. */
  readonly users: ReadonlyMap<Value, readonly (Value | Block)[]>;
}

export function schedule({ blocks, build }: Graph): Schedule {
  const values = liveValues(blocks);
  const needsOf = orderAmong(values);
  const leaving = new Set(blocks.flatMap(({ condition }) => condition ?? []));
  const byBlock = new Map<Block, Value[]>();
  for (const value of values) {
    remembered(byBlock, value.block, () => []).push(value);
    for (const arg of value.args)
      if (value.kind === 'phi' || arg.block !== value.block) leaving.add(arg);
  }

  const users = namingUsers(blocks, values);
  const shipped = new Set(
    dependenciesFirst(
      blocks.flatMap(rootsOf).filter(({ kind }) => kind !== 'tap'),
      ({ args }) => args,
    ),
  );
  const isStatement = (value: Value): boolean =>
    value.kind === 'effect' || value.kind === 'tap' || (value.kind !== 'phi' && users.has(value));
  const [statements, phis] = [new Map<Block, Value[]>(), new Map<Block, Value[]>()];
  for (const [block, own] of byBlock) {
    const hasProducts = own.some((value) => value.is('wmma'));
    own.sort(
      (first, second) => (hasProducts ? first.line - second.line : 0) || first.id - second.id,
    );
    const groups = hasProducts
      ? orderProducts(own, needsOf, leaving)
      : [dependenciesFirst(own, needsOf)];
    const written = groups.map((group) => group.filter(isStatement));
    const live = registersAfter(groups, new Set(own.filter((value) => leaving.has(value))));
    statements.set(
      block,
      build.within(block, 0, () => inSteps(build, written, live, shipped)),
    );
    phis.set(
      block,
      own.filter(({ kind }) => kind === 'phi'),
    );
  }
  const endings = [...statements.values()].flat().filter((value) => value.is('end-step'));
  return { statements, phis, users: namingUsers(blocks, [...values, ...endings]) };
}

function namingUsers(blocks: readonly Block[], values: readonly Value[]): Schedule['users'] {
  const users = new Map<Value, (Value | Block)[]>();
  const note = (named: readonly Value[], user: Value | Block): void => {
    for (const value of named) remembered(users, value, () => []).push(user);
  };
  for (const block of blocks) note(variablesOf(block.condition), block);
  for (const value of values) if (!isInlined(value)) note(namedBy(value), value);
  return users;
}
