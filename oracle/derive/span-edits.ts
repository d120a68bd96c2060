/** Ways to apply an edit to the elements of a span. A network's weights have millions of them. */
import type { Random } from '../../support/random.js';

/** Changes the element that starts at a byte. */
export type ElementEdit = (view: DataView, at: number) => void;

/** Changes the whole elements that start in `bytes` before `end`. */
export type SpanEdit = (bytes: Uint8Array, start: number, end: number) => void;

const BYTE_PATTERNS = 256;
const OUTCOMES_PER_BYTE = 64;
const FEWEST_TO_TABULATE = 1024 * OUTCOMES_PER_BYTE;

/** Where the span's first element starts, and where its last one ends. */
function boundsOf(bytes: Uint8Array, start: number, end: number, size: number): [number, number] {
  const last = Math.min(Math.ceil(end / size), Math.floor(bytes.length / size));
  return [start - (start % size), last * size];
}

export function elementByElement(edit: ElementEdit, size: number): SpanEdit {
  return (bytes, start, end) => {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const [first, stop] = boundsOf(bytes, start, end, size);
    for (let at = first; at < stop; at += size) edit(view, at);
  };
}

/** Edits about `share` of the elements. */
export function nowAndThen(edit: SpanEdit, size: number, share: number, random: Random): SpanEdit {
  return (bytes, start, end) => {
    const [first, stop] = boundsOf(bytes, start, end, size);
    for (let at = first; at < stop; at += size) {
      at += size * random.missesBefore(share, (stop - at) / size);
      if (at < stop) edit(bytes, at, at + size);
    }
  };
}

/** Takes another edit for every `length` elements. A run goes on from one span into the next. */
export function inRuns(nextEdit: () => SpanEdit, size: number, length: number): SpanEdit {
  let edit: SpanEdit;
  let bytesLeft = 0;
  return (bytes, start, end) => {
    const [first, stop] = boundsOf(bytes, start, end, size);
    for (let at = first, taken; at < stop; at += taken) {
      if (bytesLeft === 0) [edit, bytesLeft] = [nextEdit(), size * length];
      taken = Math.min(bytesLeft, stop - at);
      edit(bytes, at, at + taken);
      bytesLeft -= taken;
    }
  };
}

/** For each of `rows` tries, what the edit makes of each byte. */
function outcomesOf(edit: SpanEdit, rows: number): Uint8Array {
  const outcomes = new Uint8Array(BYTE_PATTERNS * rows).map((_, index) => index % BYTE_PATTERNS);
  edit(outcomes, 0, outcomes.length);
  return outcomes;
}

/** For elements of one byte, and an edit that draws nothing. */
export function byLookUp(edit: SpanEdit): SpanEdit {
  const outcomes = outcomesOf(edit, 1);
  return (bytes, start, end) => {
    for (let at = start; at < end; at++) bytes[at] = outcomes[bytes[at]];
  };
}

/** For many elements of one byte: draws the outcomes of each pattern once, and then picks among them. */
export function tabulatedIfLarge(
  edit: SpanEdit,
  size: number,
  count: number,
  random: Random,
): SpanEdit {
  if (size > 1 || count <= FEWEST_TO_TABULATE) return edit;
  const outcomes = outcomesOf(edit, OUTCOMES_PER_BYTE);
  return (bytes, start, end) => {
    const picks = random.bytes(end - start);
    for (let at = start; at < end; at++) {
      const row = picks[at - start] % OUTCOMES_PER_BYTE;
      bytes[at] = outcomes[BYTE_PATTERNS * row + bytes[at]];
    }
  };
}
