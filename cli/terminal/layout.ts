import { withCommas } from '../../support/number-text.js';

const WIDTH = 100;
const LABEL_WIDTH = 14;

export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => string | number;
}

/** Numbers are aligned right. A column that is empty in every row is left out. */
export function table<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): string[] {
  const padded = columns.flatMap(({ title, cell }) => {
    const values = rows.map(cell);
    if (values.every((value) => value === '')) return [];
    const texts = [title, ...values].map((value) => value.toLocaleString('en-US'));
    const width = texts.reduce((widest, text) => Math.max(widest, text.length), 0);
    const isNumeric = values.some((value) => typeof value === 'number');
    return [texts.map((text) => (isNumeric ? text.padStart(width) : text.padEnd(width)))];
  });
  return (padded.at(0) ?? []).map((_, row) =>
    padded
      .map((column) => column[row])
      .join('  ')
      .trimEnd(),
  );
}

/** A label, then items with commas between them, wrapped under the first. */
export function labelled(label: string, items: readonly string[]): string[] {
  const lines = [label.padEnd(LABEL_WIDTH - 1)];
  (items.length > 0 ? items : ['none']).forEach((item, index) => {
    const text = index < items.length - 1 ? ` ${item},` : ` ${item}`;
    const isFull = index > 0 && lines[lines.length - 1].length + text.length > WIDTH;
    if (isFull) lines.push(' '.repeat(LABEL_WIDTH - 1));
    lines[lines.length - 1] += text;
  });
  return lines;
}

export function counted(count: number, singular: string, plural = `${singular}s`): string {
  return `${withCommas(count)} ${count === 1 ? singular : plural}`;
}

/** Ascending numbers as `1-3,7`. */
export function runsOf(numbers: readonly number[]): string {
  const starts = numbers.filter((number, index) => numbers[index - 1] !== number - 1);
  const ends = numbers.filter((number, index) => numbers[index + 1] !== number + 1);
  return starts.map((start, run) => (start === ends[run] ? start : `${start}-${ends[run]}`)).join();
}

/** Without what nearly every matrix instruction says. */
export function shortMnemonic(mnemonic: string): string {
  return mnemonic.replace('.sync.aligned', '').replace('.row.col', '');
}
