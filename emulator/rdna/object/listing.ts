import fs from 'node:fs/promises';
import path from 'node:path';
import v8 from 'node:v8';
import { cached } from '../../../support/cache.js';
import { badInput } from '../../../support/errors.js';
import { requireLlvm, tryLlvm } from '../../../support/llvm.js';
import { withTemporaryFolder } from '../../../support/temporary-folder.js';
import { findForms, type Forms } from './forms.js';

export type WaveSize = 32 | 64;

/** A disassembly, with one entry per instruction in `addresses`, `texts` and `sourceIndexes`. */
export interface Listing {
  /** Ascending. */
  readonly addresses: Uint32Array;
  /** The encodings. Each instruction's starts at its entry of `wordStarts`, and ends at the next. */
  readonly words: Uint32Array;
  readonly wordStarts: Uint32Array;
  readonly texts: readonly string[];
  /** Into `sourceLines`, or -1 where the object has no line table. */
  readonly sourceIndexes: Int32Array;
  readonly sourceLines: readonly { readonly file: string; readonly line: number }[];
  readonly forms: Forms;
}

const INSTRUCTION = /^\t(?<text>.*?) *\/\/ (?<address>[0-9A-F]+):(?<words>(?: [0-9A-F]+)+)/;
const SOURCE_LINE = /^; (?<file>.+):(?<line>\d+)$/;
const SYMBOL = /^[0-9a-f]+ <.*>:$/;
/** A listing is cached as V8 serialises it. Raise the number when `Listing` changes. */
const STORED_FORM = `2 ${process.versions.v8}`;

export async function disassemble(
  bytes: Uint8Array,
  file: string,
  waveSize: WaveSize,
): Promise<Listing> {
  // Without true16, objdump does not show which half of a register an operand is.
  const features = `--mattr=+real-true16,+wavefrontsize${waveSize}`;
  const flags = ['--disassemble', '--disassemble-zeroes', '--line-numbers', features];
  const { version } = await requireLlvm();
  const stored = await cached('listing', [STORED_FORM, version, flags.join(), bytes], () =>
    withTemporaryFolder(async (folder) => {
      await fs.writeFile(path.join(folder, 'object'), bytes);
      const result = await tryLlvm('llvm-objdump', [...flags, 'object'], { cwd: folder });
      if (!result.failed) return v8.serialize(parseListing(result.stdout.toString()));
      const message = `llvm-objdump cannot read it: ${result.stderr.trim()}`;
      throw badInput('bad-code-object', message, { location: { file } });
    }),
  );
  return v8.deserialize(stored) as Listing;
}

function parseListing(output: string): Listing {
  const addresses: number[] = [];
  const words: number[] = [];
  const wordStarts = [0];
  const texts: string[] = [];
  const sourceIndexes: number[] = [];
  const sourceLines: { file: string; line: number }[] = [];
  let sourceIndex = -1;

  for (const line of output.split(/\r?\n/)) {
    const instruction = INSTRUCTION.exec(line)?.groups;
    if (instruction) {
      addresses.push(parseInt(instruction.address, 16));
      for (const word of instruction.words.slice(1).split(' ')) words.push(parseInt(word, 16));
      wordStarts.push(words.length);
      texts.push(instruction.text);
      sourceIndexes.push(sourceIndex);
      continue;
    }
    const source = SOURCE_LINE.exec(line)?.groups;
    if (source)
      sourceIndex = sourceLines.push({ file: source.file, line: Number(source.line) }) - 1;
    else if (SYMBOL.test(line)) sourceIndex = -1;
  }
  return {
    addresses: Uint32Array.from(addresses),
    words: Uint32Array.from(words),
    wordStarts: Uint32Array.from(wordStarts),
    texts,
    sourceIndexes: Int32Array.from(sourceIndexes),
    sourceLines,
    forms: findForms(texts, (index) => words.slice(wordStarts[index], wordStarts[index + 1])),
  };
}

export function wordsAt({ words, wordStarts }: Listing, index: number): number[] {
  const encoding: number[] = [];
  for (let at = wordStarts[index]; at < wordStarts[index + 1]; at++) encoding.push(words[at]);
  return encoding;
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
