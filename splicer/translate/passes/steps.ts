/**
 * Divides the statements of a block with products into steps, across which LLVM moves nothing. Left to
 * itself it would undo the order that keeps few values alive.
 */
import type { Builder } from '../ir/builder.js';
import type { Value } from '../ir/graph.js';
import { namedBy } from '../ir/naming.js';
import { effect, placeholders } from '../ir/operations.js';
import { VOID } from '../ir/types.js';

const PRODUCTS_PER_STEP = 2;
/** With this many registers live, the 256 of a lane leave no room for overlapping two products. */
const CROWDED = 180;

/**
 * @param groups Each but the last ends with a product and what follows from it.
 * @param live The registers in use after each group.
 * @param shipped The values that more than a tap needs.
 */
export function inSteps(
  build: Builder,
  groups: readonly Value[][],
  live: readonly number[],
  shipped: ReadonlySet<Value>,
): Value[] {
  const steps = joined(groups, live);
  for (let index = 1; index < steps.length; index++) loadEarly(steps[index - 1], steps[index]);
  return steps.flatMap((step, index) =>
    index < steps.length - 1
      ? [
          ...step,
          ending(
            build,
            step.filter((value) => shipped.has(value)),
          ),
        ]
      : step,
  );
}

/** Within a step, one product's instructions fill the waits of another. */
function joined(groups: readonly Value[][], live: readonly number[]): Value[][] {
  const steps: Value[][] = [];
  for (const [index, group] of groups.entries()) {
    const [product] = group.filter((value) => value.is('wmma'));
    const earlier = steps.at(-1)?.filter((value) => value.is('wmma')) ?? [];
    const fits =
      earlier.length > 0 &&
      live[index - 1] < CROWDED &&
      earlier.length < PRODUCTS_PER_STEP &&
      earlier[0].phase === product?.phase;
    if (fits) steps[steps.length - 1].push(...group);
    else steps.push([...group]);
  }
  return steps;
}

/** A load from global memory starts one step ahead of its use, unless it needs something of that step. */
function loadEarly(earlier: Value[], step: Value[]): void {
  const inTheWay = new Set([...earlier, ...step]);
  const canMove = (value: Value): boolean =>
    value.kind === 'load' &&
    value.operation.space === 'global' &&
    ![...namedBy(value), value.follows].some((need) => need && inTheWay.has(need));
  const loads = step.filter(canMove);
  earlier.unshift(...loads);
  step.splice(0, step.length, ...step.filter((value) => !loads.includes(value)));
}

/** It names the step's results, or LLVM would put off computing them until they are used. */
function ending(build: Builder, step: readonly Value[]): Value {
  const used = new Set(step.flatMap(namedBy));
  const isComputed = ({ kind, isUniform, type }: Value): boolean =>
    (kind === 'pure' || kind === 'exchange') && !isUniform && type.bits > 1;
  const results = step.filter((value) => isComputed(value) && !used.has(value));
  const takes = results.map(({ type }) => type);
  return build.make(
    effect(`end_step(${placeholders(results.length)})`, takes, VOID, { name: 'end-step' }),
    results,
  );
}
