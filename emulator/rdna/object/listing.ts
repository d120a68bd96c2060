import fs from 'node:fs/promises';
import path from 'node:path';
import { cachedDataAsync } from '../../../support/cache.js';
import { badInput, type SourceLocation } from '../../../support/errors.js';
import { remembered } from '../../../support/lazy.js';
import { toolFingerprint } from '../../../support/llvm-cache.js';
import { tryLlvm } from '../../../support/llvm.js';
import { withTemporaryFolder } from '../../../support/temporary-folder.js';
import { readMarkedLine, type AtomicMark } from './atomic-marks.js';
import { findForms, type Forms } from './forms.js';

export type WaveSize = 32 | 64;

type SourceLine = Pick<SourceLocation, 'file' | 'line'>;

/** A disassembly. Each list but `words` has one entry for each instruction. */
export interface Listing {
  /** Ascending. */
  readonly addresses: Float64Array;
  /** All encodings in a row, and where each one ends. Read them with `encodingAt`. */
  readonly words: Uint32Array;
  readonly wordEnds: Uint32Array;
  readonly texts: readonly string[];
  /** Undefined where the object has no line table. */
  readonly sourceLines: readonly (SourceLine | undefined)[];
  /** By index, for the few that have one. Those that only compute an operand are among them. */
  readonly marks: ReadonlyMap<number, AtomicMark>;
  readonly forms: Forms;
}

const INSTRUCTION =
  /^\t(?<text>.*?) *\/\/ (?<address>[0-9A-F]+): (?<words>[0-9A-F]+(?: [0-9A-F]+)*)/;
const SOURCE_LINE = /^; (?<file>.+):(?<line>\d+)$/;
const SYMBOL = /^[0-9a-f]+ <.*>:$/;

export async function disassemble(
  bytes: Uint8Array,
  file: string,
  waveSize: WaveSize,
): Promise<Listing> {
  // Without true16, objdump does not show which half of a register an operand is.
  const features = `--mattr=+real-true16,+wavefrontsize${waveSize}`;
  const flags = ['--disassemble', '--disassemble-zeroes', '--line-numbers', features];
  const inputs = [await toolFingerprint('llvm-objdump'), flags.join(), bytes];
  return cachedDataAsync('listing', inputs, () =>
    withTemporaryFolder(async (folder) => {
      await fs.writeFile(path.join(folder, 'object'), bytes);
      const result = await tryLlvm('llvm-objdump', [...flags, 'object'], { cwd: folder });
      if (!result.failed) return parseListing(result.stdout.toString());
      const message = `llvm-objdump cannot read it: ${result.stderr.trim()}`;
      throw badInput('bad-code-object', message, { location: { file } });
    }),
  );
}

function parseListing(output: string): Listing {
  const addresses: number[] = [];
  const encodings: number[][] = [];
  const texts: string[] = [];
  const sourceLines: (SourceLine | undefined)[] = [];
  const marks = new Map<number, AtomicMark>();
  // An unrolled kernel comes back to the same few lines, which then share one object.
  const knownLines = new Map<string, SourceLine>();
  let sourceLine: SourceLine | undefined;
  let mark: AtomicMark | undefined;
  for (const line of output.split(/\r?\n/)) {
    const instruction = INSTRUCTION.exec(line)?.groups;
    const source = SOURCE_LINE.exec(line)?.groups;
    if (instruction) {
      if (mark) marks.set(addresses.length, mark);
      addresses.push(parseInt(instruction.address, 16));
      encodings.push(instruction.words.split(' ').map((word) => parseInt(word, 16)));
      texts.push(instruction.text);
      sourceLines.push(sourceLine);
    } else if (source) {
      const marked = readMarkedLine(Number(source.line));
      sourceLine = remembered(knownLines, line, () => ({ file: source.file, line: marked.line }));
      mark = marked.mark;
    } else if (SYMBOL.test(line)) [sourceLine, mark] = [undefined, undefined];
  }
  let wordCount = 0;
  return {
    addresses: Float64Array.from(addresses),
    words: Uint32Array.from(encodings.flat()),
    wordEnds: Uint32Array.from(encodings, ({ length }) => (wordCount += length)),
    texts,
    sourceLines,
    marks,
    forms: findForms(texts, encodings),
  };
}

export function encodingAt({ words, wordEnds }: Listing, index: number): Uint32Array {
  return words.subarray(index === 0 ? 0 : wordEnds[index - 1], wordEnds[index]);
}

/** The index of the instruction that starts at `address`. */
export function indexAt({ addresses }: Listing, address: number): number | undefined {
  let low = 0;
  let high = addresses.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (addresses[middle] < address) low = middle + 1;
    else high = middle;
  }
  return addresses[low] === address ? low : undefined;
}
