import type { Command } from 'commander';
import { cannotRun, type SpliceError } from '../../support/errors.js';
import { isWindows } from '../../support/find-programs.js';
import {
  aptCommands,
  aptRoutes,
  condaCommand,
  condaRoutes,
  followRoute,
  formatCommand,
} from '../../support/install.js';
import {
  findLlvm,
  LLVM_MAJOR,
  managedLlvmPrefix,
  requireLlvm,
  TOO_NEW_FOR_HOOK,
  type Llvm,
} from '../../support/llvm.js';
import { installRocm } from '../setup/rocm.js';

const CONDA_PACKAGES = ['clang', 'lld', 'llvm-tools'].map((name) => `${name}=${LLVM_MAJOR}`);
const APT_PACKAGES = ['clang', 'lld', 'llvm'].map((name) => `${name}-${LLVM_MAJOR}`);

export function registerSetup(program: Command): void {
  program
    .command('setup')
    .description(`find LLVM ${LLVM_MAJOR}, or install it with conda or apt`)
    .option('--rocm', "also install HIP's headers and device libraries, for `rocm: true`")
    .action(async ({ rocm }: { readonly rocm?: boolean }) => {
      // A setting that points at the wrong place is for the user to mend; installing would not help.
      const { version, folder, major } = await (process.env.SPLICE_LLVM
        ? requireLlvm()
        : setUpLlvm());
      console.log(`LLVM: ${version} in ${folder}`);
      if (major > LLVM_MAJOR) console.log(`${TOO_NEW_FOR_HOOK}. All else works with this one.`);
      if (rocm) console.log(`HIP's headers: in ${await installRocm()}`);
    });
}

/** Settles for a later LLVM only if ZLUDA's, which does everything, cannot be installed. */
async function setUpLlvm(): Promise<Llvm> {
  const found = await findLlvm();
  const llvm = found?.major === LLVM_MAJOR ? found : ((await installLlvm()) ?? found);
  if (!llvm) throw notInstalled();
  return llvm;
}

async function installLlvm(): Promise<Llvm | undefined> {
  const prefix = managedLlvmPrefix();
  for (const route of [...condaRoutes(prefix, CONDA_PACKAGES), ...aptRoutes(APT_PACKAGES)]) {
    console.log(`splice needs LLVM ${LLVM_MAJOR} (clang, lld and tools), and will now install it:`);
    const llvm = (await followRoute(route)) ? await findLlvm() : undefined;
    if (llvm?.major === LLVM_MAJOR) return llvm;
  }
  return undefined;
}

function notInstalled(): SpliceError {
  const apt = aptCommands(APT_PACKAGES).map((command) => `sudo ${formatCommand(command)}`);
  const conda = formatCommand(condaCommand('micromamba', managedLlvmPrefix(), CONDA_PACKAGES));
  const commands = isWindows() ? [conda] : [apt.join(' && '), conda];
  return cannotRun(
    'llvm-missing',
    `LLVM ${LLVM_MAJOR} is missing, and splice could not install it`,
    {
      hint: [
        'Run one of these, or set SPLICE_LLVM to an installation:',
        ...commands.map((command) => `  ${command}`),
      ].join('\n'),
    },
  );
}
