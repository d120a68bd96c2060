import { formatPatch, type StructuredPatchHunk } from 'diff';
import { applyEdits, inTextOrder, type TextEdit } from './edits.js';

const CONTEXT_LINES = 3;

/** Lines `from` to just before `to`, counted from 0, and the edits inside them. */
interface Change {
  readonly from: number;
  to: number;
  readonly edits: TextEdit[];
}

/**
 * The edits as a patch. The hunks come straight from the edits, because searching for the
 * difference takes time in the square of its size, and a cut removes tens of thousands of lines.
 */
export function unifiedDiff(
  text: string,
  edits: readonly TextEdit[],
  names: { readonly before: string; readonly after: string },
): string {
  const lines = splitLines(text);
  const starts = [0];
  for (const line of lines) starts.push(starts[starts.length - 1] + line.length);
  const lineAt = (offset: number): number =>
    Math.min(
      starts.findLastIndex((start) => start <= offset),
      lines.length - 1,
    );

  const changes: Change[] = [];
  for (const edit of inTextOrder(edits)) {
    const [from, to] = [lineAt(edit.start), lineAt(edit.end) + 1];
    const previous = changes.at(-1);
    if (previous && from - previous.to <= 2 * CONTEXT_LINES) {
      previous.to = to;
      previous.edits.push(edit);
    } else changes.push({ from, to, edits: [edit] });
  }

  let shift = 0;
  const hunks = changes.map((change) => {
    const first = Math.max(change.from - CONTEXT_LINES, 0);
    const before = lines.slice(first, change.to + CONTEXT_LINES);
    const rebased = change.edits.map(({ start, end, text: inserted }) => ({
      start: start - starts[first],
      end: end - starts[first],
      text: inserted,
    }));
    const hunk = toHunk(before, splitLines(applyEdits(before.join(''), rebased)), first, shift);
    shift += hunk.newLines - hunk.oldLines;
    return hunk;
  });
  const header = { oldHeader: undefined, newHeader: undefined };
  return formatPatch({ oldFileName: names.before, newFileName: names.after, ...header, hunks });
}

function splitLines(text: string): string[] {
  return text.split(/(?<=\n)/);
}

function toHunk(
  before: readonly string[],
  after: readonly string[],
  first: number,
  shift: number,
): StructuredPatchHunk {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const lines = [
    ...marked(' ', before.slice(0, head)),
    ...marked('-', before.slice(head, before.length - tail)),
    ...marked('+', after.slice(head, after.length - tail)),
    ...marked(' ', before.slice(before.length - tail)),
  ];
  const oldStart = first + 1;
  const newStart = oldStart + shift;
  return { oldStart, oldLines: before.length, newStart, newLines: after.length, lines };
}

function marked(mark: string, lines: readonly string[]): string[] {
  return lines.flatMap((line) =>
    line.endsWith('\n')
      ? [mark + line.slice(0, -1)]
      : [mark + line, '\\ No newline at end of file'],
  );
}
