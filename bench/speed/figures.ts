/** The rows of the table, and how they are printed. */

/** What every benchmark is given. */
export interface Setting {
  /** Scratch space, which is removed afterwards. */
  readonly folder: string;
  /** Another checkout of splice, built. */
  readonly baseline?: string;
  readonly tinygrad?: string;
  readonly ocelot?: string;
}

export interface Row {
  readonly work: string;
  readonly ours: string;
  /** These two are left out for a peer that is not installed. */
  readonly against?: string;
  readonly ratio?: string;
}

export type Benchmark = (setting: Setting) => Promise<Row[]>;

export function figure(value: number): string {
  return value >= 100
    ? Math.round(value).toLocaleString('en')
    : value.toPrecision(value >= 1 ? 3 : 2);
}

export function duration(seconds: number): string {
  return `${figure(seconds)} s`;
}

export interface Rival {
  readonly name: string;
  readonly seconds: number;
}

export function speedRow(work: string, seconds: number, rival?: Rival): Row {
  const row = { work, ours: duration(seconds) };
  if (!rival) return row;
  return {
    ...row,
    against: `${rival.name}, ${duration(rival.seconds)}`,
    ratio: `${figure(rival.seconds / seconds)}x as fast`,
  };
}

export const TABLE_HEAD = '| Work | splice | Against | Ratio |\n| --- | --- | --- | --- |';

export function formatRow({ work, ours, against = '', ratio = '' }: Row): string {
  return `| ${[work, ours, against, ratio].join(' | ')} |`;
}
