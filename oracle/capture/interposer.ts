import { compileForHost } from '../../support/compile-for-host.js';
import { runLlvm } from '../../support/llvm.js';
import { packagePath } from '../../support/package-root.js';
import { withTemporaryFolder } from '../../support/temporary-folder.js';

/** The shared library that a captured program preloads. */
export function buildInterposer(): Promise<Uint8Array> {
  const source = packagePath('oracle', 'capture', 'interposer.cpp');
  return withTemporaryFolder(async (cwd) => {
    const object = await compileForHost(source, ['-O1'], cwd);
    return runLlvm('ld.lld', ['-shared', object, '-o', '-'], { cwd });
  });
}
