import type { PtxModule, Span } from '../ptx/syntax/ast.js';

/** A semicolon on its own is no statement. */
const BLANKS_AND_COMMENTS = /[\s;]+|\/\/[^\r\n]*|\/\*[^]*?\*\//g;

/**
 * Code that no span accounts for. If there is none, and no spans overlap, then the spans with the
 * comments between them print back as exactly the module's text.
 */
export function uncoveredCode({ text, items, functions }: PtxModule): string[] {
  const bodies = functions.flatMap(({ body, statements }) =>
    body ? gaps(text, statements, { start: body.start + 1, end: body.end - 1 }) : [],
  );
  return [...gaps(text, items, { start: 0, end: text.length }), ...bodies];
}

function gaps(text: string, spans: readonly Span[], whole: Span): string[] {
  const found: string[] = [];
  let offset = whole.start;
  for (const { start, end } of [...spans, { start: whole.end, end: whole.end }]) {
    const code = text.slice(offset, start).replace(BLANKS_AND_COMMENTS, '');
    if (start < offset) found.push(`spans overlap at offset ${start}`);
    else if (code !== '') found.push(code);
    offset = end;
  }
  return found;
}
