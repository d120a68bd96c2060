import { cached } from '../../support/cache.js';
import { requireLlvm, runLlvm, type LlvmTool } from '../../support/llvm.js';

/** Runs a tool whose output depends on nothing but its arguments and standard input. */
export async function runCached(
  tool: LlvmTool,
  args: readonly string[],
  input: string | Uint8Array,
): Promise<Buffer> {
  const { version } = await requireLlvm();
  const run = (): Promise<Uint8Array> => runLlvm(tool, args, { input });
  return Buffer.from(await cached(tool, [version, ...args, input], run));
}
