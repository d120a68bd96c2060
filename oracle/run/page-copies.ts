import { crc32 } from 'node:zlib';
import { haveSameBytes } from '../compare/tally.js';

/** The sides of a run mostly write the same bytes, and flags repeat. So equal pages share one copy. */
export class PageCopies {
  private readonly byChecksum = new Map<number, Uint8Array>();

  copyOf(page: Uint8Array): Uint8Array {
    const checksum = crc32(page);
    const earlier = this.byChecksum.get(checksum);
    if (earlier && haveSameBytes(earlier, page)) return earlier;
    const copy = new Uint8Array(page);
    this.byChecksum.set(checksum, copy);
    return copy;
  }
}
