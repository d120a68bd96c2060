/** A card's results for one family, as Brotli-compressed MessagePack. */
import path from 'node:path';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { decode, encode } from '@msgpack/msgpack';
import type { CardDescription } from '../../oracle/backends/cuda-driver.js';
import { readInput, writeOutput } from '../../support/files.js';

const VERSION = 1;

/** Relative to the repository's root, where npm runs scripts and tests. */
export const RECORDINGS_FOLDER = 'test/emulator/ptx/conformance/recordings';

export interface RecordedCase {
  readonly fingerprint: string;
  readonly columns: readonly Uint8Array[];
}

export interface Recording {
  readonly card: CardDescription;
  /** The release of the driver, whose compiler turned the PTX into machine code. */
  readonly driver: string;
  readonly depth: number;
  readonly cases: Readonly<Record<string, RecordedCase>>;
}

function fileOf(folder: string, family: string): string {
  return path.join(folder, `${family}.bin`);
}

export function writeRecording(folder: string, family: string, recording: Recording): void {
  const params = {
    [constants.BROTLI_PARAM_LGWIN]: constants.BROTLI_MAX_WINDOW_BITS,
    // Deep recordings are large and not kept, so speed counts more than size.
    [constants.BROTLI_PARAM_QUALITY]: recording.depth === 1 ? constants.BROTLI_MAX_QUALITY : 5,
  };
  const packed = encode({ version: VERSION, ...recording });
  writeOutput(fileOf(folder, family), brotliCompressSync(packed, { params }));
}

export function readRecording(folder: string, family: string): Recording {
  const file = fileOf(folder, family);
  const stored = decode(brotliDecompressSync(readInput(file))) as Recording & { version: number };
  if (stored.version === VERSION) return stored;
  throw new Error(`${file} has version ${stored.version}, not ${VERSION}`);
}
