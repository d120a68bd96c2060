/** Compiling against ROCm's own headers and device libraries, for sources that were written so. */
import fs from 'node:fs';
import path from 'node:path';
import { cannotRun } from '../../support/errors.js';
import { readInput } from '../../support/files.js';

/** Where ROCm's own packages and the distributions' put them. */
const INSTALLATIONS = ['/opt/rocm', '/usr'];
const HEADER = path.join('include', 'hip', 'hip_runtime.h');

export interface RocmOptions {
  readonly headers: readonly string[];
  readonly libraries: readonly string[];
}

export const NO_ROCM: RocmOptions = { headers: ['-nogpuinc'], libraries: ['-nogpulib'] };

/** @param setting A folder, or `true` to look in the usual places. */
export function rocmOptions(setting: string | true, waveSize: number, file: string): RocmOptions {
  const given = setting === true ? process.env.ROCM_PATH : setting;
  const candidates = given ? [path.resolve(given)] : INSTALLATIONS;
  const folder = candidates.find((each) => fs.existsSync(path.join(each, HEADER)));
  if (folder === undefined) {
    throw cannotRun('rocm-missing', `there is no ${HEADER} in ${candidates.join(' or ')}`, {
      location: { file },
      hint: "Install HIP's headers, and name their folder in ROCM_PATH or in native.rocm.",
    });
  }
  return {
    // HIP before 7 needs a macro that clang no longer defines.
    headers: [`-D__AMDGCN_WAVEFRONT_SIZE=${waveSize}`],
    // The libraries must read the hidden arguments where ZLUDA's code objects have them.
    libraries: [`--rocm-path=${folder}`, '-mcode-object-version=5'],
  };
}

/** The content of the libraries that clang would link, from what its `-###` printed. */
export function readLibraries(commandLines: string): Buffer[] {
  const quoted = commandLines.matchAll(/"-mlink-builtin-bitcode" "((?:[^"\\]|\\.)*)"/g);
  const files = [...quoted].map(([, file]) => file.replace(/\\(.)/g, '$1'));
  return files.map((file) => readInput(file));
}
