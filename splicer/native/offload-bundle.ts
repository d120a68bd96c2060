/**
 * hipcc wraps its output in a bundle, with one entry for each processor.
 * https://clang.llvm.org/docs/ClangOffloadBundler.html
 */
import zlib from 'node:zlib';
import { badInput, messageOf } from '../../support/errors.js';
import { readInput } from '../../support/files.js';
import type { Target } from '../../support/target.js';

export const MAX_PREBUILT_BYTES = 2 ** 28;

const MAGIC = '__CLANG_OFFLOAD_BUNDLE__';
const COMPRESSED_MAGIC = 'CCOB';
const ZLIB = 0;

interface Entry {
  /** Empty for the host's entry. */
  readonly processor: string;
  readonly bytes: Buffer;
}

function startsWith(bytes: Buffer, magic: string): boolean {
  return bytes.toString('latin1', 0, magic.length) === magic;
}

function numberAt(bytes: Buffer, offset: number): number {
  return Number(bytes.readBigUInt64LE(offset));
}

/** Version 2 added the size of the whole, and version 3 widened both sizes. A hash ends the header. */
function compressedLayout(bytes: Buffer): { size: number; start: number; end: number } {
  const version = bytes.readUInt16LE(4);
  if (version === 1) return { size: bytes.readUInt32LE(8), start: 20, end: bytes.length };
  if (version === 2) return { size: bytes.readUInt32LE(12), start: 24, end: bytes.readUInt32LE(8) };
  if (version === 3) return { size: numberAt(bytes, 16), start: 32, end: numberAt(bytes, 8) };
  throw new Error(`its compression has the unknown version ${version}`);
}

async function decompress(bytes: Buffer): Promise<Buffer> {
  const { size, start, end } = compressedLayout(bytes);
  if (size === 0 || size > MAX_PREBUILT_BYTES) throw new Error(`it states a size of ${size} bytes`);
  const payload = bytes.subarray(start, end);
  if (bytes.readUInt16LE(6) === ZLIB) return zlib.inflateSync(payload, { maxOutputLength: size });
  const { ZSTDDecoder } = await import('zstddec');
  const decoder = new ZSTDDecoder();
  await decoder.init();
  return Buffer.from(decoder.decode(payload, size));
}

function entriesOf(bundle: Buffer): Entry[] {
  if (!startsWith(bundle, MAGIC)) throw new Error('it does not decompress to a bundle');
  const entries: Entry[] = [];
  let at = MAGIC.length + 8;
  while (entries.length < numberAt(bundle, MAGIC.length)) {
    const [offset, size, nameLength] = [0, 8, 16].map((field) => numberAt(bundle, at + field));
    const name = bundle.toString('latin1', at + 24, at + 24 + nameLength);
    if (offset + size > bundle.length) throw new Error('an entry runs past its end');
    // Such as hipv4-amdgcn-amd-amdhsa--gfx1100, perhaps with `:feature+` after it.
    const processor = /-(gfx[\w-]+)/.exec(name)?.[1] ?? '';
    entries.push({ processor, bytes: bundle.subarray(offset, offset + size) });
    at += 24 + nameLength;
  }
  return entries;
}

/** A code object or bitcode: the file itself, or the target's entry if it is a bundle. */
export async function readPrebuilt(file: string, target: Target): Promise<Buffer> {
  const bytes = readInput(file, MAX_PREBUILT_BYTES);
  const isCompressed = startsWith(bytes, COMPRESSED_MAGIC);
  if (!isCompressed && !startsWith(bytes, MAGIC)) return bytes;

  const location = { file };
  let entries: Entry[];
  try {
    entries = entriesOf(isCompressed ? await decompress(bytes) : bytes);
  } catch (error) {
    throw badInput('bad-bundle', `this offload bundle is damaged: ${messageOf(error)}`, {
      location,
    });
  }
  const [entry] = [target.processor, `${target.family}-generic`].flatMap((wanted) =>
    entries.filter(({ processor }) => processor === wanted),
  );
  if (entry) return entry.bytes;
  const held = entries.map(({ processor }) => processor).filter((name) => name !== '');
  const message = `this bundle has code for ${held.join(', ') || 'no Radeon'}, not ${target.processor}`;
  throw badInput('wrong-processor', message, {
    location,
    hint: `Build it with --offload-arch=${target.processor} too, or name its targets in \`targets\`.`,
  });
}
