import type { SourceLocation } from '../../support/errors.js';
import type { LineRange, PtxModule, Span } from './ast.js';

type Source = Pick<PtxModule, 'file' | 'text'>;

const MAX_QUOTED_CHARACTERS = 200;

/** Where a statement or function starts, quoting it on one line. */
export function locationOf(source: Source, node: Span & LineRange): SourceLocation {
  return {
    file: source.file,
    line: node.firstLine,
    column: node.start - startOfLine(source.text, node.start) + 1,
    text: quote(source.text, node.start, node.end),
  };
}

/** Where an offset on a known line is, quoting that line. */
export function locationAt(source: Source, offset: number, line: number): SourceLocation {
  const lineStart = startOfLine(source.text, offset);
  const from = Math.max(lineStart, offset - MAX_QUOTED_CHARACTERS / 2);
  return {
    file: source.file,
    line,
    column: offset - lineStart + 1,
    text: quote(source.text, from, endOfLine(source.text, offset)),
  };
}

export function textOf(source: Source, { start, end }: Span): string {
  return source.text.slice(start, end);
}

export function startOfLine(text: string, offset: number): number {
  let start = offset;
  while (start > 0 && !isLineBreak(text[start - 1])) start--;
  return start;
}

/** The offset of the line's break, or the end of the text. */
export function endOfLine(text: string, offset: number): number {
  let end = offset;
  while (end < text.length && !isLineBreak(text[end])) end++;
  return end;
}

function isLineBreak(character: string): boolean {
  return character === '\n' || character === '\r';
}

/** Control characters are dropped with the blanks, so that a binary file cannot garble a terminal. */
function quote(text: string, start: number, end: number): string {
  const cut = Math.min(end, start + MAX_QUOTED_CHARACTERS);
  const quoted = text.slice(start, cut).replace(/[\s\p{Cc}]+/gu, ' ');
  return quoted.trim() + (cut < end ? '…' : '');
}
