import fs from 'node:fs';
import path from 'node:path';
import { sha256 } from '../support/cache.js';
import { badInput, SpliceError } from '../support/errors.js';
import { fileError, readInput } from '../support/files.js';
import { move } from '../support/move.js';
import { hashModule } from './hashes.js';
import { modulesOfLibrary, type StoredModule } from './library.js';
import {
  INDEX_FILE,
  INDEX_VERSION,
  readIndex,
  type IndexedModule,
  type ModuleIndex,
} from './module-index.js';
import { decodePtx } from '../ptx/syntax/read.js';
import { scanEntryNames } from '../ptx/syntax/scan-entries.js';

/**
 * Writes each PTX module of a library, and an index, into a folder. Nothing there changes until all
 * modules have decoded. An earlier extraction is replaced; other files and edited modules are kept.
 */
export async function extractLibrary(library: string, folder: string): Promise<ModuleIndex> {
  const stored = modulesOfLibrary(readInput(library), library);
  if (!stored) {
    throw badInput('no-ptx', 'it is not an ELF or PE file and holds no CUDA fatbin', {
      location: { file: library },
      hint: 'A .ptx file needs no extraction: pass it to `splice corpus list` or `splice inspect`.',
    });
  }
  const earlier = readIndex(folder)?.modules ?? [];

  let staging: string | undefined;
  try {
    fs.mkdirSync(folder, { recursive: true });
    staging = fs.mkdtempSync(path.join(folder, '.extracting-'));
    const modules = await stage(stored, staging);
    const index: ModuleIndex = { version: INDEX_VERSION, source: path.basename(library), modules };
    fs.writeFileSync(path.join(staging, INDEX_FILE), `${JSON.stringify(index, null, 2)}\n`);
    moveIn(staging, folder, modules, earlier);
    return index;
  } catch (error) {
    throw error instanceof SpliceError ? error : fileError('write', folder, error);
  } finally {
    if (staging) fs.rmSync(staging, { recursive: true, force: true });
  }
}

async function stage(stored: readonly StoredModule[], staging: string): Promise<IndexedModule[]> {
  const modules: IndexedModule[] = [];
  for (const { name, read } of stored) {
    const bytes = await read();
    fs.writeFileSync(path.join(staging, name), bytes);
    const entries = scanEntryNames(decodePtx(bytes));
    modules.push({ file: name, bytes: bytes.length, ...hashModule(bytes), entries });
  }
  return modules;
}

function moveIn(
  staging: string,
  folder: string,
  modules: readonly IndexedModule[],
  earlier: readonly IndexedModule[],
): void {
  const extracted = new Set([...earlier, ...modules].map((module) => module.sha256));
  const exists = (name: string): boolean => fs.existsSync(path.join(folder, name));
  const isUnedited = (name: string): boolean =>
    extracted.has(sha256(readInput(path.join(folder, name))));

  const names = new Set(modules.map(({ file }) => file));
  const edited = [...names].find((name) => exists(name) && !isUnedited(name));
  if (edited) {
    throw badInput('output-in-use', 'this file was edited, or was not extracted by splice', {
      location: { file: path.join(folder, edited) },
      hint: 'Extracting here would overwrite it. Move it away, or choose another --out.',
    });
  }
  for (const name of names) move(path.join(staging, name), path.join(folder, name));
  for (const { file } of earlier) {
    if (!names.has(file) && exists(file) && isUnedited(file)) fs.rmSync(path.join(folder, file));
  }
  move(path.join(staging, INDEX_FILE), path.join(folder, INDEX_FILE));
}
