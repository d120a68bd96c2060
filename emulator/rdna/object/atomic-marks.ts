/**
 * The machine code of an atomic load or store can be that of a plain one. So when splice compiles a
 * port, it marks those instructions in the line tables, which LLVM keeps through all its passes and
 * which do not ship. A mark is a multiple of `MARK_UNIT` that is added to the line's number.
 */
const MARK_UNIT = 2 ** 24;

/** An `ordering` access is atomic, and acquires or releases other data, by itself or through a fence. */
const MARKS = [undefined, 'atomic', 'ordering'] as const;
export type AtomicMark = NonNullable<(typeof MARKS)[number]>;

export function markedLine(line: number, mark: AtomicMark): number {
  return line + MARK_UNIT * MARKS.indexOf(mark);
}

export function readMarkedLine(number: number): { line: number; mark: AtomicMark | undefined } {
  return { line: number % MARK_UNIT, mark: MARKS[Math.floor(number / MARK_UNIT)] };
}
