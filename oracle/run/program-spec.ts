import type { PtxModule } from '../../ptx/syntax/ast.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import type { Program } from '../../emulator/machine/kernel.js';
import type { Profile } from '../../emulator/numerics/profile.js';
import { ptxProgram } from '../../emulator/ptx/program.js';
import type { CodeObject } from '../../emulator/rdna/code-object.js';
import {
  inlinedFunction,
  type InlinedFunctionOptions,
} from '../../emulator/rdna/costs/inlined-function.js';
import { gfxFunction, type GfxFunctionOptions } from '../../emulator/rdna/function.js';
import { gfxProgram } from '../../emulator/rdna/program.js';
import { sha256 } from '../../support/cache.js';
import type { SourceLocation } from '../../support/errors.js';
import { Recent } from './recent.js';

/** A program as plain data, which a worker thread turns back into code. */
export type ProgramSpec = PtxSpec | GfxSpec;

export interface PtxSpec {
  readonly kind: 'ptx';
  /** Equal for equal specs, so that a thread decodes each only once. */
  readonly key: string;
  readonly file: string;
  readonly text: string;
  readonly entry: string;
  readonly profile: Profile;
  readonly callees?: {
    readonly object: CodeObject;
    readonly functions: Readonly<Record<string, GfxFunctionOptions | InlinedFunctionOptions>>;
  };
  /** Ends a warp at an image without texels, instead of stopping the run. */
  readonly skipsImageTail: boolean;
}

export function ptxSpec(source: Pick<PtxSpec, 'file' | 'text' | 'entry' | 'profile'>): PtxSpec {
  const { file, text, entry, profile } = source;
  const key = sha256(JSON.stringify([file, entry, profile]) + text);
  return { kind: 'ptx', key, ...source, skipsImageTail: true };
}

export interface GfxSpec {
  readonly kind: 'gfx';
  readonly key: string;
  readonly object: CodeObject;
  readonly entry: string;
}

/** @param hash Tells the code object from all others. */
export function gfxSpec(object: CodeObject, hash: string, entry: string): GfxSpec {
  return { kind: 'gfx', key: `${hash} ${entry}`, object, entry };
}

export function machineCodeOf(spec: ProgramSpec): CodeObject | undefined {
  return spec.kind === 'gfx' ? spec.object : spec.callees?.object;
}

export interface OpenProgram {
  readonly program: Program;
  /** Where a warp last ended for want of texels. Whoever starts a run clears it. */
  tailSkippedAt: SourceLocation | undefined;
}

/** In characters of code: the four sides of a large kernel, or those of many small ones. */
const KEPT_SIZE = 6 * 2 ** 20;
const CHARACTERS_PER_INSTRUCTION = 64;

const programs = new Recent<OpenProgram>(KEPT_SIZE);
const modules = new Recent<PtxModule>(KEPT_SIZE);

export function openProgram(spec: ProgramSpec): OpenProgram {
  if (spec.kind === 'ptx') {
    const size = spec.text.length + sizeOf(spec.callees?.object);
    return programs.get(spec.key, size, () => openPtx(spec));
  }
  return programs.get(spec.key, sizeOf(spec.object), () => ({
    program: gfxProgram(spec.object, spec.entry),
    tailSkippedAt: undefined,
  }));
}

function sizeOf(object: CodeObject | undefined): number {
  const counts = Object.values(object?.listings ?? {}).map(({ addresses }) => addresses.length);
  return CHARACTERS_PER_INSTRUCTION * Math.max(0, ...counts);
}

function openPtx({ file, text, entry, profile, callees, skipsImageTail }: PtxSpec): OpenProgram {
  const module = modules.get(`${file}\n${text}`, text.length, () => parsePtx(text, file));
  const externals = new Map(
    callees &&
      Object.entries(callees.functions).map(([name, options]) => [
        name,
        'kernel' in options
          ? inlinedFunction(callees.object, options)
          : gfxFunction(callees.object, name, options),
      ]),
  );
  const noteTail = (location: SourceLocation): void => {
    opened.tailSkippedAt = location;
  };
  const onImageWithoutTexels = skipsImageTail ? noteTail : undefined;
  const opened: OpenProgram = {
    program: ptxProgram(module, entry, { profile, externals, onImageWithoutTexels }),
    tailSkippedAt: undefined,
  };
  return opened;
}
