import { readInput } from '../../support/files.js';
import { runCached } from '../../support/llvm-cache.js';
import { packagePath } from '../../support/package-root.js';

const COMPILER_FLAGS = [
  '--no-default-config',
  ...['-x', 'c++', '-std=c++20', '-O1', '-fPIC'],
  ...['-ffreestanding', '-nostdinc', '-fno-exceptions', '-fno-stack-protector'],
];

/** The shared library that a captured program preloads. */
export async function buildInterposer(): Promise<Uint8Array> {
  const input = readInput(packagePath('oracle', 'capture', 'interposer.cpp'));
  const object = await runCached('clang', [...COMPILER_FLAGS, '-c', '-', '-o', '-'], { input });
  const files = { 'interposer.o': object.stdout };
  const library = await runCached('ld.lld', ['-shared', 'interposer.o', '-o', '-'], { files });
  return library.stdout;
}
