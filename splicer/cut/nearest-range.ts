import { controlFlowOf } from '../../ptx/analysis/control-flow.js';
import { livenessOf } from '../../ptx/analysis/liveness.js';
import type { LineRange, PtxFunction, Statement } from '../../ptx/syntax/ast.js';
import { findCrossing } from './crossing.js';
import { findRegion } from './region.js';
import type { PtxKernel } from '../kernel.js';
import { SpliceError } from '../../support/errors.js';

/** How many statement borders are tried around each end. */
const NEARBY_BORDERS = 12;

/**
 * The range that can be cut and moves the two ends by the fewest lines, among those with borders
 * close to the wanted ones and the one made by widening. The splicer itself vets each.
 */
export function nearestCuttable(kernel: PtxKernel, wanted: LineRange): LineRange | undefined {
  const { statements } = kernel.entry;
  const touched = statements.filter((statement) => overlaps(statement, wanted));
  const isOutside = !overlaps(kernel.entry, wanted);
  if (isOutside || statements.length === 0) return undefined;

  const starts = closest(statements, 'firstLine', wanted);
  const ends = closest(statements, 'lastLine', wanted);
  const candidates = starts.flatMap((firstLine) =>
    ends.map((lastLine) => ({ firstLine, lastLine })),
  );
  if (touched.length > 0) candidates.push(widen(kernel.entry, touched));

  const distance = ({ firstLine, lastLine }: LineRange): number =>
    Math.abs(firstLine - wanted.firstLine) + Math.abs(lastLine - wanted.lastLine);
  const size = ({ firstLine, lastLine }: LineRange): number => lastLine - firstLine;
  return candidates
    .filter((range) => size(range) >= 0 && (touched.length === 0 || overlaps(range, wanted)))
    .sort((first, second) => distance(first) - distance(second) || size(second) - size(first))
    .find((range) => canCut(kernel, range));
}

/** The range itself if it can be cut, or else with the loops and branches that lead into it. */
export function widenedToCut(kernel: PtxKernel, wanted: LineRange): LineRange {
  if (canCut(kernel, wanted)) return wanted;
  const touched = kernel.entry.statements.filter((statement) => overlaps(statement, wanted));
  const widened = touched.length > 0 ? widen(kernel.entry, touched) : wanted;
  return canCut(kernel, widened) ? widened : wanted;
}

function overlaps(first: LineRange, second: LineRange): boolean {
  return first.firstLine <= second.lastLine && second.firstLine <= first.lastLine;
}

function closest(statements: readonly Statement[], end: keyof LineRange, to: LineRange): number[] {
  return [...new Set(statements.map((statement) => statement[end]))]
    .sort((first, second) => Math.abs(first - to[end]) - Math.abs(second - to[end]))
    .slice(0, NEARBY_BORDERS);
}

/** Takes in whatever ties the statements to others, until nothing does. */
function widen(entry: PtxFunction, touched: readonly Statement[]): LineRange {
  const { statements } = entry;
  let first = touched[0].index;
  let last = touched[touched.length - 1].index;
  const pending = new Set(touched);
  for (const statement of pending) {
    const tied = tiesOf(entry, statement, statement.index === first, statement.index === last);
    for (const index of tied.filter((other) => other >= 0 && other < statements.length)) {
      while (first > index) pending.add(statements[--first]);
      while (last < index) pending.add(statements[++last]);
    }
  }
  return { firstLine: statements[first].firstLine, lastLine: statements[last].lastLine };
}

function tiesOf(
  entry: PtxFunction,
  statement: Statement,
  isFirst: boolean,
  isLast: boolean,
): number[] {
  const { index, kind, scope } = statement;
  const ties = controlFlowOf(entry)
    .branchesTo(index)
    .map((branch) => branch.index);
  if (kind === 'open' || kind === 'close') ties.push(scope.open, scope.close);
  if (isFirst && isJoinedToPrevious(entry, index)) ties.push(index - 1);
  if (isLast && isJoinedToPrevious(entry, index + 1)) ties.push(index + 1);
  return ties;
}

/** By a shared line, the carry flag or a call's parameters. */
function isJoinedToPrevious(entry: PtxFunction, index: number): boolean {
  const { statements } = entry;
  if (index === 0 || index === statements.length) return false;
  if (statements[index - 1].lastLine === statements[index].firstLine) return true;
  const { carry, slots } = livenessOf(entry).before(index);
  return carry || slots.size > 0;
}

function canCut(kernel: PtxKernel, lines: LineRange): boolean {
  try {
    findCrossing(findRegion(kernel, lines));
    return true;
  } catch (error) {
    if (error instanceof SpliceError) return false;
    throw error;
  }
}
