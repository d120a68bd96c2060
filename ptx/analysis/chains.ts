import { remembered } from '../../support/lazy.js';
import type { MatrixShape } from '../instruction/modifiers.js';
import type { Operand } from '../syntax/ast.js';
import type { KeyedMma } from './mma-values.js';
import type { Mma } from '../instruction/mma.js';

/** The mma that sum one tile of a phase's result: each takes the D of the one before as its C. */
export interface Chain {
  readonly mmas: readonly Mma[];
  /** The first mma's C. */
  readonly seed: readonly Operand[];
  /** The last mma's D. */
  readonly result: readonly Operand[];
  /** Counted in tiles. No two chains of a phase have both the same. */
  readonly row: number;
  readonly column: number;
  /** Chains with the same A sequence have the same `a`, and likewise for B. Both count from 0. */
  readonly factors: { readonly a: number; readonly b: number };
}

export interface Tiling {
  /** In the order of their first mma. */
  readonly chains: readonly Chain[];
  /**
   * Whether the chains form one matrix product: all alike, and one for each pairing of an A
   * sequence with a B sequence. If not, they are stacked in one column, chain i in row i.
   */
  readonly isGrid: boolean;
  /** M and N cover all tiles, and K is that of the longest chain. */
  readonly shape: MatrixShape;
}

/** Rows are numbered as their A operands first appear, and columns as their B operands do. */
export function tile(mmas: readonly KeyedMma[]): Tiling {
  const linked = link(mmas);
  const rows = numberByOperand(linked, 'a');
  const columns = numberByOperand(linked, 'b');
  const places = new Set(rows.map((row, index) => `${row},${columns[index]}`));
  const isGrid =
    places.size === linked.length &&
    places.size === new Set(rows).size * new Set(columns).size &&
    mmas.every(({ mma }) => mma.form.mnemonic === mmas[0].mma.form.mnemonic);

  const chains = linked.map((links, index) => ({
    mmas: links.map(({ mma }) => mma),
    seed: links[0].mma.c,
    result: links[links.length - 1].mma.d,
    row: isGrid ? rows[index] : index,
    column: isGrid ? columns[index] : 0,
    factors: { a: rows[index], b: columns[index] },
  }));
  const tileColumns = isGrid ? new Set(columns).size : 1;
  const tileRows = chains.length / tileColumns;
  const shape = {
    m: tileRows * largest(mmas, ({ mma }) => mma.form.m),
    n: tileColumns * largest(mmas, ({ mma }) => mma.form.n),
    k: largest(chains, (chain) => chain.mmas.reduce((depth, { form }) => depth + form.k, 0)),
  };
  return { chains, isGrid, shape };
}

/** If two mma take the same D as C, the first continues its chain and the second starts one. */
function link(mmas: readonly KeyedMma[]): KeyedMma[][] {
  const chains: KeyedMma[][] = [];
  const byResult = new Map<string, KeyedMma[]>();
  for (const next of mmas) {
    const chain = byResult.get(next.keys.c) ?? [];
    if (chain.length === 0) chains.push(chain);
    chain.push(next);
    byResult.delete(next.keys.c);
    byResult.set(next.keys.d, chain);
  }
  return chains;
}

function numberByOperand(chains: readonly KeyedMma[][], role: 'a' | 'b'): number[] {
  const numbers = new Map<string, number>();
  return chains.map((chain) => {
    const sequence = chain.map(({ keys }) => keys[role]).join(' ');
    return remembered(numbers, sequence, () => numbers.size);
  });
}

function largest<T>(items: readonly T[], measure: (item: T) => number): number {
  return items.reduce((most, item) => Math.max(most, measure(item)), 0);
}
