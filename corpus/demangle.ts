import path from 'node:path';
import { findLlvm } from '../support/llvm.js';

const MANGLED = /^_Z\w+$/;
const TIMEOUT_MS = 30_000;

/** The C++ spelling of each mangled name. Reading a corpus needs no LLVM: without it, this is empty. */
export async function demangle(names: readonly string[]): Promise<Map<string, string>> {
  const mangled = [...new Set(names)].filter((name) => MANGLED.test(name));
  const llvm = mangled.length > 0 ? await findLlvm() : undefined;
  if (!llvm) return new Map();

  const { execa } = await import('execa');
  const { failed, stdout } = await execa(path.join(llvm.folder, 'llvm-cxxfilt'), {
    input: mangled.join('\n'),
    lines: true,
    reject: false,
    timeout: TIMEOUT_MS,
  });
  if (failed || stdout.length !== mangled.length) return new Map();
  const pairs = mangled.map((name, index) => [name, stdout[index]] as const);
  return new Map(pairs.filter(([name, readable]) => name !== readable));
}

/** `void ns::kernel<64, true>(float*)` becomes `ns::kernel<64, true>`. */
export function withoutSignature(demangled: string): string {
  const name = demangled.replace(/^void /, '');
  if (!name.endsWith(')')) return name;
  let depth = 0;
  for (let index = name.length - 1; index > 0; index--) {
    if (name[index] === ')') depth++;
    if (name[index] === '(' && --depth === 0) return name.slice(0, index);
  }
  return name;
}

/** `void ns::kernel<64, true>(float*)` becomes `ns::kernel`. */
export function templateOf(demangled: string): string {
  return withoutSignature(demangled).split('<')[0];
}
