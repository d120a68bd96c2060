import fs from 'node:fs';
import path from 'node:path';
import { cacheFolder } from './cache.js';
import { cannotRun, type SpliceError } from './errors.js';
import { keepingInterrupts } from './interrupts.js';
import { throwIfMachineFailed } from './programs.js';

/** ZLUDA's own LLVM is at this major, and cannot load bitcode from a later one. */
export const LLVM_MAJOR = 22;

const TOOLS = ['clang', 'opt', 'llc', 'llvm-link', 'ld.lld', 'llvm-objdump'] as const;
export type LlvmTool = (typeof TOOLS)[number];

export interface Llvm {
  readonly folder: string;
  /** The first line of `clang --version`. */
  readonly version: string;
}

export interface ToolOptions {
  readonly input?: string | Uint8Array;
  readonly cwd?: string;
  /** In place of splice's own environment. */
  readonly env?: NodeJS.ProcessEnv;
  readonly cancelSignal?: AbortSignal;
}

export interface ToolResult {
  readonly failed: boolean;
  readonly stdout: Buffer;
  readonly stderr: string;
}

const MAX_OUTPUT_BYTES = 2 ** 30;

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

/** Empty if this clang does not run. */
async function askVersion(clang: string): Promise<string> {
  const { execa } = await import('execa');
  const options = { stdin: 'ignore', reject: false } as const;
  const { stdout = '' } = await keepingInterrupts(() => execa(clang, ['--version'], options));
  return stdout.split('\n')[0];
}

/** Looks afresh on every call; `requireLlvm` remembers. */
export async function findLlvm(): Promise<Llvm | undefined> {
  for (const folder of new Set(candidateFolders())) {
    if (!TOOLS.every((tool) => fs.existsSync(executable(folder, tool)))) continue;
    const version = await askVersion(executable(folder, 'clang'));
    if (version.includes(`clang version ${LLVM_MAJOR}.`)) return { folder, version };
  }
  return undefined;
}

let search: Promise<Llvm | undefined> | undefined;

export async function requireLlvm(): Promise<Llvm> {
  const llvm = await (search ??= findLlvm());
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
  { input = '', cwd, env, cancelSignal }: ToolOptions = {},
): Promise<ToolResult> {
  const program = await llvmTool(tool);
  // Worker threads load this file too, and run no tool.
  const { execa } = await import('execa');
  const result = await keepingInterrupts(() =>
    execa(program, args, {
      input,
      cwd,
      env,
      cancelSignal,
      extendEnv: env === undefined,
      encoding: 'buffer',
      stripFinalNewline: false,
      maxBuffer: MAX_OUTPUT_BYTES,
      reject: false,
    }),
  );
  const stderr = new TextDecoder().decode(result.stderr) || (result.shortMessage ?? '');
  throwIfMachineFailed(tool, result, stderr);
  return { failed: result.failed, stdout: Buffer.from(result.stdout), stderr };
}

export function toolFailed(tool: LlvmTool, stderr: string): SpliceError {
  return cannotRun('tool-failed', `${tool} failed:\n${stderr.trim()}`);
}

/** Returns the tool's standard output. */
export async function runLlvm(
  tool: LlvmTool,
  args: readonly string[],
  options: ToolOptions = {},
): Promise<Buffer> {
  const { failed, stdout, stderr } = await tryLlvm(tool, args, options);
  if (failed) throw toolFailed(tool, stderr);
  return stdout;
}
