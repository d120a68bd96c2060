/** Runs of LLVM's tools, kept by all that they can read. They stay valid when splice changes. */
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import v8 from 'node:v8';
import { cached, type Content } from './cache.js';
import type { SpliceError } from './errors.js';
import { isWindows } from './find-programs.js';
import { irForLlvm } from './llvm-ir.js';
import { llvmTool, requireLlvm, toolFailed, tryLlvm, type LlvmTool } from './llvm.js';
import { fileStamp, isScript } from './programs.js';
import { withTemporaryFolder } from './temporary-folder.js';

export interface CachedRun {
  readonly input?: Content;
  /** By name: all that the tool finds in its working folder. */
  readonly files?: Readonly<Record<string, Content>>;
  /** The content, or a hash, of any other file that the tool reads. */
  readonly alsoReads?: readonly Content[];
  /** For a tool whose failure is about the user's input. A failure is never kept. */
  readonly explain?: (stderr: string) => SpliceError;
}

export interface ToolOutput {
  readonly stdout: Buffer;
  readonly stderr: string;
}

/** They choose the libraries that a tool loads or links, so they are part of the key. */
const KEYED_VARIABLES = ['LD_LIBRARY_PATH', 'DYLD_LIBRARY_PATH', 'HIP_DEVICE_LIB_PATH'];
const HARMLESS_VARIABLES = ['PATH', 'HOME', 'TMPDIR', 'TEMP', 'TMP', 'SystemRoot'];

const IR_READERS: readonly LlvmTool[] = ['opt', 'llc', 'llvm-link'];

const LLVM_LIBRARY = /^(lib)?(LLVM|clang-cpp|lld).*\.(so|dylib|dll)/;
const THIS_PROCESS = randomUUID();

/** Other variables, such as CCC_OVERRIDE_OPTIONS, could change a result behind the key's back. */
export function cachedRunEnvironment(): NodeJS.ProcessEnv {
  const names = [...KEYED_VARIABLES, ...HARMLESS_VARIABLES];
  return Object.fromEntries(names.map((name) => [name, process.env[name]]));
}

/** Changes with the tool, even if it is replaced in place by one that states the same version. */
export async function toolFingerprint(tool: LlvmTool): Promise<string> {
  const program = await llvmTool(tool);
  // A wrapper stays the same while the program behind it changes, so no later process trusts it.
  if (isScript(program)) return fileStamp(program) + THIS_PROCESS;
  const folder = path.join(fs.realpathSync(program), '..', isWindows() ? '.' : '../lib');
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  const libraries = names.filter((name) => LLVM_LIBRARY.test(name));
  return JSON.stringify([
    (await requireLlvm()).version,
    [program, ...libraries.map((name) => path.join(folder, name))].map(fileStamp),
    KEYED_VARIABLES.map((name) => process.env[name]),
  ]);
}

/** The tool must write its result to standard output. IR may be in the text of LLVM 22. */
export async function runCached(
  tool: LlvmTool,
  args: readonly string[],
  { input = '', files = {}, alsoReads = [], explain }: CachedRun,
): Promise<ToolOutput> {
  const { major } = await requireLlvm();
  const readable = (content: Content): Content =>
    IR_READERS.includes(tool) && typeof content === 'string' ? irForLlvm(major, content) : content;
  const stdin = readable(input);
  const contents = new Map(Object.entries(files).map(([name, each]) => [name, readable(each)]));
  const run = async (cwd: string): Promise<Uint8Array> => {
    for (const [name, content] of contents) fs.writeFileSync(path.join(cwd, name), content);
    const env = cachedRunEnvironment();
    const { failed, stdout, stderr } = await tryLlvm(tool, args, { input: stdin, cwd, env });
    if (failed) throw explain?.(stderr) ?? toolFailed(tool, stderr);
    return v8.serialize({ stdout, stderr } satisfies ToolOutput);
  };
  const command = JSON.stringify([await toolFingerprint(tool), args, Object.keys(files)]);
  const key = [process.versions.v8, command, stdin, ...contents.values(), ...alsoReads];
  return v8.deserialize(await cached('llvm', key, () => withTemporaryFolder(run))) as ToolOutput;
}
