// https://docs.github.com/actions/reference/workflow-commands-for-github-actions
import { reportTitle } from '../../oracle/report.js';
import { verdictOf } from '../../oracle/verdict.js';
import type { Diagnostic } from '../../support/errors.js';
import { withSlashes } from '../../support/paths.js';
import { shortPath } from '../terminal/diagnostic.js';
import { reportsOf, type RecipeResult } from './result.js';

function escapeMessage(text: string): string {
  return text.replace(/[%\r\n]/g, encodeURIComponent);
}

function escapeProperty(text: string): string {
  return text.replace(/[%\r\n:,]/g, encodeURIComponent);
}

function annotation(level: string, title: string, { location, message, hint }: Diagnostic): string {
  const file = location && withSlashes(shortPath(location.file));
  const properties = { file, line: location?.line, title };
  const listed = Object.entries(properties).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${escapeProperty(String(value))}`,
  );
  return `::${level} ${listed.join()}::${escapeMessage(hint ? `${message}\n${hint}` : message)}`;
}

/** Lines that make GitHub Actions show each problem at its file and line. */
export function githubAnnotations(results: readonly RecipeResult[]): string[] {
  const errors = results.flatMap(({ name, error }) =>
    error ? annotation('error', name, error.diagnostic) : [],
  );
  const verdicts = reportsOf(results).flatMap((report) => {
    const title = `${report.recipe} on ${reportTitle(report)}`;
    const omissions = (report.check?.partial ?? []).map((omission) =>
      annotation('warning', title, { code: 'partial', message: `partial verdict: ${omission}` }),
    );
    if (report.costs?.notMeasured) {
      const message = `some budgets were not measured: ${report.costs.notMeasured}`;
      omissions.push(annotation('warning', title, { code: 'budget-not-measured', message }));
    }
    return [
      ...verdictOf(report).problems.map((problem) => annotation('error', title, problem)),
      ...omissions,
    ];
  });
  return [...errors, ...verdicts];
}
