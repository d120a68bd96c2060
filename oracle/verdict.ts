/** The one place where observations become a verdict and an exit status. */
import { ExitStatus, type Diagnostic } from '../support/errors.js';

/**
 * A variant that does not fail is `measured`, or `within-tolerance` if it was given one. A shard of
 * the blocks in which nothing is wrong is `unjoined`: only all shards together can be bit-exact.
 */
export type VerdictWord =
  'bit-exact' | 'failed' | 'inconclusive' | 'measured' | 'within-tolerance' | 'unjoined';

interface WithProblems {
  readonly problems: readonly Diagnostic[];
}

/** The parts of a report that decide its verdict. */
export interface Evidence {
  readonly check?: {
    readonly runs: readonly WithProblems[];
    readonly gaps: readonly Diagnostic[];
    readonly shard?: object;
  };
  readonly variant?: { readonly tolerance?: object };
  readonly costs?: WithProblems;
}

export interface Verdict {
  /** On the bits alone. Undefined if they were not checked. */
  readonly word: VerdictWord | undefined;
  readonly withinBudgets: boolean;
  /** Why the gate fails, the likeliest cause first. Empty exactly if `status` is 0. */
  readonly problems: readonly Diagnostic[];
  readonly status: ExitStatus;
}

const ONLY_MEASURED: Diagnostic = {
  code: 'variant-only-measured',
  message: 'the variant was measured, and held to no limit',
  hint: 'To gate it, give it a `tolerance` in the recipe, or pass --tolerance.',
};

export function verdictOf(evidence: Evidence & { check: object }): Verdict & { word: VerdictWord };
export function verdictOf(evidence: Evidence): Verdict;
export function verdictOf({ check, variant, costs }: Evidence): Verdict {
  const mismatches = check?.runs.flatMap(({ problems }) => problems) ?? [];
  const brokenBudgets = costs?.problems ?? [];
  const gaps = check?.gaps ?? [];

  let word: VerdictWord = 'bit-exact';
  if (mismatches.length > 0) word = 'failed';
  else if (gaps.length > 0) word = 'inconclusive';
  else if (check?.shard) word = 'unjoined';
  else if (variant) word = variant.tolerance ? 'within-tolerance' : 'measured';

  const failures = [...mismatches, ...brokenBudgets];
  const doubts = check && word === 'measured' ? [ONLY_MEASURED] : gaps;
  let status: ExitStatus = ExitStatus.done;
  if (failures.length > 0) status = ExitStatus.failed;
  else if (doubts.length > 0) status = ExitStatus.inconclusive;
  return {
    word: check && word,
    withinBudgets: brokenBudgets.length === 0,
    problems: [...failures, ...doubts],
    status,
  };
}

/** "No verdict" must not pass for a mismatch, nor a mismatch for a doubt. */
const BY_SEVERITY = [
  ExitStatus.cannotRun,
  ExitStatus.badInput,
  ExitStatus.failed,
  ExitStatus.inconclusive,
] as const;

export function worstStatus(statuses: readonly ExitStatus[]): ExitStatus {
  return BY_SEVERITY.find((status) => statuses.includes(status)) ?? ExitStatus.done;
}
