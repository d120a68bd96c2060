import { diffArrays } from 'diff';
import type { Step } from './outline.js';

/** The search takes time in the square of this. */
export const MAX_DIFFERING_STEPS = 4000;

/** Steps that differ, or that correspond one to one. */
export interface Stretch {
  readonly isCommon: boolean;
  readonly before: Step[];
  readonly after: Step[];
}

/** Undefined if too many steps differ. */
export function align(before: readonly Step[], after: readonly Step[]): Stretch[] | undefined {
  const shapes = (steps: readonly Step[]): string[] => steps.map(({ shape }) => shape);
  const parts = diffArrays(shapes(before), shapes(after), { maxEditLength: MAX_DIFFERING_STEPS });
  if (!parts) return undefined;

  const stretches: Stretch[] = [];
  let [oldIndex, newIndex] = [0, 0];
  for (const { added, removed, count } of parts) {
    const isCommon = !added && !removed;
    if (stretches.at(-1)?.isCommon !== isCommon)
      stretches.push({ isCommon, before: [], after: [] });
    const stretch = stretches[stretches.length - 1];
    for (let taken = 0; taken < count; taken++) {
      if (!added) stretch.before.push(before[oldIndex++]);
      if (!removed) stretch.after.push(after[newIndex++]);
    }
  }
  return stretches;
}

export function pairsOf(stretches: readonly Stretch[]): [before: Step, after: Step][] {
  return stretches
    .filter(({ isCommon }) => isCommon)
    .flatMap(({ before, after }) =>
      before.map((step, index): [Step, Step] => [step, after[index]]),
    );
}
