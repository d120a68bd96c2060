import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { badInput, messageOf, type SpliceError } from './errors.js';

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

export function fileError(action: 'read' | 'write', file: string, error: unknown): SpliceError {
  const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
  return badInput(`cannot-${action}`, `cannot ${action}: ${cause}`, { location: { file } });
}

export function readInput(file: string, maxBytes: number = MAX_FILE_BYTES): Buffer {
  let size: number;
  try {
    size = fs.statSync(file).size;
    if (size <= maxBytes) return fs.readFileSync(file);
  } catch (error) {
    throw fileError('read', file, error);
  }
  throw badInput('file-too-large', `the file has ${size} bytes; the limit is ${maxBytes}`, {
    location: { file },
  });
}

/** Readers see the old file or the new one, never a part. Creates the folders on the way. */
export function writeOutput(file: string, content: string | Uint8Array): void {
  const data =
    typeof content === 'string'
      ? content
      : Buffer.from(content.buffer, content.byteOffset, content.byteLength);
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    writeFileAtomic.sync(file, data, { fsync: false });
  } catch (error) {
    throw fileError('write', file, error);
  }
}

export function removeIfEmpty(folder: string): void {
  const isFolder = fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  if (isFolder && fs.readdirSync(folder).length === 0) fs.rmdirSync(folder);
}

/**
 * Swaps in a folder holding exactly `files`, so that none of an earlier run's files stay beside
 * them. Only for folders that splice owns: whatever else the old one held is deleted.
 */
export function replaceFolder(
  folder: string,
  files: Iterable<readonly [name: string, content: string | Uint8Array]>,
): void {
  const staging = `${path.resolve(folder)}.${randomBytes(6).toString('hex')}.new`;
  const retired = `${staging}.old`;
  try {
    fs.mkdirSync(staging, { recursive: true });
    for (const [name, content] of files) {
      const file = path.join(staging, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, content);
    }
    if (fs.existsSync(folder)) fs.renameSync(folder, retired);
    fs.renameSync(staging, folder);
  } catch (error) {
    if (fs.existsSync(retired)) fs.renameSync(retired, folder);
    if (fs.existsSync(staging)) fs.rmSync(staging, { recursive: true });
    throw fileError('write', folder, error);
  }
  fs.rmSync(retired, { recursive: true, force: true });
}
