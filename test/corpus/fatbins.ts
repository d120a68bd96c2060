import { compressSync } from 'lz4-napi';
import type { Compression } from '../../corpus/fatbin/containers.js';

interface EntryOptions {
  compression?: Compression;
  sm?: number;
  kind?: number;
  statedSize?: number;
}

/** A valid zstd frame of one uncompressed block. */
function zstdFrame(data: Buffer): Buffer {
  const header = Buffer.from('28b52ffda000000000000000', 'hex');
  header.writeUInt32LE(data.length, 5);
  header.writeUIntLE((data.length << 3) | 1, 9, 3);
  return Buffer.concat([header, data]);
}

const ENCODINGS = {
  none: { flag: 0, encode: (data: Buffer) => data },
  lz4: { flag: 0x2000, encode: (data: Buffer) => compressSync(data).subarray(4) },
  zstd: { flag: 0x8000, encode: zstdFrame },
};

export function entry(text: string, options: EntryOptions = {}): Buffer {
  const { compression = 'none', sm = 89, kind = 1 } = options;
  const data = Buffer.from(`${text}\0`);
  const payload = ENCODINGS[compression].encode(data);
  const bytes = Buffer.alloc(80 + Math.ceil(payload.length / 8) * 8);
  bytes.writeUInt16LE(kind, 0);
  bytes.writeUInt16LE(0x0101, 2);
  bytes.writeUInt32LE(80, 4);
  bytes.writeUInt32LE(bytes.length - 80, 8);
  bytes.writeUInt32LE(sm, 28);
  bytes.writeUInt32LE(0x11 | ENCODINGS[compression].flag, 40);
  if (compression !== 'none') {
    bytes.writeUInt32LE(payload.length, 16);
    bytes.writeBigUInt64LE(BigInt(options.statedSize ?? data.length), 56);
  }
  payload.copy(bytes, 80);
  return bytes;
}

export function cubin(sm: number): Buffer {
  return entry('\x7fELF', { kind: 2, sm });
}

export function fatbin(...entries: Buffer[]): Buffer {
  const bytes = Buffer.concat([Buffer.from('50ed55ba010010000000000000000000', 'hex'), ...entries]);
  bytes.writeUInt32LE(bytes.length - 16, 8);
  return bytes;
}

/** A header, the contents, and a table of one section at the end. */
export function elf(...contents: Buffer[]): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(64), ...contents, Buffer.alloc(64)]);
  bytes.write('\x7fELF\x02\x01\x01', 'latin1');
  bytes.writeUInt32LE(bytes.length - 64, 0x28);
  bytes.writeUInt16LE(64, 0x3a);
  bytes.writeUInt16LE(1, 0x3c);
  return bytes;
}

/** The headers, then one section with the contents. */
export function pe(...contents: Buffer[]): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(128), ...contents]);
  bytes.write('MZ');
  bytes.writeUInt32LE(64, 0x3c);
  bytes.write('PE', 64);
  bytes.writeUInt16LE(1, 64 + 6);
  bytes.writeUInt32LE(bytes.length - 128, 88 + 16);
  bytes.writeUInt32LE(128, 88 + 20);
  return bytes;
}
