import { badInput, type SpliceError } from '../../support/errors.js';

export type Compression = 'none' | 'lz4' | 'zstd';

/** One PTX entry of a fatbin, still compressed. */
export interface PtxImage {
  /** Counted from 0 in the order of the file, those without PTX included. */
  readonly container: number;
  /** Counted from 0 among the container's PTX entries. */
  readonly index: number;
  readonly architecture: string;
  /** Of the entry's header, in the file. */
  readonly offset: number;
  readonly compression: Compression;
  readonly payload: Buffer;
  /** After decompression, as the header states it. */
  readonly size: number;
}

export interface FatbinContents {
  readonly containers: number;
  readonly images: readonly PtxImage[];
  /** Those for which the file holds machine code. */
  readonly cubinArchitectures: ReadonlySet<string>;
}

/** The magic 0xBA55ED50, version 1 and a header size of 16. */
const CONTAINER_SIGNATURE = Buffer.from('50ed55ba01001000', 'hex');
const CONTAINER_HEADER_BYTES = 16;

/** Byte offsets in an entry's header. All fields are little-endian. */
const ENTRY = {
  kind: 0,
  marker: 2,
  headerSize: 4,
  paddedSize: 8,
  compressedSize: 16,
  architecture: 28,
  flags: 40,
  uncompressedSize: 56,
} as const;
const MIN_ENTRY_HEADER_BYTES = 64;
const ENTRY_MARKER = 0x0101;
const KIND_PTX = 1;
const KIND_CUBIN = 2;
const FLAG_LZ4 = 0x2000;
const FLAG_ZSTD = 0x8000;
/** The `a` of `sm_90a` and the `f` of `sm_100f`. */
const FLAG_ARCHITECTURE_SPECIFIC = 0x100000;
const FLAG_FAMILY_SPECIFIC = 0x200000;

/** Scans the raw bytes, so that ELF, PE, archives and bare fatbins are all read the same way. */
export function readFatbins(bytes: Buffer, file: string): FatbinContents {
  const images: PtxImage[] = [];
  const cubinArchitectures = new Set<string>();
  let containers = 0;

  for (let start = bytes.indexOf(CONTAINER_SIGNATURE); start >= 0;) {
    const end = endOfContainer(bytes, start, file);
    if (end !== undefined) {
      const entries = readEntries(bytes, start + CONTAINER_HEADER_BYTES, end, file);
      const ptx = entries.filter(({ kind }) => kind === KIND_PTX);
      ptx.forEach(({ image }, index) => images.push({ ...image, container: containers, index }));
      for (const { kind, image } of entries) {
        if (kind === KIND_CUBIN) cubinArchitectures.add(image.architecture);
      }
      containers++;
    }
    start = bytes.indexOf(CONTAINER_SIGNATURE, end ?? start + 1);
  }
  return { containers, images, cubinArchitectures };
}

/** Undefined where the signature is only a constant in the host's code. */
function endOfContainer(bytes: Buffer, start: number, file: string): number | undefined {
  const firstEntry = start + CONTAINER_HEADER_BYTES;
  const truncated = (detail: string): SpliceError =>
    badInput('fatbin-truncated', `the fatbin at byte ${start} is cut short: ${detail}`, {
      location: { file },
      hint: 'Copy or download the file again.',
    });
  if (firstEntry > bytes.length) throw truncated('the file ends inside its header');

  const size = bytes.readBigUInt64LE(start + 8);
  const available = bytes.length - firstEntry;
  if (size <= available) return firstEntry + Number(size);
  if (available >= ENTRY.headerSize && !hasEntryMarker(bytes, firstEntry)) return undefined;
  throw truncated(`it states ${size} bytes of entries, and the file has ${available} left`);
}

function hasEntryMarker(bytes: Buffer, offset: number): boolean {
  return bytes.readUInt16LE(offset + ENTRY.marker) === ENTRY_MARKER;
}

interface Entry {
  readonly kind: number;
  readonly image: Omit<PtxImage, 'container' | 'index'>;
  readonly end: number;
}

function readEntries(bytes: Buffer, start: number, end: number, file: string): Entry[] {
  const entries: Entry[] = [];
  for (let offset = start; offset < end; offset = entries[entries.length - 1].end) {
    entries.push(readEntry(bytes.subarray(offset, end), offset, file));
  }
  return entries;
}

function readEntry(entry: Buffer, offset: number, file: string): Entry {
  if (entry.length < MIN_ENTRY_HEADER_BYTES || !hasEntryMarker(entry, 0)) {
    throw corruptEntry(file, offset, 'it has no valid header');
  }
  const headerSize = entry.readUInt32LE(ENTRY.headerSize);
  const paddedSize = entry.readUInt32LE(ENTRY.paddedSize);
  const flags = entry.readUInt32LE(ENTRY.flags);
  const compression = compressionOf(flags);
  const isPlain = compression === 'none';
  const storedSize = isPlain ? paddedSize : entry.readUInt32LE(ENTRY.compressedSize);
  const length = headerSize + Math.max(paddedSize, storedSize);
  if (headerSize < MIN_ENTRY_HEADER_BYTES) {
    throw corruptEntry(file, offset, `it states a header of only ${headerSize} bytes`);
  }
  if (length > entry.length) {
    const cause = `it states ${length} bytes, and its container has ${entry.length} left`;
    throw corruptEntry(file, offset, cause);
  }
  const image = {
    architecture: `sm_${entry.readUInt32LE(ENTRY.architecture)}${suffixOf(flags)}`,
    offset,
    compression,
    payload: entry.subarray(headerSize, headerSize + storedSize),
    size: isPlain ? paddedSize : Number(entry.readBigUInt64LE(ENTRY.uncompressedSize)),
  };
  return { kind: entry.readUInt16LE(ENTRY.kind), image, end: offset + length };
}

function compressionOf(flags: number): Compression {
  if (flags & FLAG_ZSTD) return 'zstd';
  return flags & FLAG_LZ4 ? 'lz4' : 'none';
}

function suffixOf(flags: number): string {
  if (flags & FLAG_ARCHITECTURE_SPECIFIC) return 'a';
  return flags & FLAG_FAMILY_SPECIFIC ? 'f' : '';
}

export function corruptEntry(file: string, offset: number, cause: string): SpliceError {
  return badInput('fatbin-corrupt', `the fatbin entry at byte ${offset} is corrupt: ${cause}`, {
    location: { file },
  });
}
