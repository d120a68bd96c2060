import fs from 'node:fs';
import { badInput, type SourceLocation } from '../../support/errors.js';
import { fileError, readInput } from '../../support/files.js';

/** Reads a file whose size a manifest line, or else its own name, has announced. */
export function readSizedFile(file: string, size: number, announcedAt?: SourceLocation): Buffer {
  const actual = sizeOf(file);
  if (actual === size) return readInput(file);
  const source = announcedAt ? 'the manifest' : 'its name';
  throw badInput('wrong-file-size', `the file has ${actual} bytes, but ${source} says ${size}`, {
    location: { file },
    related: announcedAt && [announcedAt],
  });
}

function sizeOf(file: string): number {
  try {
    return fs.statSync(file).size;
  } catch (error) {
    throw fileError('read', file, error);
  }
}
