/**
 * Orders a block that has products so that few registers are in use at once. The PTX's own order does
 * not do: an operand takes up to four times the registers that it takes there.
 *
 * Products and effects are picked one by one. What one needs is computed just ahead of it, and what
 * follows from a product as soon as it can be.
 */
import { remembered } from '../../../support/lazy.js';
import type { Value } from '../ir/graph.js';
import { dependenciesFirst, spread, usersOf, type Users } from '../ir/walk.js';
import { heldBy, holderOf, registersOf } from './pressure.js';

/** How many of the next products and effects of the PTX are weighed against each other. */
const WINDOW = 40;
/** In registers, for each one that a choice passes over. It keeps the PTX's order when little is at stake. */
const PASSING_COST = 0.05;

function isStep(value: Value): boolean {
  return value.is('wmma') || value.kind === 'effect';
}

/**
 * Gives groups, each but the last of which ends with a product and what follows from it.
 *
 * @param leaving The values that later blocks use.
 */
export function orderProducts(
  values: readonly Value[],
  needsOf: (value: Value) => Value[],
  leaving: ReadonlySet<Value>,
): Value[][] {
  return new ProductOrder(values, needsOf, leaving).run();
}

class ProductOrder {
  private readonly done = new Set<Value>();
  private readonly groups: Value[][] = [[]];
  private readonly needs = new Map<Value, Value[]>();
  private readonly users: Users;
  /** Infinite for what outlives the block. */
  private readonly usesLeft = new Map<Value, number>();
  /** What is computed as soon as its products are. */
  private readonly eager: Set<Value>;

  constructor(
    private readonly values: readonly Value[],
    private readonly needsOf: (value: Value) => Value[],
    leaving: ReadonlySet<Value>,
  ) {
    const computed = values.filter(({ kind }) => kind !== 'phi');
    this.users = usersOf(computed);
    const { block } = values[0];
    for (const held of computed.flatMap(heldBy)) {
      this.usesLeft.set(held, held.block === block ? (this.usesLeft.get(held) ?? 0) + 1 : Infinity);
    }
    for (const value of values)
      if (leaving.has(value)) this.usesLeft.set(holderOf(value), Infinity);
    const products = values.filter((value) => value.is('wmma'));
    this.eager = spread(
      products,
      this.users,
      (user) => !isStep(user) && !user.is('operand') && !user.is('vector'),
    );
  }

  run(): Value[][] {
    const missing = (value: Value): Value[] => this.missing(value);
    const waiting = dependenciesFirst(this.values.filter(isStep), missing).filter(isStep);
    while (waiting.length > 0) {
      const { index, cone } = this.cheapest(waiting.slice(0, WINDOW));
      const [step] = waiting.splice(index, 1);
      this.take(cone);
      this.drain(step);
      if (step.is('wmma')) this.groups.push([]);
    }
    this.take(
      dependenciesFirst(
        this.values.filter((value) => !this.done.has(value)),
        missing,
      ),
    );
    return this.groups;
  }

  private missing(value: Value): Value[] {
    return remembered(this.needs, value, () => this.needsOf(value)).filter(
      (need) => !this.done.has(need),
    );
  }

  /** The value and all that it still needs, unless it has to wait for something among that. */
  private coneOf(value: Value, waitsFor: (need: Value) => boolean): Value[] | undefined {
    let isBlocked = false;
    const cone = dependenciesFirst([value], (each) => {
      const needs = isBlocked ? [] : this.missing(each);
      isBlocked ||= needs.some(waitsFor);
      return isBlocked ? [] : needs;
    });
    return isBlocked ? undefined : cone;
  }

  private cheapest(steps: readonly Value[]): { index: number; cone: Value[] } {
    let best = { index: -1, cone: Array<Value>(), cost: Infinity };
    steps.forEach((step, index) => {
      const cone = this.coneOf(step, isStep);
      const cost = cone ? this.growth(cone) + PASSING_COST * index : Infinity;
      if (cone && cost < best.cost) best = { index, cone, cost };
    });
    if (best.index < 0) throw new Error(`the values of line ${steps[0].line} depend on each other`);
    return best;
  }

  /** Each use of a value counts as freeing its share, which favours finishing with what is nearly done. */
  private growth(cone: readonly Value[]): number {
    const uses = new Map<Value, number>();
    for (const held of cone.flatMap(heldBy)) uses.set(held, (uses.get(held) ?? 0) + 1);
    let growth = 0;
    for (const value of cone) if (!value.is('element')) growth += registersOf(value);
    for (const [held, count] of uses)
      growth -= (registersOf(held) * count) / (this.usesLeft.get(held) ?? 1);
    return growth;
  }

  private take(values: readonly Value[]): void {
    for (const value of values) {
      this.done.add(value);
      this.groups[this.groups.length - 1].push(value);
      for (const held of heldBy(value)) this.usesLeft.set(held, (this.usesLeft.get(held) ?? 1) - 1);
    }
  }

  /** Depth first, so that what is in between dies soon. */
  private drain(step: Value): void {
    const waitsFor = (need: Value): boolean => isStep(need) || this.eager.has(need);
    const candidates = (this.users.get(step) ?? []).toReversed();
    for (let value = candidates.pop(); value; value = candidates.pop()) {
      if (this.done.has(value) || !this.eager.has(value) || isStep(value)) continue;
      const cone = this.coneOf(value, waitsFor);
      if (!cone) continue;
      this.take(cone);
      candidates.push(...(this.users.get(value) ?? []).toReversed());
    }
  }
}
