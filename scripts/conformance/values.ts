/** The values that operands take. Changing any of them makes the recordings stale. */
import type { Random } from '../../support/random.js';

/** In bits. A predicate has 1, and 8-bit types travel in 16-bit registers. */
export type Width = 1 | 16 | 32 | 64;

export interface Values {
  readonly width: Width;
  /** The most telling first: the more operands a form has, the fewer edges it can combine. */
  readonly edges: readonly bigint[];
  /** @param earlier The operands before this one. */
  draw(random: Random, earlier: readonly bigint[]): bigint;
}

export function randomBits(random: Random, count: number): bigint {
  return BigInt.asUintN(count, (BigInt(random.uint32()) << 32n) | BigInt(random.uint32()));
}

/** The significand widths of bf16, f16, f32 and f64. */
const PRECISIONS = [8, 11, 24, 53];

export function integers(width: Width): Values {
  const top = 1n << BigInt(width - 1);
  const half = 1n << BigInt(width / 2);
  const basic = [0n, -1n, top, 1n, top - 1n, 2n, -2n, top + 1n, half, half - 1n, 7n, -7n];
  const powers = [7, 8, 15, 16, 23, 24, 31, 32].map((bit) => 1n << BigInt(bit));
  const ties = PRECISIONS.filter((bits) => bits < width - 1).flatMap((bits) =>
    [1n, 3n].flatMap((low) => {
      const tie = (1n << BigInt(bits)) + low;
      return [tie, tie << BigInt(width - 2 - bits), tie << BigInt(width - 1 - bits)];
    }),
  );
  const boundaries = [...powers, ...ties, 65_504n, 65_520n];
  const near = boundaries.flatMap((value) => [value, value - 1n, value + 1n, -value, -value - 1n]);
  return {
    width,
    edges: [...new Set([...basic, ...near].map((value) => BigInt.asUintN(width, value)))],
    draw(random) {
      const magnitude = randomBits(random, random.chance(0.5) ? width : random.integer(1, width));
      return BigInt.asUintN(width, random.chance(0.5) ? magnitude : -magnitude);
    },
  };
}

/** Listed 32-bit values, then any from `low` to `high`. */
export function range(low: number, high: number, edges: readonly number[] = []): Values {
  return {
    width: 32,
    edges: edges.map((edge) => BigInt(edge >>> 0)),
    draw: (random) => BigInt(random.integer(low, high) >>> 0),
  };
}

export function uniformBits(width: Width): Values {
  return { width, edges: [], draw: (random) => randomBits(random, width) };
}

export const predicates: Values = { ...uniformBits(1), edges: [0n, 1n] };

/** Shift amounts, bit positions and field lengths, with some that exceed every width. */
export const bitCounts = range(
  0,
  66,
  [0, 1, 31, 32, 64, 257, 63, 33, 16, 15, 255, 256, -1, 65_537],
);

/** Two values in one register, as in `f16x2`. */
export function packed(element: Values): Values {
  const { edges } = element;
  const halves = (values: readonly bigint[], shift: bigint): bigint[] =>
    values.map((value) => (value >> shift) & 0xffffn);
  return {
    width: 32,
    edges: edges.map((low, index) => low | (edges[(index + 9) % edges.length] << 16n)),
    draw: (random, earlier) =>
      element.draw(random, halves(earlier, 0n)) |
      (element.draw(random, halves(earlier, 16n)) << 16n),
  };
}

/** By the number of operands: how many edges of each are combined with all of the others'. */
const EDGES_COMBINED = [0, Infinity, 24, 9, 5];

/** Every combination of the leading edges, then at least `randomCount` rows, in whole warps. */
export function sampleRows(
  operands: readonly Values[],
  randomCount: number,
  random: Random,
): bigint[][] {
  const limit = EDGES_COMBINED[operands.length] ?? 0;
  const rows = operands.reduce<bigint[][]>(
    (heads, { edges }) => heads.flatMap((head) => edges.slice(0, limit).map((e) => [...head, e])),
    [[]],
  );
  const count = Math.ceil((rows.length + randomCount) / 32) * 32;
  while (rows.length < count) {
    const row: bigint[] = [];
    for (const values of operands) {
      const takesEdge = operands.length > 1 && values.edges.length > 0 && random.chance(0.1);
      row.push(takesEdge ? random.pick(values.edges) : values.draw(random, row));
    }
    rows.push(row);
  }
  return rows;
}
