import { sha256 } from '../support/cache.js';

/** Both are taken over a module's bytes as stored, less trailing NULs, with no newline conversion. */
export interface ModuleHashes {
  readonly sha256: string;
  /** The hash that `d4r-kernels.txt` pins an override to. */
  readonly fnv1a64: string;
}

export function hashModule(bytes: Uint8Array): ModuleHashes {
  const content = withoutTrailingNuls(bytes);
  return { sha256: sha256(content), fnv1a64: fnv1a64(content) };
}

export function withoutTrailingNuls(bytes: Uint8Array): Uint8Array {
  return bytes.subarray(0, bytes.findLastIndex((byte) => byte !== 0) + 1);
}

/** The prime is 2^40 + 0x1b3. Two 32-bit halves avoid a bigint operation for every byte. */
export function fnv1a64(bytes: Uint8Array): string {
  let high = 0xcbf29ce4 | 0;
  let low = 0x84222325 | 0;
  // eslint-disable-next-line @typescript-eslint/prefer-for-of -- an iterator is several times slower
  for (let index = 0; index < bytes.length; index++) {
    low ^= bytes[index];
    const carry = ((low >>> 16) * 0x1b3 + (((low & 0xffff) * 0x1b3) >>> 16)) >>> 16;
    high = (Math.imul(high, 0x1b3) + (low << 8) + carry) | 0;
    low = Math.imul(low, 0x1b3);
  }
  return [high, low].map((half) => (half >>> 0).toString(16).padStart(8, '0')).join('');
}
