import fs from 'node:fs';
import path from 'node:path';
import { cached } from './cache.js';
import { runProgram } from './run-program.js';

/** The first line of `clang --version`, or nothing if it does not run. */
export async function askVersion(clang: string): Promise<string> {
  const { stdout } = await runProgram(clang, ['--version']);
  return stdout.toString().split('\n')[0];
}

/** Starting clang takes as long as preprocessing, so an unchanged one is asked only once. */
export async function recallVersion(clang: string): Promise<string> {
  const file = fs.realpathSync(clang);
  // A wrapper stays the same while the compiler behind it changes.
  if (mayBeWrapper(file)) return askVersion(clang);
  const libraries = path.join(file, '..', '..', 'lib');
  const stamps = [file, libraries].map((each) => {
    const stats = fs.statSync(each, { throwIfNoEntry: false });
    return [each, stats?.ino, stats?.size, stats?.mtimeMs, stats?.ctimeMs].join();
  });
  const stored = await cached('llvm-version', stamps, async () =>
    Buffer.from(await askVersion(clang)),
  );
  // What kept it from running may have been mended elsewhere.
  return Buffer.from(stored).toString() || askVersion(clang);
}

function mayBeWrapper(file: string): boolean {
  try {
    const start = Buffer.alloc(2);
    const descriptor = fs.openSync(file, 'r');
    fs.readSync(descriptor, start);
    fs.closeSync(descriptor);
    return start.toString() === '#!';
  } catch {
    return true;
  }
}
