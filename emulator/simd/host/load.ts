/**
 * WebAssembly's vectors have 128 bits, and most CPUs' are two or four times as wide. So the busiest
 * routines have versions in C++, which are compiled for this CPU when a check first needs them.
 */
import fs from 'node:fs';
import path from 'node:path';
import envPaths from 'env-paths';
import { markUsed, prune } from '../../../support/cache-folder.js';
import { digestOf } from '../../../support/cache.js';
import { compileForHost } from '../../../support/compile-for-host.js';
import { writeOutput } from '../../../support/files.js';
import { lazy } from '../../../support/lazy.js';
import { runLlvm } from '../../../support/llvm.js';
import { packagePath } from '../../../support/package-root.js';
import { withTemporaryFolder } from '../../../support/temporary-folder.js';
import { hostRequest, setHostWorker } from '../routines.js';
import { layoutsHeader } from './layouts.js';

const SOURCES = packagePath('emulator', 'simd', 'host');

const COMPILER_FLAGS = [
  ...[
    '-O2',
    '-mtune=generic',
    '-fno-unroll-loops',
    '-mprefer-vector-width=512',
    '-mno-vzeroupper',
    '-mno-gather',
  ],
  // A vector that is passed to a function goes through memory.
  ...['-mllvm', '-inline-threshold=5000'],
  ...['-ffp-contract=off', '-fno-strict-aliasing', '-fwrapv', '-fvisibility=hidden', '-I.'],
];

/** Each version of splice leaves a library for each CPU. This keeps the last few dozen. */
const MAX_FOLDER_BYTES = 2 ** 23;

const NEEDED_FEATURES = ['avx2', 'fma', 'f16c'];

/** Part of the library's name, since machines with different CPUs may share a home folder. */
const cpuFeatures = lazy((): string[] => {
  if (process.platform !== 'linux' || process.arch !== 'x64') return [];
  return /^flags.*/m.exec(fs.readFileSync('/proc/cpuinfo', 'utf8'))?.[0].split(' ') ?? [];
});

export function hasWideVectors(): boolean {
  return NEEDED_FEATURES.every((feature) => cpuFeatures().includes(feature));
}

/** The path of their library. */
export type HostRoutines = string;

let building: Promise<HostRoutines | undefined> | undefined;
let inUse: HostRoutines | undefined;

/**
 * From then on, this thread uses them. Undefined where this CPU, system or LLVM cannot have them.
 * WebAssembly gives the same results.
 */
export function startHostRoutines(): Promise<HostRoutines | undefined> {
  const start = async (): Promise<HostRoutines | undefined> => {
    const library = hasWideVectors() ? await buildHostRoutines() : undefined;
    useHostRoutines(library);
    return library;
  };
  return (building ??= start().catch(() => undefined));
}

/** With nothing, this thread goes back to WebAssembly alone. */
export function useHostRoutines(library: HostRoutines | undefined): void {
  if (library !== inUse) setHostWorker(library === undefined ? undefined : workerIn(library));
  inUse = library;
}

/**
 * The library is code that will run here, so it is kept among the user's own data and not in the
 * cache, which may be shared with other people.
 *
 * @param cpu As clang's `-march` names it.
 */
export async function buildHostRoutines(cpu = 'native'): Promise<HostRoutines> {
  const header = layoutsHeader();
  const flags = [...COMPILER_FLAGS, `-march=${cpu}`];
  const folder = envPaths('ptx-splice', { suffix: '' }).data;
  const library = path.join(folder, digestOf([header, flags, sources(), cpuFeatures()]));
  if (fs.existsSync(library)) {
    markUsed(library);
    return library;
  }

  // Without a place to keep it, compiling would cost each check more than it saves.
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  fs.accessSync(folder, fs.constants.W_OK);
  await withTemporaryFolder(async (cwd) => {
    fs.writeFileSync(path.join(cwd, 'layouts.h'), header);
    const object = await compileForHost(path.join(SOURCES, 'addon.cpp'), flags, cwd);
    await runLlvm('ld.lld', ['-shared', object, '-o', 'addon.node'], { cwd });
    writeOutput(library, fs.readFileSync(path.join(cwd, 'addon.node')));
  });
  prune(folder, MAX_FOLDER_BYTES);
  return library;
}

function sources(): string[] {
  const names = fs.readdirSync(SOURCES).filter((name) => /\.(cpp|h)$/.test(name));
  return names.sort().map((name) => fs.readFileSync(path.join(SOURCES, name), 'utf8'));
}

function workerIn(library: HostRoutines): () => void {
  const addon = { exports: {} as unknown };
  process.dlopen(addon, library);
  return (addon.exports as (request: Int32Array) => () => void)(hostRequest);
}
