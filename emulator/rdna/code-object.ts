import { badInput, cannotRun, messageOf, SpliceError } from '../../support/errors.js';
import { parseTarget, type GfxFamily } from '../../support/target.js';
import { ElfFile, type ElfSymbol, type Relocation, type Segment } from './object/elf.js';
import { readKernels, type GfxKernel } from './object/kernels.js';
import { disassemble, type Listing, type WaveSize } from './object/listing.js';

/** A linked AMD code object. It is plain data, so it can be posted to a worker thread. */
export interface CodeObject {
  readonly file: string;
  readonly processor: string;
  readonly family: GfxFamily;
  readonly segments: readonly Segment[];
  readonly symbols: readonly ElfSymbol[];
  readonly relocations: readonly Relocation[];
  readonly kernels: readonly GfxKernel[];
  /** The same bytes read differently by wave size. Without kernels, the code counts as wave32. */
  readonly listings: Readonly<Partial<Record<WaveSize, Listing>>>;
}

/** By the low byte of the ELF flags. */
const PROCESSORS: Readonly<Record<number, readonly [name: string, standsFor?: string]>> = {
  0x41: ['gfx1100'],
  0x46: ['gfx1101'],
  0x47: ['gfx1102'],
  0x44: ['gfx1103'],
  0x43: ['gfx1150'],
  0x4a: ['gfx1151'],
  0x55: ['gfx1152'],
  0x58: ['gfx1153'],
  0x48: ['gfx1200'],
  0x4e: ['gfx1201'],
  0x54: ['gfx11-generic', 'gfx1100'],
  0x59: ['gfx12-generic', 'gfx1200'],
};

export async function readCodeObject(bytes: Uint8Array, file: string): Promise<CodeObject> {
  const parts = readObjectParts(bytes, file);
  const waveSizes = new Set(parts.kernels.map(({ waveSize }) => waveSize));
  if (waveSizes.size === 0) waveSizes.add(32);
  const listings: Partial<Record<WaveSize, Listing>> = {};
  for (const waveSize of waveSizes) listings[waveSize] = await disassemble(bytes, file, waveSize);
  return { ...parts, listings };
}

/** All but the code, which takes a run of LLVM to decode. */
export function readObjectParts(bytes: Uint8Array, file: string): Omit<CodeObject, 'listings'> {
  const location = { file };
  const elf = new ElfFile(bytes);
  if (!elf.isAmdGpu) {
    throw badInput('bad-code-object', 'not an AMD code object', {
      location,
      hint: 'If it is an offload bundle, compile with --no-gpu-bundle-output.',
    });
  }
  if (!elf.isLinked) {
    const hint = 'Link it with `ld.lld -shared`.';
    throw badInput('bad-code-object', 'the code object is not linked', { location, hint });
  }
  const machine = elf.flags & 0xff;
  if (!(machine in PROCESSORS)) {
    const message = `the code is not for a gfx11 or gfx12 Radeon (ELF machine 0x${machine.toString(16)})`;
    throw cannotRun('unsupported-processor', message, { location });
  }
  const [processor, standsFor = processor] = PROCESSORS[machine];
  const { family } = parseTarget(standsFor);

  try {
    const segments = elf.segments();
    const symbols = elf.symbols();
    const kernels = readKernels(elf, segments, symbols);
    return { file, processor, family, segments, symbols, kernels, relocations: elf.relocations() };
  } catch (error) {
    if (error instanceof SpliceError) throw error;
    const message = `the code object is cut short or damaged: ${messageOf(error)}`;
    throw badInput('bad-code-object', message, { location });
  }
}
