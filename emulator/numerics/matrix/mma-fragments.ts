/** The PTX manual's "Matrix fragments" for `mma`. A lane is 4 x group + thread. */
import { parseShape, type MatrixShape } from '../../../ptx/instruction/modifiers.js';
import { widthOf } from './elements.js';
import type { ProductForm } from './product-form.js';
import { packedPlace, type Output, type Place } from './outputs.js';
import { ascending, type ElementTypes } from './summation.js';

/** Every shape has 8 columns. */
export const MMA_COLUMNS = 8;

export function shapeOf(form: ProductForm): MatrixShape {
  const shape = parseShape(form.shape);
  if (!shape) throw new Error(`${form.shape} is no shape`);
  return shape;
}

/** `line` is a row of A or a column of B, of `lines` in all. */
export function factorPlace(line: number, lines: number, k: number, width: number): Place {
  const perWord = 32 / width;
  const word = Math.floor(k / perWord);
  return {
    register: (word >>> 2) * (lines / 8) + (line >>> 3),
    lane: 4 * (line & 7) + (word & 3),
    shift: (k % perWord) * width,
  };
}

function accumulatorPlace(row: number, column: number, width: number): Place {
  return packedPlace(4 * (row & 7) + (column >>> 1), 2 * (row >>> 3) + (column & 1), width);
}

function wholeWarpOutputs({ m: rows, k: depth }: MatrixShape, types: ElementTypes): Output[] {
  const factors = (lines: number, width: number): Place[][] =>
    ascending(lines).map((line) => ascending(depth).map((k) => factorPlace(line, lines, k, width)));
  const columns = factors(MMA_COLUMNS, widthOf(types.b));
  return factors(rows, widthOf(types.a)).flatMap((a, row) =>
    columns.map((b, column) => ({
      row,
      column,
      a,
      b,
      c: accumulatorPlace(row, column, widthOf(types.c)),
      d: accumulatorPlace(row, column, widthOf(types.d)),
    })),
  );
}

/** m8n8k4 of f16 is four products, each on lanes 4p to 4p + 3 and the four that are 16 higher. */
function quadPairOutputs(form: ProductForm, types: ElementTypes, pair: number): Output[] {
  const lane = (line: number, thread: number): number => 4 * pair + 16 * (line >>> 2) + thread;
  const factors = (line: number, alongK: boolean): Place[] =>
    ascending(4).map((k) =>
      alongK ? packedPlace(lane(line, line & 3), k, 16) : packedPlace(lane(line, k), line & 3, 16),
    );
  const accumulator = (row: number, column: number, width: number): Place =>
    width === 16
      ? packedPlace(lane(row, row & 3), column, 16)
      : packedPlace(lane(row, (row & 1) | (column & 2)), (column & 5) | (row & 2), 32);

  return ascending(8).flatMap((row) =>
    ascending(MMA_COLUMNS).map((column) => ({
      row,
      column,
      a: factors(row, form.aLayout !== 'col'),
      b: factors(column, form.bLayout !== 'row'),
      c: accumulator(row, column, widthOf(types.c)),
      d: accumulator(row, column, widthOf(types.d)),
    })),
  );
}

export function mmaOutputs(form: ProductForm, types: ElementTypes): Output[] {
  if (form.shape !== 'm8n8k4') return wholeWarpOutputs(shapeOf(form), types);
  return ascending(4).flatMap((pair) => quadPairOutputs(form, types, pair));
}
