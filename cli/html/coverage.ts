/** The PTX that a port takes over, with the lines marked that the launches did not exercise. */
import type { TargetOutcome } from '../../oracle/apply-recipe.js';
import type { CoverageReport } from '../../oracle/coverage/coverage-report.js';
import { reportTitle } from '../../oracle/report.js';
import { listLines, summarizeCoverage } from '../terminal/coverage.js';
import { markup, type Markup } from './markup.js';

const MAX_LINES = 100_000;

interface Mark {
  readonly look: 'unreached' | 'one-way' | 'unmet';
  readonly note: string;
}

/** Targets mostly share their coverage, and its PTX is long, so each is shown once. */
export function coverageSections(targets: readonly TargetOutcome[]): Markup[] {
  const groups = new Map<string, TargetOutcome[]>();
  for (const outcome of targets) {
    const { entry, check } = outcome.report;
    const key = JSON.stringify([entry, check?.coverage]);
    groups.set(key, [...(groups.get(key) ?? []), outcome]);
  }
  return [...groups.values()].map((group) => {
    const [{ plan, report }] = group;
    const coverage = report.check?.coverage;
    if (!report.check || !coverage) return markup``;
    const titles = group.map((each) => reportTitle(each.report)).join(', ');
    const missed = coverage.missed.map(({ firstLine }) => firstLine);
    const where = missed.length > 0 ? `. Not exercised: lines ${listLines(missed)}` : '';
    return markup`<details class="coverage" ${missed.length > 0 ? 'open' : ''}>
<summary>${titles}: ${summarizeCoverage(report.check)}${where}</summary>
<p><mark class="unreached">never ran</mark> <mark class="one-way">went one way only</mark>
<mark class="unmet">missed an edge case</mark></p>
<pre>${markedLines(plan.source.text, coverage)}</pre></details>`;
  });
}

function marksByLine({ unmet, missed }: CoverageReport): Map<number, Mark> {
  const cases = new Map<number, string[]>();
  for (const { lines, obligation } of unmet) {
    for (const line of lines) cases.set(line, [...(cases.get(line) ?? []), obligation]);
  }
  const marks = new Map<number, Mark>();
  for (const [line, all] of cases) marks.set(line, { look: 'unmet', note: all.join(', ') });
  for (const { firstLine, lastLine, missing } of missed) {
    const mark: Mark = { look: missing ? 'one-way' : 'unreached', note: missing ?? '' };
    for (let line = firstLine; line <= lastLine; line++) marks.set(line, mark);
  }
  return marks;
}

function markedLines(text: string, coverage: CoverageReport): (Markup | string)[] {
  const lines = text.split(/\r\n|\r|\n/);
  const marks = marksByLine(coverage);
  const numbers = coverage.ranges.flatMap(({ firstLine, lastLine }) =>
    Array.from({ length: lastLine - firstLine + 1 }, (_, index) => firstLine + index),
  );
  // Of a longer range, only the marked lines are shown.
  const shown = numbers.length > MAX_LINES ? numbers.filter((line) => marks.has(line)) : numbers;
  return shown.map((line) => {
    const numbered = `${String(line).padStart(6)}  ${lines[line - 1]}`;
    const mark = marks.get(line);
    if (!mark) return `${numbered}\n`;
    const note = mark.note && markup`  <i>never: ${mark.note}</i>`;
    return markup`<mark class="${mark.look}">${numbered}${note}</mark>\n`;
  });
}
