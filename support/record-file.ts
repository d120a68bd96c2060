/** A cache entry that is written and read one record at a time, so that it need not fit in memory. */
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import v8 from 'node:v8';
import { crc32 } from 'node:zlib';
import { markUsed, pruneAfterWriting, removeEntry } from './cache-folder.js';

const LENGTH_BYTES = 4;
const CHECKSUM_BYTES = 4;
const HEAD_BYTES = LENGTH_BYTES + CHECKSUM_BYTES;

/** It only has to show damage, and also binds a record to its place in its file. */
function checksumOf(file: string, position: number, content: Uint8Array): number {
  const place = crc32(`${path.basename(file)} ${position}`);
  return content.length > 0 ? crc32(content, place) : place;
}

export class DamagedEntry extends Error {
  constructor(readonly file: string) {
    super(`${file} is damaged`);
  }
}

export class RecordReader {
  private position = 0;

  private constructor(
    private readonly file: string,
    private readonly descriptor: number,
  ) {}

  static open(file: string): RecordReader | undefined {
    try {
      const reader = new RecordReader(file, fs.openSync(file, 'r'));
      markUsed(file);
      return reader;
    } catch {
      return undefined;
    }
  }

  next(): unknown {
    return v8.deserialize(this.nextBytes());
  }

  /** @param reused Takes the bytes if it has their length. */
  nextBytes(reused?: Uint8Array): Uint8Array {
    const { position } = this;
    const head = new DataView(this.read(HEAD_BYTES).buffer);
    const content = this.read(head.getUint32(0, true), reused);
    const isWhole = checksumOf(this.file, position, content) === head.getUint32(LENGTH_BYTES, true);
    if (!isWhole) throw new DamagedEntry(this.file);
    return content;
  }

  close(): void {
    fs.closeSync(this.descriptor);
  }

  private read(length: number, reused?: Uint8Array): Uint8Array {
    if (this.position + length > fs.fstatSync(this.descriptor).size)
      throw new DamagedEntry(this.file);
    const bytes = reused?.length === length ? reused : new Uint8Array(length);
    fs.readSync(this.descriptor, bytes, 0, length, this.position);
    this.position += length;
    return bytes;
  }
}

/** The file appears only once it is whole. A full or read-only cache only costs time. */
export class RecordWriter {
  private readonly temporary: string;
  private size = 0;
  private isAbandoned = false;

  constructor(
    private readonly file: string,
    private readonly maxBytes: number,
  ) {
    this.temporary = `${file}.${randomUUID()}`;
    this.attempt(() => fs.mkdirSync(path.dirname(file), { recursive: true }));
  }

  add(record: unknown): void {
    this.attempt(() => this.addBytes(v8.serialize(record)));
  }

  /** For large records, which this does not copy. */
  addBytes(content: Uint8Array): void {
    this.attempt(() => {
      if (this.size + content.length > this.maxBytes) return this.abandon();
      const head = Buffer.alloc(HEAD_BYTES);
      head.writeUInt32LE(content.length);
      head.writeUInt32LE(checksumOf(this.file, this.size, content), LENGTH_BYTES);
      for (const part of [head, content]) fs.appendFileSync(this.temporary, part);
      this.size += HEAD_BYTES + content.length;
    });
  }

  /** Then removes the entries that were used longest ago, until the folder is within its limit. */
  commit(maxFolderBytes: number): void {
    this.attempt(() => {
      fs.renameSync(this.temporary, this.file);
      pruneAfterWriting(this.file, this.size, maxFolderBytes);
    });
  }

  abandon(): void {
    this.isAbandoned = true;
    removeEntry(this.temporary);
  }

  private attempt(work: () => void): void {
    if (this.isAbandoned) return;
    try {
      work();
    } catch {
      this.abandon();
    }
  }
}
