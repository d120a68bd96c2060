/** Real numbers, which take their stored precision only when they are encoded. */
export class Matrix {
  private readonly values: Float32Array;

  constructor(
    readonly rows: number,
    readonly columns: number,
    valueAt: (row: number, column: number) => number,
  ) {
    this.values = new Float32Array(rows * columns);
    for (let row = 0; row < rows; row++) {
      for (let column = 0; column < columns; column++) this.set(row, column, valueAt(row, column));
    }
  }

  get(row: number, column: number): number {
    return this.values[row * this.columns + column];
  }

  set(row: number, column: number, value: number): void {
    this.values[row * this.columns + column] = value;
  }
}

export type Vector = readonly number[];

/** Several times quicker than `Array.from`, which shows over 150,000 token values. */
export function listOf<T>(length: number, itemAt: (index: number) => T): T[] {
  const items: T[] = [];
  for (let index = 0; index < length; index++) items.push(itemAt(index));
  return items;
}

/** A weight matrix has a row for each input channel; the score bias has one for each query. */
export interface HeadWeights {
  readonly queryKey: Matrix;
  readonly value: Matrix;
  readonly scoreBias: Matrix;
  readonly projection: Matrix;
}

export interface BranchWeights {
  readonly up: Matrix;
  readonly upBias: Vector;
  readonly down: Matrix;
}

export interface LayerWeights {
  readonly attentionGain: Vector;
  readonly heads: readonly HeadWeights[];
  readonly projectionBias: Vector;
  readonly mlpGain: Vector;
  readonly branches: readonly BranchWeights[];
  readonly downBias: Vector;
  readonly filter: Matrix;
  readonly filterBias: Vector;
}

/** All that the layer reads. Tokens and texels have a row each, in raster order. */
export interface LayerData {
  readonly weights: LayerWeights;
  readonly tokens: Matrix;
  readonly texels: Matrix;
}
