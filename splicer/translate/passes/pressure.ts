/** Estimates how many vector registers are in use. gfx11 needs the most, so the figures are its. */
import type { Value } from '../ir/graph.js';

/** An element takes no register of its own, so a use of one counts as a use of its vector. */
export function holderOf(value: Value): Value {
  return value.is('element') ? value.args[0] : value;
}

export function registersOf({ isUniform, type }: Value): number {
  return isUniform || type.bits === 1 ? 0 : Math.ceil(type.bits / 32);
}

export function heldBy(value: Value): Value[] {
  return value.is('element') || value.kind === 'tap' || value.kind === 'phi'
    ? []
    : value.args.map(holderOf);
}

/** For each group of a block's values, the registers that are live at its end. */
export function registersAfter(groups: readonly Value[][], leaving: ReadonlySet<Value>): number[] {
  const live = new Set([...leaving].map(holderOf));
  const totals: number[] = [];
  for (const group of groups.toReversed()) {
    totals.push([...live].reduce((sum, value) => sum + registersOf(value), 0));
    for (const value of group.toReversed()) {
      live.delete(value);
      for (const held of heldBy(value)) live.add(held);
    }
  }
  return totals.reverse();
}
