import { badInput, type SourceLocation } from '../../support/errors.js';
import { readInput, statsOf } from '../../support/files.js';

export type ReadContents = (file: string, size: number, announcedAt: SourceLocation) => Uint8Array;

/** Reads a file whose size a manifest line, or else its own name, has announced. */
export function readSizedFile(file: string, size: number, announcedAt?: SourceLocation): Buffer {
  checkFileSize(file, size, announcedAt);
  return readInput(file);
}

export function checkFileSize(file: string, size: number, announcedAt?: SourceLocation): void {
  const actual = statsOf(file).size;
  if (actual === size) return;
  const source = announcedAt ? 'the manifest' : 'its name';
  throw badInput('wrong-file-size', `the file has ${actual} bytes, but ${source} says ${size}`, {
    location: { file },
    related: announcedAt && [announcedAt],
  });
}
