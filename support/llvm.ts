import fs from 'node:fs';
import path from 'node:path';
import { cacheFolder } from './cache.js';
import { cannotRun, type SpliceError } from './errors.js';
import { executable, foldersOnPath, isWindows, programFoldersOf } from './find-programs.js';
import { keepingInterrupts } from './interrupts.js';
import { throwIfMachineFailed } from './programs.js';

/** ZLUDA's own LLVM is at this major. A later one will do, but ZLUDA cannot load its bitcode. */
export const LLVM_MAJOR = 22;

export const TOO_NEW_FOR_HOOK = `ZLUDA's hook loads no bitcode from an LLVM later than ${LLVM_MAJOR}`;

export const TOOLS = ['clang', 'opt', 'llc', 'llvm-link', 'ld.lld', 'llvm-objdump'] as const;
export type LlvmTool = (typeof TOOLS)[number];

export interface Llvm {
  readonly folder: string;
  /** The first line of `clang --version`. */
  readonly version: string;
  readonly major: number;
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

function candidateFolders(): string[] {
  const setting = process.env.SPLICE_LLVM;
  if (setting) return [...programFoldersOf(setting), setting];
  return [
    ...foldersOnPath(`clang-${LLVM_MAJOR}`),
    ...foldersOnPath('clang'),
    ...(isWindows() ? windowsInstallations() : unixInstallations()).flatMap(programFoldersOf),
    ...programFoldersOf(managedLlvmPrefix()),
  ];
}

function unixInstallations(): string[] {
  const rocm = process.env.ROCM_PATH ?? '/opt/rocm';
  const libraries = fs.existsSync('/usr/lib') ? fs.readdirSync('/usr/lib') : [];
  const debian = libraries.filter((name) => majorIn(name) >= LLVM_MAJOR);
  return [
    ...debian.map((name) => path.join('/usr/lib', name)),
    path.join(rocm, 'llvm'),
    path.join(rocm, 'lib/llvm'),
  ];
}

/** AMD's HIP SDK, whose installer sets HIP_PATH. */
function windowsInstallations(): string[] {
  return process.env.HIP_PATH ? [process.env.HIP_PATH] : [];
}

/** Of a folder such as `llvm-22`, or of what clang says of itself. 0 if there is none. */
function majorIn(text: string): number {
  return Number(/(?:^llvm-|clang version )(\d+)/.exec(text)?.[1] ?? 0);
}

/** Empty if this clang does not run. */
async function askVersion(clang: string): Promise<string> {
  const { execa } = await import('execa');
  const options = { stdin: 'ignore', reject: false } as const;
  const { stdout = '' } = await keepingInterrupts(() => execa(clang, ['--version'], options));
  return stdout.split(/\r?\n/)[0];
}

/** Prefers ZLUDA's major to a later one. Looks afresh on every call; `requireLlvm` remembers. */
export async function findLlvm(): Promise<Llvm | undefined> {
  let later: Llvm | undefined;
  for (const folder of new Set(candidateFolders())) {
    if (!TOOLS.every((tool) => fs.existsSync(executable(folder, tool)))) continue;
    const version = await askVersion(executable(folder, 'clang'));
    const llvm = { folder, version, major: majorIn(version) };
    if (llvm.major === LLVM_MAJOR) return llvm;
    if (llvm.major > LLVM_MAJOR) later ??= llvm;
  }
  return later;
}

let search: Promise<Llvm | undefined> | undefined;

export async function requireLlvm(): Promise<Llvm> {
  const llvm = await (search ??= findLlvm());
  if (llvm) return llvm;
  const setting = process.env.SPLICE_LLVM;
  const where = setting ? `in SPLICE_LLVM (${setting})` : 'on this machine';
  throw cannotRun(
    'llvm-missing',
    `no LLVM ${LLVM_MAJOR} or later with ${TOOLS.join(', ')} ${where}`,
    {
      hint: 'Run `splice setup`, or set SPLICE_LLVM to the folder that holds those tools.',
    },
  );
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
  const said = new TextDecoder().decode(result.stderr).replaceAll('\r\n', '\n');
  const stderr = said || (result.shortMessage ?? '');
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
