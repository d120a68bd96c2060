import type { RecipeOutcome } from '../../oracle/apply-recipe.js';
import type { TargetReport } from '../../oracle/report.js';
import { verdictOf, worstStatus } from '../../oracle/verdict.js';
import type { ExitStatus, SpliceError } from '../../support/errors.js';

/** What became of one recipe: its outcome, or why it has none. */
export type RecipeResult =
  | { readonly name: string; readonly outcome: RecipeOutcome; readonly error?: undefined }
  | { readonly name: string; readonly outcome?: undefined; readonly error: SpliceError };

export function reportsOf(results: readonly RecipeResult[]): TargetReport[] {
  return results.flatMap(({ outcome }) => outcome?.targets.map(({ report }) => report) ?? []);
}

export function statusOf(results: readonly RecipeResult[]): ExitStatus {
  const verdicts = reportsOf(results).map((report) => verdictOf(report).status);
  const errors = results.flatMap(({ error }) => error?.status ?? []);
  return worstStatus([...verdicts, ...errors]);
}
