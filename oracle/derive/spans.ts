import type { TouchedMemory } from '../run/touched-pages.js';

/** Bytes `start` up to `end` of one allocation. */
export interface Span {
  readonly allocation: number;
  readonly start: number;
  readonly end: number;
}

/** The same bytes in the fewest spans, in order. */
export function joinSpans(spans: readonly Span[]): Span[] {
  const joined: Span[] = [];
  for (const span of spans.toSorted((a, b) => a.allocation - b.allocation || a.start - b.start)) {
    const last = joined.at(-1);
    if (last?.allocation !== span.allocation || last.end < span.start) joined.push(span);
    else if (span.end > last.end) joined[joined.length - 1] = { ...last, end: span.end };
  }
  return joined;
}

/** Both lists must be joined. */
export function withoutSpans(spans: readonly Span[], removed: readonly Span[]): Span[] {
  const left: Span[] = [];
  let next = 0;
  for (const { allocation, start, end } of spans) {
    let from = start;
    for (; next < removed.length; next++) {
      const hole = removed[next];
      if (hole.allocation < allocation) continue;
      if (hole.allocation > allocation || hole.start >= end) break;
      if (hole.start > from) left.push({ allocation, start: from, end: hole.start });
      from = Math.max(from, hole.end);
      if (hole.end > end) break;
    }
    if (from < end) left.push({ allocation, start: from, end });
  }
  return left;
}

/** Where the bits `mask` of the flags are exactly `value`, which must not be 0. */
export function spansWithFlags(
  allocation: number,
  { pages }: TouchedMemory,
  mask: number,
  value: number,
): Span[] {
  const spans: Span[] = [];
  for (const { start: first, flags, anyFlags, isUniform } of pages) {
    if ((anyFlags & value) !== value) continue;
    for (let start = 0; start < flags.length; start++) {
      if ((flags[start] & mask) !== value) continue;
      let end = isUniform ? flags.length : start + 1;
      while (end < flags.length && (flags[end] & mask) === value) end++;
      spans.push({ allocation, start: first + start, end: first + end });
      start = end;
    }
  }
  return joinSpans(spans);
}
