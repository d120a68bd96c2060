// The f16 layouts that enc5 and the pwin layers have in common.
import { f16 } from '../../emulator/numerics/formats.js';
import type { Matrix, Vector } from './matrix.js';

/** A tile holds 16 by 16 of f16, or 32 inputs by 16 outputs of e4m3: 16 bytes for each lane. */
export const TILE_BYTES = 512;

/** Appends the parts of a weight image, which has no gaps. */
export class HalfWriter {
  readonly bytes: Uint8Array;
  protected start = 0;
  private readonly view: DataView;

  constructor(length: number) {
    this.bytes = new Uint8Array(length);
    this.view = new DataView(this.bytes.buffer);
  }

  vector(values: Vector): void {
    values.forEach((value, index) => this.putHalf(2 * index, f16.encodeFinite(value)));
    this.start += 2 * values.length;
  }

  rows(matrix: Matrix): void {
    this.place(matrix, (row, column) => 2 * (row * matrix.columns + column));
  }

  /** A window's 64 queries by their keys, as accumulators. */
  attentionTable(table: Matrix): void {
    this.place(table, (query, key) => {
      const tile = 4 * (key >> 4) + (query >> 4);
      const lane = 4 * (query & 7) + ((key >> 1) & 3);
      const word = 2 * ((key >> 3) & 1) + ((query >> 3) & 1);
      return TILE_BYTES * tile + 16 * lane + 4 * word + 2 * (key & 1);
    });
  }

  protected place(matrix: Matrix, offsetOf: (row: number, column: number) => number): void {
    const encoded = f16.encodeAllFinite(matrix.values);
    for (let row = 0; row < matrix.rows; row++) {
      for (let column = 0; column < matrix.columns; column++) {
        this.putHalf(offsetOf(row, column), encoded[row * matrix.columns + column]);
      }
    }
    this.start += 2 * matrix.rows * matrix.columns;
  }

  private putHalf(offset: number, bits: number): void {
    this.view.setUint16(this.start + offset, bits, true);
  }
}

export function encodeHalves(matrix: Matrix): Uint8Array {
  const writer = new HalfWriter(2 * matrix.rows * matrix.columns);
  writer.rows(matrix);
  return writer.bytes;
}
