import { runLlvm } from './llvm.js';

const FREESTANDING_CPP = [
  '--no-default-config',
  ...['-x', 'c++', '-std=c++20', '-fPIC'],
  ...['-ffreestanding', '-nostdinc', '-fno-exceptions', '-fno-stack-protector'],
];

/**
 * Compiles C++ for this machine, and returns the object file's name in `cwd`. The result will run
 * here, so it never comes from the cache, which may be shared with other people.
 */
export async function compileForHost(
  source: string,
  flags: readonly string[],
  cwd: string,
): Promise<string> {
  const object = 'host.o';
  await runLlvm('clang', [...FREESTANDING_CPP, ...flags, '-c', source, '-o', object], { cwd });
  return object;
}
