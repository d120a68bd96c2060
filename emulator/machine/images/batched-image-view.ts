import { ImageView } from './image-view.js';

const BATCH = 32;

/**
 * Records the accesses of one instruction in their order, but 32 at a time, as those of a warp's
 * lanes would be. They must be of one kind and size, and `flush` must follow the last.
 */
export class BatchedImageView extends ImageView {
  private count = 0;
  private kind: 'read' | 'write' = 'read';
  private bytes = 0;

  override resolve(kind: 'read' | 'write', byteInRow: number, y: number, bytes: number): number {
    const { allocation } = this;
    const offset = y * this.rowBytes + byteInRow;
    const faults = offset < 0 || offset + bytes > allocation.size;
    if (faults || this.count === BATCH) this.flush();
    if (faults) return super.resolve(kind, byteInRow, y, bytes);
    this.kind = kind;
    this.bytes = bytes;
    this.context.memory.addresses[this.count++] = allocation.base + offset;
    return allocation.heapOffset + offset;
  }

  flush(): void {
    if (this.count === 0) return;
    const lanes = -1 >>> (BATCH - this.count);
    this.count = 0;
    this.record(this.kind, this.bytes, lanes | 0);
  }
}
