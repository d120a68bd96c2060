/** Real numbers, which take their stored precision only when they are encoded. */
export class Matrix {
  /** Row by row. */
  readonly values: Float32Array;

  constructor(
    readonly rows: number,
    readonly columns: number,
    valueAt: (row: number, column: number) => number,
  ) {
    const values = new Float32Array(rows * columns);
    for (let row = 0; row < rows; row++) {
      for (let column = 0; column < columns; column++)
        values[row * columns + column] = valueAt(row, column);
    }
    this.values = values;
  }

  get(row: number, column: number): number {
    return this.values[row * this.columns + column];
  }

  set(row: number, column: number, value: number): void {
    this.values[row * this.columns + column] = value;
  }

  setRow(row: number, valueAt: (column: number) => number): void {
    for (let column = 0; column < this.columns; column++) this.set(row, column, valueAt(column));
  }

  setColumn(column: number, valueAt: (row: number) => number): void {
    for (let row = 0; row < this.rows; row++) this.set(row, column, valueAt(row));
  }
}

export type Vector = readonly number[];

/** Several times quicker than `Array.from`, which shows over 150,000 token values. */
export function listOf<T>(length: number, itemAt: (index: number) => T): T[] {
  const items: T[] = [];
  for (let index = 0; index < length; index++) items.push(itemAt(index));
  return items;
}
