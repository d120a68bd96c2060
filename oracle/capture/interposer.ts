import { runLlvm } from '../../support/llvm.js';
import { packagePath } from '../../support/package-root.js';
import { withTemporaryFolder } from '../../support/temporary-folder.js';

const COMPILER_FLAGS = [
  '--no-default-config',
  ...['-x', 'c++', '-std=c++20', '-O1', '-fPIC'],
  ...['-ffreestanding', '-nostdinc', '-fno-exceptions', '-fno-stack-protector'],
];

/** The shared library that a captured program preloads. It is not cached, as others may write there. */
export function buildInterposer(): Promise<Uint8Array> {
  const source = packagePath('oracle', 'capture', 'interposer.cpp');
  return withTemporaryFolder(async (cwd) => {
    await runLlvm('clang', [...COMPILER_FLAGS, '-c', source, '-o', 'interposer.o'], { cwd });
    return runLlvm('ld.lld', ['-shared', 'interposer.o', '-o', '-'], { cwd });
  });
}
