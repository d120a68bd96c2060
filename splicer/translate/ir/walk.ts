/** Walks over values. None recurses, since a chain of them can be longer than the call stack. */
import { remembered } from '../../../support/lazy.js';
import type { Block, Value } from './graph.js';

/** All that the roots lead to, each after what it needs, except around a cycle. */
export function dependenciesFirst<T>(roots: Iterable<T>, needsOf: (item: T) => readonly T[]): T[] {
  const order: T[] = [];
  const seen = new Set<T>();
  const path: { item: T; needs: readonly T[]; next: number }[] = [];
  const enter = (item: T): void => {
    if (seen.has(item)) return;
    seen.add(item);
    path.push({ item, needs: needsOf(item), next: 0 });
  };
  for (const root of roots) {
    enter(root);
    while (path.length > 0) {
      const step = path[path.length - 1];
      if (step.next < step.needs.length) enter(step.needs[step.next++]);
      else {
        order.push(step.item);
        path.pop();
      }
    }
  }
  return order;
}

/** What must be computed whether or not anything uses it. */
export function rootsOf({ sequence, condition }: Block): Value[] {
  const kept = sequence.filter(({ kind }) => kind !== 'load');
  return condition ? [...kept, condition] : kept;
}

/** Every value that the roots need. Each comes after its arguments, unless it is a phi. */
export function liveValues(blocks: readonly Block[]): Value[] {
  const roots = blocks.flatMap(rootsOf);
  return dependenciesFirst(roots, (value) => {
    if (value.kind !== 'phi') return value.args;
    // The walk comes to these later, as it iterates over the growing list.
    roots.push(...value.args);
    return [];
  });
}

export type Users = ReadonlyMap<Value, readonly Value[]>;

export function usersOf(values: readonly Value[]): Users {
  const users = new Map<Value, Value[]>();
  for (const user of values) {
    for (const used of new Set(user.args)) remembered(users, used, () => []).push(user);
  }
  return users;
}

/** The seeds, and all values that are computed from one by way of users that `passes` accepts. */
export function spread(
  seeds: readonly Value[],
  users: Users,
  passes: (user: Value) => boolean,
): Set<Value> {
  const reached = new Set(seeds);
  for (const value of reached) {
    for (const user of users.get(value) ?? []) if (passes(user)) reached.add(user);
  }
  return reached;
}
