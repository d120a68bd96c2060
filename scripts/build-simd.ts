/** Compiles the SIMD routines to dist/simd.wasm. That is slow, so the result is cached by content. */
import fs from 'node:fs';
import path from 'node:path';
import { execaNode } from 'execa';
import { cached } from '../support/cache.js';
import { writeOutput } from '../support/files.js';
import { packagePath } from '../support/package-root.js';

const SOURCES = packagePath('emulator', 'simd', 'wasm');
/** The files outside that folder which the routines import. */
const SHARED_SOURCES = [
  'numerics/matrix/disturbance-constants.ts',
  'simd/tile-codes.ts',
  'simd/call-codes.ts',
  'simd/host-codes.ts',
  'simd/ptx-codes.ts',
  'machine/records.ts',
  'rdna/memory/buffer-record.ts',
].map((file) => packagePath('emulator', file));
const OUTPUT = packagePath('dist', 'simd.wasm');
const COMPILER_MANIFEST = packagePath('node_modules', 'assemblyscript', 'package.json');
const COMPILER = packagePath('node_modules', 'assemblyscript', 'bin', 'asc.js');

async function compile(): Promise<Uint8Array> {
  // Optimising the compiler's own WebAssembly would take longer than the whole run.
  const nodeOptions = ['--no-wasm-dynamic-tiering', '--no-wasm-tier-up'];
  await execaNode(COMPILER, ['--config', 'asconfig.json'], {
    cwd: SOURCES,
    nodeOptions,
    stdio: 'inherit',
  });
  return fs.readFileSync(OUTPUT);
}

const files = fs
  .readdirSync(SOURCES, { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map((entry) => path.join(entry.parentPath, entry.name));
const inputs = [COMPILER_MANIFEST, ...SHARED_SOURCES, ...files.sort()].map((file) =>
  fs.readFileSync(file),
);
writeOutput(OUTPUT, await cached('simd', inputs, compile));
