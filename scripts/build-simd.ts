/** Compiles the SIMD kernels to dist/simd.wasm. That is slow, so the result is cached by content. */
import fs from 'node:fs';
import path from 'node:path';
import { cached } from '../support/cache.js';
import { writeOutput } from '../support/files.js';
import { packagePath } from '../support/package-root.js';

const SOURCES = packagePath('emulator', 'numerics', 'simd');
/** The one file outside that folder which the kernels import. */
const SHARED_SOURCE = packagePath('emulator', 'numerics', 'matrix', 'tile-codes.ts');
const OUTPUT = packagePath('dist', 'simd.wasm');
const COMPILER_MANIFEST = packagePath('node_modules', 'assemblyscript', 'package.json');

async function compile(): Promise<Uint8Array> {
  const { main } = await import('assemblyscript/asc');
  const args = ['--config', 'asconfig.json', '--transform', path.join(SOURCES, 'inline-all.js')];
  const { error } = await main([...args, '--baseDir', SOURCES], { stderr: process.stderr });
  if (error) throw error;
  return fs.readFileSync(OUTPUT);
}

const files = fs.readdirSync(SOURCES).map((name) => path.join(SOURCES, name));
const inputs = [COMPILER_MANIFEST, SHARED_SOURCE, ...files.sort()].map((file) =>
  fs.readFileSync(file),
);
writeOutput(OUTPUT, await cached('simd', inputs, compile));
