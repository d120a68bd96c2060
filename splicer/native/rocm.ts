/** Compiling against ROCm's own headers and device libraries, for sources that were written so. */
import fs from 'node:fs';
import path from 'node:path';
import { cacheFolder } from '../../support/cache.js';
import { cannotRun, type SpliceError } from '../../support/errors.js';
import { readInput } from '../../support/files.js';
import { isWindows } from '../../support/find-programs.js';
import { packagePath } from '../../support/package-root.js';

const HEADER = path.join('include', 'hip', 'hip_runtime.h');
const OLDER_HIP = packagePath('native-kernels', 'include', 'splice', 'older-hip.h');
const SET_UP = 'Run `splice setup --rocm`';

export interface RocmOptions {
  readonly headers: readonly string[];
  readonly libraries: readonly string[];
}

export const NO_ROCM: RocmOptions = { headers: ['-nogpuinc'], libraries: ['-nogpulib'] };

/** Where `splice setup --rocm` installs. */
export function managedRocmPrefix(): string {
  return path.join(cacheFolder(), 'rocm');
}

/** A Debian package has its files under `usr`. A set without AMD's part of them is no use. */
export function managedHipHeaders(): string | undefined {
  return [managedRocmPrefix(), path.join(managedRocmPrefix(), 'usr')].find((folder) =>
    fs.existsSync(path.join(folder, 'include', 'hip', 'amd_detail')),
  );
}

export function deviceLibrariesIn(folder: string): string | undefined {
  return [folder, path.join(folder, 'lib')]
    .map((parent) => path.join(parent, 'amdgcn', 'bitcode'))
    .find((each) => fs.existsSync(path.join(each, 'ocml.bc')));
}

/** HIP's headers need those of C++, and conda's clang comes without any. Empty if none were set up. */
export function managedCppHeaders(): string[] {
  const subfolders = (folder: string): string[] =>
    fs.existsSync(folder) ? fs.readdirSync(folder).map((name) => path.join(folder, name)) : [];
  // They lie in lib/gcc/TRIPLE/VERSION/include/c++, and those for one triple in a folder below.
  const [triple] = subfolders(path.join(managedRocmPrefix(), 'lib', 'gcc'));
  const [version] = triple ? subfolders(triple) : [];
  if (!version) return [];
  const headers = path.join(version, 'include', 'c++');
  return [headers, path.join(headers, path.basename(triple))];
}

/** @param setting A folder, or `true` to look in the usual places. */
export function rocmOptions(setting: string | true, waveSize: number, file: string): RocmOptions {
  const installed = process.env.ROCM_PATH ?? (isWindows() ? process.env.HIP_PATH : undefined);
  const given = setting === true ? installed : setting;
  // A distribution's libraries in /usr may be too old to know gfx12.
  const usual = ['/opt/rocm', managedHipHeaders() ?? [], '/usr'].flat();
  const candidates = given ? [path.resolve(given)] : usual;
  const folder = candidates.find((each) => fs.existsSync(path.join(each, HEADER)));
  if (folder === undefined) {
    throw cannotRun('rocm-missing', `there is no ${HEADER} in ${candidates.join(' or ')}`, {
      location: { file },
      hint: `${SET_UP}, or name ROCm's folder in ROCM_PATH or in native.rocm.`,
    });
  }
  const bitcode = deviceLibrariesIn(folder) ?? deviceLibrariesIn(managedRocmPrefix());
  return {
    headers: [
      // HIP before 7 needs a macro that clang no longer defines.
      `-D__AMDGCN_WAVEFRONT_SIZE=${waveSize}`,
      ...managedCppHeaders().flatMap((each) => ['-stdlib++-isystem', each]),
      ...['-include', OLDER_HIP],
    ],
    libraries: [
      `--rocm-path=${folder}`,
      ...(bitcode ? [`--rocm-device-lib-path=${bitcode}`] : []),
      // The libraries must read the hidden arguments where ZLUDA's code objects have them.
      '-mcode-object-version=5',
    ],
  };
}

/** For a compile that failed for want of what set-up installs, and not because of the source. */
export function missingRocmPart(stderr: string, file: string): SpliceError | undefined {
  const lacks = (what: string): SpliceError =>
    cannotRun('rocm-missing', `clang finds no ${what}`, { location: { file }, hint: `${SET_UP}.` });
  if (stderr.includes('Could not find standard C++ header'))
    return lacks("C++ headers, which HIP's need");
  if (stderr.includes('cannot find ROCm device library'))
    return lacks('device libraries for this target');
  return undefined;
}

/** The content of the libraries that clang would link, from what its `-###` printed. */
export function readLibraries(commandLines: string): Buffer[] {
  const quoted = commandLines.matchAll(/"-mlink-builtin-bitcode" "((?:[^"\\]|\\.)*)"/g);
  const files = [...quoted].map(([, file]) => file.replace(/\\(.)/g, '$1'));
  return files.map((file) => readInput(file));
}
