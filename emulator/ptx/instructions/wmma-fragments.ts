/**
 * The manual leaves `wmma` fragments opaque. On sm_80 and later, and under ZLUDA, a tile is made of
 * the fragments of the `mma` instructions that compute it, one after another.
 */
import type { MatrixShape } from '../../../ptx/instruction/modifiers.js';
import { bitsOf, LANES } from '../decode/slots.js';

export type WmmaOperand = 'a' | 'b' | 'c';

/** How a tile is cut into `mma` instructions, each with 8 columns. */
export interface WmmaTiling {
  /** `mma` computes the transpose: B is then its first factor. */
  readonly isTransposed: boolean;
  readonly stepRows: number;
  /** Of the tile, once it is transposed. */
  readonly rows: number;
  readonly columns: number;
  readonly depth: number;
}

export function tilingOf({ m, n, k }: MatrixShape): WmmaTiling {
  const isTransposed = m < n;
  const [rows, columns] = isTransposed ? [n, m] : [m, n];
  return { isTransposed, stepRows: Math.min(rows, 16), rows, columns, depth: k };
}

export function dimensionsOf({ m, n, k }: MatrixShape, operand: WmmaOperand): [number, number] {
  return operand === 'a' ? [m, k] : operand === 'b' ? [k, n] : [m, n];
}

/** The words of a lane that hold distinct elements. */
export function distinctWords(shape: MatrixShape, operand: WmmaOperand, type: string): number {
  const [rows, columns] = dimensionsOf(shape, operand);
  return (rows * columns * bitsOf(type)) / (32 * LANES);
}

/** An f16 factor has eight registers in every shape, and repeats itself to fill them. */
export function fragmentWords(shape: MatrixShape, operand: WmmaOperand, type: string): number {
  return type === 'f16' && operand !== 'c' ? 8 : distinctWords(shape, operand, type);
}

type Place = [row: number, column: number];

/** As [line, k], for a factor whose steps each take `stepLines` lines. */
function factorPlace(
  stepLines: number,
  depth: number,
  bits: number,
  lane: number,
  element: number,
): Place {
  const run = Math.max(32 / bits, 1);
  const perStep = (stepLines * depth) / LANES;
  const register = Math.floor((element % perStep) / run);
  const lineGroups = stepLines / 8;
  const line =
    Math.floor(element / perStep) * stepLines + 8 * (register % lineGroups) + (lane >> 2);
  return [line, (4 * Math.floor(register / lineGroups) + (lane & 3)) * run + (element % run)];
}

function sumPlace({ stepRows, rows }: WmmaTiling, lane: number, element: number): Place {
  const perStep = stepRows / 4;
  const step = Math.floor(element / perStep);
  const row = 8 * ((element % perStep) >> 1) + (lane >> 2);
  const column = 2 * (lane & 3) + (element & 1);
  return rows > stepRows ? [step * stepRows + row, column] : [row, 8 * step + column];
}

/** Where in its matrix a lane's element is. */
export function placeInMatrix(
  shape: MatrixShape,
  operand: WmmaOperand,
  type: string,
  lane: number,
  element: number,
): Place {
  const tiling = tilingOf(shape);
  if (operand === 'c') {
    const [row, column] = sumPlace(tiling, lane, element);
    return tiling.isTransposed ? [column, row] : [row, column];
  }
  const stepLines = (operand === 'a') === tiling.isTransposed ? 8 : tiling.stepRows;
  const [line, k] = factorPlace(stepLines, tiling.depth, bitsOf(type), lane, element);
  return operand === 'a' ? [line, k] : [k, line];
}
