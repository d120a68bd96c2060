import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { isBundled, packagePath } from './package-root.js';

/** Under the tests, the folders that cached results draw on. */
const SOURCE_FOLDERS = ['corpus', 'emulator', 'oracle', 'ptx', 'recipes', 'splicer', 'support'];
const CODE_FILE = isBundled ? /\.js$/ : /\.ts$/;

let fingerprint: string | undefined;

/** Changes with any code of splice's and with Node, for caches of what splice itself computed. */
export function ownCodeFingerprint(): string {
  if (fingerprint) return fingerprint;
  const hash = createHash('sha256').update(process.version + process.arch);
  // The manifest pins the packages that are not bundled.
  for (const file of ['package.json', 'dist/simd.wasm'])
    hash.update(fs.readFileSync(packagePath(file)));
  for (const folder of (isBundled ? ['dist'] : SOURCE_FOLDERS).map((name) => packagePath(name))) {
    // Without `withFileTypes`, Node asks the system for the type of each file.
    const entries = fs.readdirSync(folder, { recursive: true, withFileTypes: true });
    const code = entries.filter(({ name }) => CODE_FILE.test(name));
    for (const file of code.map(({ parentPath, name }) => path.join(parentPath, name)).sort()) {
      hash.update(fs.readFileSync(file));
    }
  }
  return (fingerprint = hash.digest('hex'));
}
