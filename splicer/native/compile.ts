import fs from 'node:fs';
import path from 'node:path';
import type { Diagnostic } from '../../support/errors.js';
import { readInput } from '../../support/files.js';
import { isWindows } from '../../support/find-programs.js';
import { cachedRunEnvironment, runCached } from '../../support/llvm-cache.js';
import { tryLlvm } from '../../support/llvm.js';
import { packagePath } from '../../support/package-root.js';
import type { Target } from '../../support/target.js';
import { withTemporaryFolder } from '../../support/temporary-folder.js';
import { isMacroFlag } from '../recipe/compiler-flags.js';
import { TRANSLATED_FILE } from '../recipe/native.js';
import type { Recipe } from '../recipe/recipe.js';
import { compileError, compileWarnings, WARNING_OPTIONS } from './clang-messages.js';
import { CUT_HEADER_NAME } from './cut-header.js';
import { filesInMarkers, withPlainMarkers } from './line-markers.js';
import { missingRocmPart, NO_ROCM, readLibraries, rocmOptions } from './rocm.js';

export const MAX_SOURCE_BYTES = 2 ** 24;

const LIBRARY_FOLDER = packagePath('native-kernels', 'include');

/** The tapped build reports stages. The release build is the one that ships. */
export type Build = 'tapped' | 'release';

export interface NativeRequest {
  readonly recipe: Pick<Recipe, 'native' | 'variant' | 'override'>;
  /** The text of `splice_cut.h`. */
  readonly header: string;
  /** Of the stages whose taps keep a running count of visits. */
  readonly countedSlots?: readonly number[];
  /** The source's text, if it is in no file. */
  readonly translation?: () => Promise<string>;
}

export interface Preprocessed {
  readonly source: string;
  readonly options: readonly string[];
  readonly text: Buffer;
  readonly linksRocm: boolean;
  readonly warnings: readonly Diagnostic[];
  /** The source and the headers that it includes, without splice's own and the system's. */
  readonly files: readonly string[];
}

export interface Compiled {
  /** Optimised, as text, with line tables. */
  readonly ir: string;
  readonly warnings: readonly Diagnostic[];
}

/** Code that names its own file, as `assert` does, must not ship the user's folders. */
const FILE_NAMES_ONLY = [
  '-Wno-builtin-macro-redefined',
  '-D__FILE__=__FILE_NAME__',
  '-D__BASE_FILE__=__FILE_NAME__',
  '-D__builtin_FILE=__builtin_FILE_NAME',
];

/** A callee takes ZLUDA's CU mode, and must fit any kernel's denormal mode. */
const CALLEE_OPTIONS = ['-mcumode', '-Xclang', '-fdenormal-fp-math=dynamic'];

/**
 * Device code takes its types from the host, and Windows' `long` has 32 bits. A source must mean the
 * same everywhere, except one on the HIP SDK's headers, which need Microsoft's.
 */
function hostOptions(usesRocm: boolean): string[] {
  return isWindows() && !usesRocm ? ['--target=x86_64-unknown-linux-gnu'] : [];
}

function languageOptions(target: Target, contract: boolean): string[] {
  return [
    ...['--cuda-device-only', '--no-gpu-bundle-output'],
    `--offload-arch=${target.processor}`,
    ...['-fgpu-rdc', '-std=c++20', '-O3'],
    // ZLUDA never fuses a multiply with an add.
    `-ffp-contract=${contract ? 'fast' : 'off'}`,
    '-fno-color-diagnostics',
  ];
}

export async function preprocess(
  { recipe, header, countedSlots = [], translation }: NativeRequest,
  target: Target,
  build: Build,
  codeOptions: readonly string[] = CALLEE_OPTIONS,
): Promise<Preprocessed> {
  const { native, variant, override } = recipe;
  const { source, flags = [] } = native;
  const translated = await translation?.();
  if (translated === undefined) readInput(source, MAX_SOURCE_BYTES);
  const waveSize = override?.waveSize ?? 32;
  const rocm = native.rocm ? rocmOptions(native.rocm, waveSize, source) : NO_ROCM;
  const options = [
    ...hostOptions(rocm !== NO_ROCM),
    ...languageOptions(target, variant?.contract ?? false),
    ...rocm.libraries,
    ...codeOptions,
    ...flags.filter((flag) => !isMacroFlag(flag)),
  ];
  const defines = {
    ...native.defines,
    SPLICE_TAPS: Number(build === 'tapped'),
    SPLICE_NATIVE_FP8: Number(target.nativeFp8),
    SPLICE_WAVE_SIZE: waveSize,
    ...(build === 'tapped' &&
      countedSlots.length > 0 && { SPLICE_COUNTED_SLOTS: countedSlots.join() }),
  };
  const args = [
    ...['-x', 'hip', '-E', ...options, ...rocm.headers, ...FILE_NAMES_ONLY],
    ...['.', ...native.includes, LIBRARY_FOLDER].flatMap((folder) => ['-I', folder]),
    ...flags.filter(isMacroFlag),
    ...Object.entries(defines).map(([name, value]) => `-D${name}=${value}`),
    ...[translated === undefined ? source : TRANSLATED_FILE, '-o', '-'],
  ];
  const result = await withTemporaryFolder((cwd) => {
    fs.writeFileSync(path.join(cwd, CUT_HEADER_NAME), header);
    if (translated !== undefined) fs.writeFileSync(path.join(cwd, TRANSLATED_FILE), translated);
    return tryLlvm('clang', args, { cwd });
  });
  if (result.failed)
    throw missingRocmPart(result.stderr, source) ?? compileError(result.stderr, source);
  const text = withPlainMarkers(result.stdout);
  const files = includedFiles(text);
  const warnings = compileWarnings(result.stderr, source);
  return { source, options, text, files, warnings, linksRocm: rocm !== NO_ROCM };
}

/**
 * Compiling the very text that keys the cache means that an edit in the middle of a run cannot
 * file one source's code under another's key.
 */
export async function compileToIr(preprocessed: Preprocessed): Promise<Compiled> {
  const { source, options, text, linksRocm } = preprocessed;
  const args = [
    ...['--no-default-config', '-x', 'hip', '-nogpuinc', ...options, ...WARNING_OPTIONS],
    ...['-gline-tables-only', '-fdebug-compilation-dir=.', '-emit-llvm', '-S', '-', '-o', '-'],
  ];
  const { stdout, stderr } = await runCached('clang', args, {
    input: text,
    alsoReads: linksRocm ? await librariesOf(args) : [],
    explain: (stderr) => missingRocmPart(stderr, source) ?? compileError(stderr, source),
  });
  const warnings = [...preprocessed.warnings, ...compileWarnings(stderr, source)];
  return { ir: stdout.toString(), warnings };
}

async function librariesOf(args: readonly string[]): Promise<Buffer[]> {
  const { stderr } = await tryLlvm('clang', ['-###', ...args], { env: cachedRunEnvironment() });
  return readLibraries(stderr);
}

function includedFiles(preprocessed: Buffer): string[] {
  return filesInMarkers(preprocessed).filter(
    (file) => path.isAbsolute(file) && !file.startsWith(LIBRARY_FOLDER),
  );
}
