import type { Command } from 'commander';
import { cannotRun } from '../../support/errors.js';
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
      const found = process.env.SPLICE_LLVM ? await requireLlvm() : await findLlvm();
      const { version, folder } = found ?? (await installLlvm());
      console.log(`LLVM: ${version} in ${folder}`);
      if (rocm) console.log(`HIP's headers: in ${await installRocm()}`);
    });
}

async function installLlvm(): Promise<Llvm> {
  const prefix = managedLlvmPrefix();
  for (const route of [...condaRoutes(prefix, CONDA_PACKAGES), ...aptRoutes(APT_PACKAGES)]) {
    console.log(`splice needs LLVM ${LLVM_MAJOR} (clang, lld and tools), and will now install it:`);
    const llvm = (await followRoute(route)) ? await findLlvm() : undefined;
    if (llvm) return llvm;
  }
  const apt = aptCommands(APT_PACKAGES).map((command) => `sudo ${formatCommand(command)}`);
  throw cannotRun(
    'llvm-missing',
    `LLVM ${LLVM_MAJOR} is missing, and splice could not install it`,
    {
      hint: [
        'Run one of these, or set SPLICE_LLVM to an installation:',
        `  ${apt.join(' && ')}`,
        `  ${formatCommand(condaCommand('micromamba', prefix, CONDA_PACKAGES))}`,
      ].join('\n'),
    },
  );
}
