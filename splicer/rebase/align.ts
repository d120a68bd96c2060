import { diffArrays } from 'diff';
import type { OutlineStep } from './outline.js';

/** The search takes time in the square of this. */
export const MAX_DIFFERING_STEPS = 4000;

/** Steps that differ, or that correspond one to one. */
export interface Hunk {
  readonly isCommon: boolean;
  readonly before: OutlineStep[];
  readonly after: OutlineStep[];
}

/** Undefined if too many steps differ. */
export function align(
  before: readonly OutlineStep[],
  after: readonly OutlineStep[],
): Hunk[] | undefined {
  const shapes = (steps: readonly OutlineStep[]): string[] => steps.map(({ shape }) => shape);
  const parts = diffArrays(shapes(before), shapes(after), { maxEditLength: MAX_DIFFERING_STEPS });
  if (!parts) return undefined;

  const hunks: Hunk[] = [];
  let [oldIndex, newIndex] = [0, 0];
  for (const { added, removed, count } of parts) {
    const isCommon = !added && !removed;
    if (hunks.at(-1)?.isCommon !== isCommon) hunks.push({ isCommon, before: [], after: [] });
    const hunk = hunks[hunks.length - 1];
    for (let taken = 0; taken < count; taken++) {
      if (!added) hunk.before.push(before[oldIndex++]);
      if (!removed) hunk.after.push(after[newIndex++]);
    }
  }
  return hunks;
}

export function pairsOf(hunks: readonly Hunk[]): [before: OutlineStep, after: OutlineStep][] {
  return hunks
    .filter(({ isCommon }) => isCommon)
    .flatMap(({ before, after }) =>
      before.map((step, index): [OutlineStep, OutlineStep] => [step, after[index]]),
    );
}
