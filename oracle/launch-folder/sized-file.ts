import { badInput, type SourceLocation } from '../../support/errors.js';
import { readInput, statsOf } from '../../support/files.js';

/** Reads a file whose size a manifest line, or else its own name, has announced. */
export function readSizedFile(file: string, size: number, announcedAt?: SourceLocation): Buffer {
  const actual = statsOf(file).size;
  if (actual === size) return readInput(file);
  const source = announcedAt ? 'the manifest' : 'its name';
  throw badInput('wrong-file-size', `the file has ${actual} bytes, but ${source} says ${size}`, {
    location: { file },
    related: announcedAt && [announcedAt],
  });
}
