import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { badInput, cannotRun, messageOf, type SpliceError } from './errors.js';
import { isWindows } from './find-programs.js';
import { IN_USE_CODES, move } from './move.js';

/** No input file may be larger: Node cannot read more in one piece. */
export const MAX_FILE_BYTES = 2 ** 31 - 1;

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'no such file or folder',
  EACCES: 'permission denied',
  EISDIR: 'it is a folder, not a file',
  ENOTDIR: 'part of the path is a file, not a folder',
  EEXIST: 'a file stands where a folder is needed',
  ENOSPC: 'the disk is full',
};

const IN_USE = 'another program has it open, or it is protected';

/** These say nothing against the path that the user gave. */
const MACHINE_CODES = ['ENOSPC', 'EDQUOT', 'EFBIG', 'EIO', 'ENOMEM', 'EMFILE', 'ENFILE'];

export function fileError(action: 'read' | 'write', file: string, error: unknown): SpliceError {
  const { code = '' } = error as NodeJS.ErrnoException;
  const isInUse = isWindows() && IN_USE_CODES.includes(code);
  const failure = isInUse || MACHINE_CODES.includes(code) ? cannotRun : badInput;
  const cause = isInUse ? IN_USE : (CAUSES[code] ?? messageOf(error));
  return failure(`cannot-${action}`, `cannot ${action}: ${cause}`, { location: { file } });
}

/** Turns a failure of the file system in `read` into an error that names `file`. */
export function reading<T>(file: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw fileError('read', file, error);
  }
}

export function statsOf(file: string): fs.Stats {
  return reading(file, () => fs.statSync(file));
}

export function readInput(file: string, maxBytes: number = MAX_FILE_BYTES): Buffer {
  const { size } = statsOf(file);
  if (size <= maxBytes) return reading(file, () => fs.readFileSync(file));
  throw badInput('file-too-large', `the file has ${size} bytes; the limit is ${maxBytes}`, {
    location: { file },
  });
}

/** Bytes `start` up to `end` of a file. */
export function readRange(file: string, start: number, end: number): Buffer {
  return readInto(Buffer.alloc(end - start), file, start);
}

/** Fills all of `bytes`, with those of a file from `start` on. */
export function readInto(bytes: Buffer, file: string, start = 0): Buffer {
  const descriptor = reading(file, () => fs.openSync(file, 'r'));
  try {
    const count = reading(file, () => fs.readSync(descriptor, bytes, 0, bytes.length, start));
    if (count < bytes.length) throw fileError('read', file, new Error('the file has shrunk'));
    return bytes;
  } finally {
    fs.closeSync(descriptor);
  }
}

/**
 * Readers see the old file or the new one, never a part. Creates the folders on the way. The usual
 * libraries listen for signals while they write, and so lose an interrupt that comes meanwhile.
 */
export function writeOutput(file: string, content: string | Uint8Array): void {
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    replaceFile(fs.existsSync(file) ? fs.realpathSync(file) : file, content);
  } catch (error) {
    throw fileError('write', file, error);
  }
}

function replaceFile(file: string, content: string | Uint8Array): void {
  const temporary = `${file}.${randomUUID()}`;
  try {
    fs.writeFileSync(temporary, content);
    if (fs.existsSync(file)) fs.chmodSync(temporary, fs.statSync(file).mode);
    move(temporary, file);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

/** Kernels' names may differ only in case, and on Windows one's files would replace the other's. */
export function refuseCaseTwins(paths: Iterable<string>): void {
  if (!isWindows()) return;
  const byLowerCase = new Map<string, string>();
  for (const file of paths) {
    const twin = byLowerCase.get(file.toLowerCase()) ?? file;
    if (twin !== file) {
      throw cannotRun('cannot-write', `cannot write: Windows takes it for ${twin}`, {
        location: { file },
      });
    }
    byLowerCase.set(file.toLowerCase(), file);
  }
}

export function removeIfEmpty(folder: string): void {
  const isFolder = fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  if (isFolder && fs.readdirSync(folder).length === 0) fs.rmdirSync(folder);
}
