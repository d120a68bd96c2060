import { badInput, type SpliceError } from '../support/errors.js';
import { readFatbins, type FatbinContents, type PtxImage } from './fatbin/containers.js';
import { decompress } from './fatbin/decompress.js';
import { hostFormatOf, statedLength } from './fatbin/host-file.js';
import { PTX_LIMITS } from '../ptx/syntax/limits.js';

/** A module that has been found but not yet read. */
export interface StoredModule {
  /** Unique in its corpus: a path inside the folder, or `0012-00.sm_80.ptx` in a library. */
  readonly name: string;
  /** As messages show it and `--corpus` takes it: a file, or `LIBRARY#NAME`. */
  readonly file: string;
  read(): Promise<Uint8Array>;
}

export const LIBRARY_LIMITS = {
  /** All of a library's PTX, decompressed. */
  totalBytes: 16 * 2 ** 30,
  modules: 100_000,
} as const;

/** Undefined if the bytes are no ELF or PE file and hold no fatbin. */
export function modulesOfLibrary(bytes: Buffer, file: string): StoredModule[] | undefined {
  const format = hostFormatOf(bytes);
  const stated = format ? statedLength(bytes, format) : 0;
  if (stated > bytes.length) {
    const detail = `its headers describe ${stated} bytes, and it has ${bytes.length}`;
    throw badInput('library-truncated', `this ${format} file is cut short or corrupt: ${detail}`, {
      location: { file },
      hint: 'Copy or download the file again.',
    });
  }

  const contents = readFatbins(bytes, file);
  if (contents.containers === 0 && !format) return undefined;
  if (contents.images.length === 0) throw noPtx(file, contents);
  checkLimits(contents.images, file);
  return contents.images.map((image) => {
    const name = nameOf(image);
    return { name, file: `${file}#${name}`, read: () => decompress(image, file) };
  });
}

/** The two numbers are those of d4r's `dlss-NNNN-MM.ptx`. */
function nameOf({ container, index, architecture }: PtxImage): string {
  const numbers = `${String(container).padStart(4, '0')}-${String(index).padStart(2, '0')}`;
  return `${numbers}.${architecture}.ptx`;
}

/** From the headers alone, before anything is decompressed. */
function checkLimits(images: readonly PtxImage[], file: string): void {
  const refuseAbove = (limit: number, amount: number, statement: string): void => {
    if (amount <= limit) return;
    const message = `${statement}; the limit is ${limit}`;
    throw badInput('library-too-large', message, { location: { file } });
  };
  refuseAbove(LIBRARY_LIMITS.modules, images.length, `it holds ${images.length} PTX modules`);
  for (const image of images) {
    const statement = `module ${nameOf(image)} would decompress to ${image.size} bytes`;
    refuseAbove(PTX_LIMITS.moduleBytes, image.size, statement);
  }
  const total = images.reduce((sum, { size }) => sum + size, 0);
  refuseAbove(LIBRARY_LIMITS.totalBytes, total, `its PTX would decompress to ${total} bytes`);
}

function noPtx(file: string, { containers, cubinArchitectures }: FatbinContents): SpliceError {
  const location = { file };
  if (containers === 0) {
    return badInput('no-ptx', 'it holds no PTX: no CUDA fatbin was found in it', {
      location,
      hint: 'If the program unpacks its kernels as it runs, pass the folder that zluda_trace writes.',
    });
  }
  const held = cubinArchitectures.size
    ? `only machine code, for ${[...cubinArchitectures].join(', ')}`
    : 'neither PTX nor machine code';
  return badInput('no-ptx', `it holds no PTX: its fatbins have ${held}`, {
    location,
    hint: 'ZLUDA needs PTX too. Look for a build that embeds it (code=compute_XX).',
  });
}
