/** Installs what `rocm: true` needs into a folder of splice's own. None of it needs privileges. */
import fs from 'node:fs';
import path from 'node:path';
import {
  deviceLibrariesIn,
  managedCppHeaders,
  managedHipHeaders,
  managedRocmPrefix,
} from '../../splicer/native/rocm.js';
import { cannotRun } from '../../support/errors.js';
import { isOnPath, isWindows } from '../../support/find-programs.js';
import { condaRoutes, followRoute } from '../../support/install.js';
import { withTemporaryFolder } from '../../support/temporary-folder.js';

/** Only headers and bitcode are used, so the runtime and the compilers that they depend on stay out. */
async function installWithConda(packages: readonly string[]): Promise<void> {
  for (const route of condaRoutes(managedRocmPrefix(), ['--no-deps', ...packages])) {
    await followRoute(route);
  }
}

async function unpackDebianPackage(name: string): Promise<void> {
  if (!isOnPath('apt-get')) return;
  await withTemporaryFolder(async (folder) => {
    if (!(await followRoute([['apt-get', 'download', name]], folder))) return;
    const archives = fs.readdirSync(folder).map((file) => path.join(folder, file));
    await followRoute(archives.map((file) => ['dpkg-deb', '--extract', file, managedRocmPrefix()]));
  });
}

/** Returns the folder of HIP's headers. */
export async function installRocm(): Promise<string> {
  if (isWindows()) {
    throw cannotRun('rocm-missing', "set-up installs ROCm's headers only on Linux", {
      hint: "Install AMD's HIP SDK, which `rocm: true` then finds through HIP_PATH.",
    });
  }
  const hasLibraries = (): boolean =>
    deviceLibrariesIn(managedRocmPrefix()) !== undefined && managedCppHeaders().length > 0;
  if (!hasLibraries()) await installWithConda(['rocm-device-libs=6.4', 'libstdcxx-devel_linux-64']);
  if (hasLibraries() && !managedHipHeaders()) await installWithConda(['hip-devel=6']);
  if (hasLibraries() && !managedHipHeaders()) await unpackDebianPackage('libamdhip64-dev');

  const headers = managedHipHeaders();
  if (headers && hasLibraries()) return headers;
  throw cannotRun('rocm-missing', "splice could not install ROCm's headers and device libraries", {
    hint: 'That takes micromamba, mamba or conda on PATH. Or install ROCm, and name its folder in ROCM_PATH.',
  });
}
