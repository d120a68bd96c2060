import type { PtxModule } from '../../corpus/syntax/ast.js';
import { parsePtx } from '../../corpus/syntax/parse.js';
import type { Program } from '../../emulator/machine/kernel.js';
import type { Profile } from '../../emulator/numerics/profile.js';
import { ptxProgram } from '../../emulator/ptx/program.js';
import type { CodeObject } from '../../emulator/rdna/code-object.js';
import { gfxFunction, gfxProgram, type GfxFunctionOptions } from '../../emulator/rdna/program.js';
import type { SourceLocation } from '../../support/errors.js';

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
    readonly functions: Readonly<Record<string, GfxFunctionOptions>>;
  };
  /** Ends a warp at an image without texels, instead of stopping the run. */
  readonly skipsImageTail: boolean;
}

export interface GfxSpec {
  readonly kind: 'gfx';
  readonly key: string;
  readonly object: CodeObject;
  readonly entry: string;
}

export interface OpenProgram {
  readonly program: Program;
  /** Where a warp last ended for want of texels. Whoever starts a run clears it. */
  tailSkippedAt: SourceLocation | undefined;
}

/** One check needs four programs at a time: the reference and three native builds. */
const KEPT = 4;
const programs = new Map<string, OpenProgram>();
const modules = new Map<string, PtxModule>();

function remembered<T>(cache: Map<string, T>, key: string, make: () => T): T {
  const value = cache.get(key) ?? make();
  cache.delete(key);
  cache.set(key, value);
  const [oldest] = cache.keys();
  if (cache.size > KEPT) cache.delete(oldest);
  return value;
}

export function openProgram(spec: ProgramSpec): OpenProgram {
  return remembered(programs, spec.key, () =>
    spec.kind === 'ptx'
      ? openPtx(spec)
      : { program: gfxProgram(spec.object, spec.entry), tailSkippedAt: undefined },
  );
}

function openPtx({ file, text, entry, profile, callees, skipsImageTail }: PtxSpec): OpenProgram {
  const module = remembered(modules, `${file}\n${text}`, () => parsePtx(text, file));
  const externals = new Map(
    callees &&
      Object.entries(callees.functions).map(([name, options]) => [
        name,
        gfxFunction(callees.object, name, options),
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
