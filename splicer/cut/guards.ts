import type { LineRange } from '../../ptx/syntax/ast.js';
import { badInput } from '../../support/errors.js';
import { formatLines, type PtxKernel } from '../kernel.js';
import type { CutRequest } from '../recipe/recipe.js';

const HINT = 'The module is not the one that the recipe was written for, or the range has moved.';

/** Throws unless the range looks as the recipe says it must. */
export function checkGuards(
  { module, phases }: PtxKernel,
  lines: LineRange,
  guards: CutRequest['guards'],
): void {
  const text = module.text.split(/\r\n|\r|\n/, lines.lastLine);
  const ends = [
    { end: 'first', line: lines.firstLine, guard: guards.first },
    { end: 'last', line: lines.lastLine, guard: guards.last },
  ];
  for (const { end, line, guard } of ends) {
    const actual = text.at(line - 1)?.trim();
    if (guard === undefined || (actual !== undefined && matches(actual, guard))) continue;
    const wanted = typeof guard === 'string' ? `start with \`${guard}\`` : `match ${guard}`;
    const found = actual === undefined ? `, but the module has ${text.length} lines` : '';
    throw badInput('guard-failed', `the range's ${end} line must ${wanted}${found}`, {
      location: { file: module.file, line, text: actual },
      hint: HINT,
    });
  }

  const inside = phases.filter(
    ({ firstLine, lastLine }) => firstLine >= lines.firstLine && lastLine <= lines.lastLine,
  );
  if (guards.phaseCount !== undefined && inside.length !== guards.phaseCount) {
    const message = `lines ${formatLines(lines)} must hold ${guards.phaseCount} phases, but hold ${inside.length}`;
    throw badInput('guard-failed', message, {
      location: { file: module.file, line: lines.firstLine },
      hint: HINT,
    });
  }
}

function matches(line: string, guard: string | RegExp): boolean {
  return typeof guard === 'string' ? line.startsWith(guard.trim()) : line.search(guard) >= 0;
}
