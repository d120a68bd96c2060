import fs from 'node:fs';
import { execa } from 'execa';
import { isOnPath, isWindows } from './find-programs.js';

/** A program and its arguments. No shell is involved. */
export type CommandLine = readonly [program: string, ...args: string[]];

/** Commands that together install something. */
export type InstallRoute = readonly CommandLine[];

const CONDA_CLIENTS = ['micromamba', 'mamba', 'conda'];

export function condaCommand(
  client: string,
  prefix: string,
  packages: readonly string[],
): CommandLine {
  const action = fs.existsSync(`${prefix}/conda-meta`) ? 'install' : 'create';
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  return [client, action, '--yes', '--quiet', '--prefix', prefix, ...channel, ...packages];
}

/** Into a folder of splice's own, which needs no privileges. Empty without a conda client. */
export function condaRoutes(prefix: string, packages: readonly string[]): InstallRoute[] {
  const client = CONDA_CLIENTS.find(isOnPath);
  return client ? [[condaCommand(client, prefix, packages)]] : [];
}

export function aptCommands(packages: readonly string[]): InstallRoute {
  return [
    ['apt-get', 'update'],
    ['apt-get', 'install', '--yes', '--no-install-recommends', ...packages],
  ];
}

/** Only for root: splice never asks for privileges itself. */
export function aptRoutes(packages: readonly string[]): InstallRoute[] {
  return process.getuid?.() === 0 && isOnPath('apt-get') ? [aptCommands(packages)] : [];
}

/** As a user would type it. */
export function formatCommand(command: CommandLine): string {
  return command.map(isWindows() ? windowsWord : posixWord).join(' ');
}

function posixWord(word: string): string {
  return /^[\w./=:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** cmd knows only double quotes, which no file's name can hold. */
function windowsWord(word: string): string {
  return /^[\w./\\=:-]+$/.test(word) ? word : `"${word}"`;
}

/** Shows each command before it runs. Returns whether all of them succeeded. */
export async function followRoute(route: InstallRoute, cwd?: string): Promise<boolean> {
  for (const command of route) {
    console.log(`$ ${formatCommand(command)}`);
    const [program, ...args] = command;
    const { failed } = await execa(program, args, { cwd, stdio: 'inherit', reject: false });
    if (failed) return false;
  }
  return true;
}
