/**
 * Loads the bundle with the bytecode that an earlier run compiled for it. Node 20 can do that only
 * for a script, so the chunks are CommonJS, and this is their `require`.
 */
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import v8 from 'node:v8';
import vm from 'node:vm';
import { entryFile, readEntry, writeEntry } from './cache.js';
import { packagePath } from './package-root.js';

type Exports = Record<string, unknown>;

const CORE = 'core.cjs';

/** A script has no `import()`, so scripts/bundle.ts turns each into a call of `importPackage`. */
const WRAPPER = '(function (exports, module, require, importPackage, __filename) {';

const loaded = new Map<string, { exports: Exports }>();
let saveBytecode: (() => void) | undefined;

export function loadCore(): Exports {
  return loadChunk(CORE);
}

/** Keeps what has been compiled so far, unless the core was loaded with its bytecode. */
export function keepBytecode(): void {
  saveBytecode?.();
}

function loadChunk(name: string): Exports {
  const known = loaded.get(name);
  if (known) return known.exports;
  const module = { exports: {} };
  loaded.set(name, module);

  const filename = packagePath('dist', 'chunks', name);
  const source = `${WRAPPER}${fs.readFileSync(filename, 'utf8')}\n})`;
  const script =
    name === CORE ? compileCore(source, filename) : new vm.Script(source, { filename });
  const requirePackage = createRequire(filename);
  const require = (id: string): unknown =>
    id.startsWith('./') ? loadChunk(path.basename(id)) : requirePackage(id);
  const importPackage = (id: string): Promise<unknown> => import(id);
  script.runInThisContext()(module.exports, module, require, importPackage, filename);
  return module.exports;
}

/** V8 checks only the length of the source, and not the bytecode at all: the cache does both. */
function compileCore(source: string, filename: string): vm.Script {
  const engine = [process.version, process.arch, v8.cachedDataVersionTag()].join();
  const entry = entryFile('bytecode', [engine, filename, source]);
  const cachedData = readEntry(entry);
  const script = new vm.Script(source, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    saveBytecode = () => writeEntry(entry, script.createCachedData());
  }
  return script;
}
