/** How each side of a check gets into ZLUDA. */
import path from 'node:path';
import { fnv1a64 } from '../../corpus/hashes.js';
import { compileNative } from '../../splicer/native/build.js';
import { hookBitcode } from '../../splicer/native/prepare-ir.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { kernelAlone } from '../../splicer/zluda/kernel-text.js';
import {
  EXTRA_BITCODE_VARIABLE,
  OVERRIDE_FOLDER_VARIABLE,
  type Environment,
} from '../../splicer/zluda/settings.js';
import { cacheFolder, sha256 } from '../../support/cache.js';
import { writeOutput } from '../../support/files.js';
import type { Target } from '../../support/target.js';
import { KERNEL_LIST, kernelList } from '../package/override-folder.js';
import type { Side } from '../run/request.js';

export interface RadeonSide {
  readonly file: string;
  readonly text: string;
  readonly variables: Environment;
  /** See `RadeonTask`. */
  readonly marker?: string;
  /** The code object that must take the place of the kernel. */
  readonly override?: string;
}

const HASH_DIGITS = 16;

export async function radeonSide(
  plan: SplicePlan,
  target: Target,
  { name, program }: Side,
  codeObject: Uint8Array | undefined,
): Promise<RadeonSide> {
  if (program.kind === 'gfx') return overrideSide(plan, codeObject ?? new Uint8Array());
  const source = {
    file: program.file,
    text: kernelAlone(program.text, program.file, program.entry),
  };
  if (name === 'reference') return { ...source, variables: {} };

  const native = await compileNative(plan, target, name === 'tapped' ? 'tapped' : 'release');
  const ir = native.ir();
  const marker = `splice_bitcode_${sha256(ir).slice(0, HASH_DIGITS)}`;
  const bitcode = await hookBitcode(ir + markerDefinition(marker));
  // ZLUDA's cache knows the file by its path alone, so the path names the content.
  const file = path.resolve(cacheFolder(), 'zluda', `native-${sha256(bitcode)}.bc`);
  writeOutput(file, bitcode);
  return { ...source, variables: { [EXTRA_BITCODE_VARIABLE]: file }, marker };
}

/** As in a game: the original is loaded, and ZLUDA swaps the kernel. */
function overrideSide({ source }: SplicePlan, bytes: Uint8Array): RadeonSide {
  const { file, entryName } = source;
  const text = kernelAlone(source.text, file, entryName);
  const original = fnv1a64(Buffer.from(text));
  const folder = path.resolve(cacheFolder(), 'zluda', `${sha256(bytes)}-${original}`);
  const override = path.join(folder, `${entryName}.hsaco`);
  writeOutput(override, bytes);
  // Later patches load an override only for a module that this list names.
  writeOutput(
    path.join(folder, KERNEL_LIST),
    kernelList([{ entry: entryName, originals: [original] }]),
  );
  return { file, text, variables: { [OVERRIDE_FOLDER_VARIABLE]: folder }, override };
}

function markerDefinition(marker: string): string {
  const reference = `ptr addrspacecast (ptr addrspace(1) @${marker} to ptr)`;
  return [
    `@${marker} = protected addrspace(1) externally_initialized global i32 0`,
    `@llvm.used = appending addrspace(1) global [1 x ptr] [${reference}], section "llvm.metadata"`,
  ].join('\n');
}
