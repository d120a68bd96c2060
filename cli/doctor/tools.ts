/** Looks for every tool that splice can use. Nothing here starts a card. */
import { execa } from 'execa';
import { buildHostRoutines, hasWideVectors } from '../../emulator/simd/host/load.js';
import { DriverLibrary, NVIDIA_DRIVER_LIBRARY } from '../../oracle/backends/cuda-driver-library.js';
import { LIBRARY_VARIABLE } from '../../oracle/backends/zluda-library.js';
import { findZludaCompiler, HOW_TO_GET_ZLUDA } from '../../splicer/zluda/find-compiler.js';
import { messageOf } from '../../support/errors.js';
import { executable, foldersOnPath } from '../../support/find-programs.js';
import { findLlvm, LLVM_MAJOR, TOO_NEW_FOR_HOOK } from '../../support/llvm.js';

interface Installation {
  readonly path: string;
  readonly version: string | undefined;
  /** Why a tool cannot be used, or not for everything. */
  readonly problem?: string;
}

interface Tool {
  readonly name: string;
  readonly required: boolean;
  readonly enables: string;
  readonly howToGet: string;
}

export interface ToolReport extends Tool, Partial<Installation> {
  readonly found: boolean;
}

type Search = () => Promise<Installation | undefined>;

const VERSION_TIME_LIMIT_MS = 20_000;

export function surveyTools(zluda: string | undefined): Promise<ToolReport[]> {
  const node = { path: process.execPath, version: process.versions.node };
  return Promise.all([
    survey(() => Promise.resolve(node), {
      name: 'Node.js',
      required: true,
      enables: 'cut, inspect, corpus, compare, package, and running PTX',
      howToGet: 'install version 20.20 or later',
    }),
    survey(llvm, {
      name: `LLVM ${LLVM_MAJOR}`,
      required: true,
      enables: 'build and check, and running AMD code objects',
      howToGet: 'run `splice setup`, or set SPLICE_LLVM to an installation',
    }),
    survey(() => zludaCompiler(zluda), {
      name: 'ZLUDA compiler',
      required: false,
      enables: "ZLUDA's own code around the cuts in module.hsaco, in place of splice's translation",
      howToGet: HOW_TO_GET_ZLUDA,
    }),
    survey(zludaLibrary, {
      name: 'ZLUDA library',
      required: false,
      enables: '--backend zluda, on a Radeon',
      howToGet: `build ZLUDA with d4r's patches, and set ${LIBRARY_VARIABLE} to its library`,
    }),
    survey(() => driverLibrary(NVIDIA_DRIVER_LIBRARY).catch(() => undefined), {
      name: 'NVIDIA driver',
      required: false,
      enables: '--backend cuda, on an NVIDIA card',
      howToGet: "install NVIDIA's driver",
    }),
    survey(nvcc, {
      name: 'nvcc',
      required: false,
      enables: 'making PTX from CUDA source; no command of splice needs it',
      howToGet: "install the CUDA toolkit, or conda-forge's cuda-nvcc-impl, and put it on PATH",
    }),
    survey(hostRoutines, {
      name: 'Host routines',
      required: false,
      enables: 'quicker checks with the same results; splice compiles them for this CPU',
      howToGet: 'use x86-64 Linux on a CPU with AVX2, with LLVM and a writable home folder',
    }),
  ]);
}

async function survey(search: Search, tool: Tool): Promise<ToolReport> {
  try {
    const installation = await search();
    return { ...tool, found: installation !== undefined, ...installation };
  } catch (error) {
    return { ...tool, found: false, problem: messageOf(error) };
  }
}

async function llvm(): Promise<Installation | undefined> {
  const found = await findLlvm();
  if (!found) return undefined;
  const problem = found.major > LLVM_MAJOR ? TOO_NEW_FOR_HOOK : undefined;
  return { path: found.folder, version: found.version, problem };
}

async function zludaCompiler(flag: string | undefined): Promise<Installation | undefined> {
  const compiler = findZludaCompiler(flag);
  if (!compiler) return undefined;
  const { route, program } = compiler;
  if (route === 'hook') return { path: program, version: "d4r's emitter, which states no version" };
  const version = /\d\S*/.exec(await versionText(program))?.[0] ?? 'of no stated version';
  return { path: program, version: `stock zoc ${version}` };
}

async function zludaLibrary(): Promise<Installation | undefined> {
  const library = process.env[LIBRARY_VARIABLE];
  return library ? driverLibrary(library) : undefined;
}

async function driverLibrary(library: string): Promise<Installation> {
  const driver = await DriverLibrary.load(library);
  return { path: library, version: `CUDA ${driver.cudaVersion()}` };
}

async function nvcc(): Promise<Installation | undefined> {
  const folder = foldersOnPath('nvcc').at(0);
  if (folder === undefined) return undefined;
  const program = executable(folder, 'nvcc');
  return { path: program, version: /\bV(\d\S*)/.exec(await versionText(program))?.[1] };
}

async function hostRoutines(): Promise<Installation | undefined> {
  return hasWideVectors() ? { path: await buildHostRoutines(), version: undefined } : undefined;
}

async function versionText(program: string): Promise<string> {
  const options = { stdin: 'ignore', timeout: VERSION_TIME_LIMIT_MS } as const;
  return (await execa(program, ['--version'], options)).stdout;
}
