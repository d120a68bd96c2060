/** What the launches of a check made the original do, as text. */
import type { CoverageReport } from '../../oracle/coverage/coverage-report.js';
import type { CheckReport } from '../../oracle/report.js';
import { withCommas } from '../../support/number-text.js';
import { counted, shortMnemonic, table } from './layout.js';

const MAX_LINES_LISTED = 8;

export function summarizeCoverage({ coverage, derived = [] }: CheckReport): string[] {
  if (!coverage) return [];
  const share = (name: 'instructions' | 'conditions' | 'sought'): string =>
    `${withCommas(coverage[name].met)} of ${withCommas(coverage[name].total)}`;
  const parts = [
    `${share('instructions')} instructions`,
    ...(coverage.conditions.total > 0 ? [`${share('conditions')} conditions both ways`] : []),
    ...(coverage.sought.total > 0 ? [`${share('sought')} edge cases`] : []),
  ];
  const launches = counted(derived.length, 'derived launch', 'derived launches');
  return [`coverage: ${parts.join(', ')}; ${launches}`];
}

export function listLines(lines: readonly number[]): string {
  const hidden = lines.length - MAX_LINES_LISTED;
  return lines.slice(0, MAX_LINES_LISTED).join(', ') + (hidden > 0 ? ` and ${hidden} more` : '');
}

/** For `--coverage`. */
export function formatCoverageTables({ coverage, derived = [] }: CheckReport): string[] {
  if (!coverage) return [];
  const unmet = table<CoverageReport['unmet'][number]>(
    [
      { title: 'instruction', cell: ({ mnemonic }) => shortMnemonic(mnemonic) },
      { title: 'never met', cell: ({ obligation }) => obligation },
      { title: 'at lines', cell: ({ lines }) => listLines(lines) },
    ],
    coverage.unmet,
  );
  const launches = table<(typeof derived)[number]>(
    [
      { title: 'blocks', cell: ({ blocksRun }) => blocksRun },
      { title: 'derived launch', cell: ({ title }) => title },
    ],
    derived,
  );
  return [launches, unmet].flatMap((lines) => (lines.length > 0 ? ['', ...lines] : []));
}
