import { badInput, type SpliceError } from '../../support/errors.js';
import { runCached, type ToolOutput } from '../../support/llvm-cache.js';
import { markAtomics } from './mark-atomics.js';

/** Runs llc, or clang as the assembler. `source` is the user's file, which a failure names. */
export function generateCode(
  tool: 'llc' | 'clang',
  args: readonly string[],
  input: string,
  source: string,
): Promise<ToolOutput> {
  const explain = (stderr: string): SpliceError => generationError(stderr, source);
  return runCached(tool, [...args, '-o', '-'], { input, explain });
}

/** Turns IR into an object file. */
export function generateObject(
  ir: string,
  args: readonly string[],
  source: string,
): Promise<ToolOutput> {
  const output = ['-O3', '-filetype=obj', '-relocation-model=pic'];
  return generateCode('llc', [...args, ...output], markAtomics(ir), source);
}

/** Turns an object file into a code object. */
export async function linkObject(
  object: Uint8Array,
  source: string,
  options: readonly string[] = [],
): Promise<Uint8Array> {
  const args = ['-shared', '--no-undefined', ...options, 'native.o', '-o', '-'];
  const explain = (stderr: string): SpliceError => generationError(stderr, source);
  const { stdout } = await runCached('ld.lld', args, { files: { 'native.o': object }, explain });
  return stdout;
}

function generationError(stderr: string, source: string): SpliceError {
  return badInput('native-codegen-failed', 'LLVM could not turn this source into machine code', {
    location: { file: source },
    hint: `LLVM said:\n${stderr.trim()}`,
  });
}
