import { locationOf } from '../../ptx/syntax/location.js';
import type { SourceLocation } from '../../support/errors.js';
import { align, type Hunk } from './align.js';
import type { Outline, Referent, OutlineStep } from './outline.js';

/** One place where a region's computation changed. One side may be empty. */
export interface Difference {
  /** `operands`: the same instruction takes another value or jumps elsewhere. */
  readonly kind: 'instructions' | 'operands';
  /** For `operands`: their names in the new module. */
  readonly operands?: readonly string[];
  readonly before: readonly SourceLocation[];
  readonly after: readonly SourceLocation[];
}

export interface Comparison {
  readonly differences: readonly Difference[];
  readonly hunks: readonly Hunk[];
}

/** Old names to new ones. It must stay one to one, or values that were distinct have merged. */
export class Renaming {
  readonly forward = new Map<Referent, Referent>();
  private readonly taken = new Set<Referent>();

  /** Pairs the names of two steps of one shape, and returns the new ones that do not fit. */
  extend(before: OutlineStep, after: OutlineStep): string[] {
    return after.names.filter(
      (_, index) => !this.pair(before.referents[index], after.referents[index]),
    );
  }

  private pair(before: Referent, after: Referent): boolean {
    if (typeof before === 'string' || typeof after === 'string') return before === after;
    if (this.forward.has(before) || this.taken.has(after))
      return this.forward.get(before) === after;
    this.forward.set(before, after);
    this.taken.add(after);
    return true;
  }
}

/** No difference means the same steps in the same order, wired alike under one renaming. */
export function compareSteps(
  outlines: { readonly before: Outline; readonly after: Outline },
  before: OutlineStep[],
  after: OutlineStep[],
): Comparison {
  const difference = (
    kind: Difference['kind'],
    old: OutlineStep[],
    now: OutlineStep[],
  ): Difference => ({
    kind,
    before: old.map(({ statement }) => locationOf(outlines.before.kernel.module, statement)),
    after: now.map(({ statement }) => locationOf(outlines.after.kernel.module, statement)),
  });
  const hunks = align(before, after) ?? [{ isCommon: false, before, after }];
  const renaming = new Renaming();
  const differences = hunks.flatMap((hunk) => {
    if (!hunk.isCommon) return difference('instructions', hunk.before, hunk.after);
    return hunk.before.flatMap((step, index) => {
      const counterpart = hunk.after[index];
      const operands = [...new Set(renaming.extend(step, counterpart))];
      return operands.length > 0
        ? { ...difference('operands', [step], [counterpart]), operands }
        : [];
    });
  });
  return { differences, hunks };
}
