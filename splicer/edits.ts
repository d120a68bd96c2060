import type { Span } from '../ptx/syntax/ast.js';

/** Replaces a span of a text. An empty span inserts. */
export interface TextEdit extends Span {
  readonly text: string;
}

export function insertion(offset: number, text: string): TextEdit {
  return { start: offset, end: offset, text };
}

/** Insertions at one offset keep the order in which they are listed. */
export function inTextOrder(edits: readonly TextEdit[]): TextEdit[] {
  return edits.toSorted((first, second) => first.start - second.start || first.end - second.end);
}

/** All that no edit touches is copied as it is. */
export function applyEdits(text: string, edits: readonly TextEdit[]): string {
  const pieces: string[] = [];
  let copied = 0;
  for (const edit of inTextOrder(edits)) {
    if (edit.start < copied) throw new Error(`edits overlap at offset ${edit.start}`);
    pieces.push(text.slice(copied, edit.start), edit.text);
    copied = edit.end;
  }
  return pieces.join('') + text.slice(copied);
}

export function lineBreakOf(text: string): string {
  return /\r\n|\r|\n/.exec(text)?.[0] ?? '\n';
}

function countLineBreaks(text: string): number {
  return text.match(/\r\n|\r|\n/g)?.length ?? 0;
}

/** The line of `text` that a line of the edited text came from, or undefined if an edit made it. */
export function lineBeforeEdits(
  text: string,
  edits: readonly TextEdit[],
  editedLine: number,
): number | undefined {
  let line = 1;
  let shift = 0;
  let counted = 0;
  for (const edit of inTextOrder(edits)) {
    line += countLineBreaks(text.slice(counted, edit.start));
    counted = edit.start;
    const added = countLineBreaks(edit.text);
    if (editedLine <= line + shift) break;
    if (editedLine <= line + shift + added) return undefined;
    shift += added - countLineBreaks(text.slice(edit.start, edit.end));
  }
  return editedLine - shift;
}
