import fs from 'node:fs';
import path from 'node:path';
import { cacheFolder } from './cache.js';
import { askVersion, recallVersion } from './clang-version.js';
import { cannotRun } from './errors.js';
import { runProgram, type ToolOptions, type ToolResult } from './run-program.js';

/** ZLUDA's own LLVM is at this major, and cannot load bitcode from a later one. */
export const LLVM_MAJOR = 22;

const TOOLS = ['clang', 'opt', 'llc', 'llvm-link', 'ld.lld', 'llvm-objdump'] as const;
export type LlvmTool = (typeof TOOLS)[number];

export interface Llvm {
  readonly folder: string;
  /** The first line of `clang --version`; part of every cache key. */
  readonly version: string;
}

/** Where `splice setup` puts conda-forge's LLVM. */
export function managedLlvmPrefix(): string {
  return path.join(cacheFolder(), `llvm-${LLVM_MAJOR}`);
}

function executable(folder: string, name: string): string {
  return path.join(folder, process.platform === 'win32' ? `${name}.exe` : name);
}

/** The folders on PATH that hold `name`, with links followed to the installation itself. */
export function foldersOnPath(name: string): string[] {
  return (process.env.PATH ?? '')
    .split(path.delimiter)
    .map((folder) => executable(folder, name))
    .filter((file) => fs.existsSync(file))
    .map((file) => path.dirname(fs.realpathSync(file)));
}

function candidateFolders(): string[] {
  const setting = process.env.SPLICE_LLVM;
  if (setting) return [path.join(setting, 'bin'), setting];
  const rocm = process.env.ROCM_PATH ?? '/opt/rocm';
  return [
    ...foldersOnPath(`clang-${LLVM_MAJOR}`),
    ...foldersOnPath('clang'),
    `/usr/lib/llvm-${LLVM_MAJOR}/bin`,
    path.join(rocm, 'llvm/bin'),
    path.join(rocm, 'lib/llvm/bin'),
    path.join(managedLlvmPrefix(), 'bin'),
  ];
}

/** Looks afresh on every call; `requireLlvm` remembers. */
export async function findLlvm(versionOf = askVersion): Promise<Llvm | undefined> {
  for (const folder of new Set(candidateFolders())) {
    if (!TOOLS.every((tool) => fs.existsSync(executable(folder, tool)))) continue;
    const version = await versionOf(executable(folder, 'clang'));
    if (version.includes(`clang version ${LLVM_MAJOR}.`)) return { folder, version };
  }
  return undefined;
}

let search: Promise<Llvm | undefined> | undefined;

export async function requireLlvm(): Promise<Llvm> {
  const llvm = await (search ??= findLlvm(recallVersion));
  if (llvm) return llvm;
  const setting = process.env.SPLICE_LLVM;
  const where = setting ? `in SPLICE_LLVM (${setting})` : 'on this machine';
  throw cannotRun('llvm-missing', `no LLVM ${LLVM_MAJOR} with ${TOOLS.join(', ')} ${where}`, {
    hint: 'Run `splice setup`, or set SPLICE_LLVM to the folder that holds those tools.',
  });
}

export async function llvmTool(tool: LlvmTool): Promise<string> {
  return executable((await requireLlvm()).folder, tool);
}

/** For tools whose failure is about the user's input, which the caller explains. */
export async function tryLlvm(
  tool: LlvmTool,
  args: readonly string[],
  options: ToolOptions = {},
): Promise<ToolResult> {
  return runProgram(await llvmTool(tool), args, options);
}

/** Returns the tool's standard output. */
export async function runLlvm(
  tool: LlvmTool,
  args: readonly string[],
  options: ToolOptions = {},
): Promise<Buffer> {
  const { failed, stdout, stderr } = await tryLlvm(tool, args, options);
  if (failed) throw cannotRun('tool-failed', `${tool} failed:\n${stderr.trim()}`);
  return stdout;
}
