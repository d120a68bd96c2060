import fs from 'node:fs';
import path from 'node:path';
import { badInput } from '../support/errors.js';
import { hashModule } from './hashes.js';
import { modulesOfLibrary, type StoredModule } from './library.js';
import { listSome } from '../ptx/syntax/functions.js';
import { PTX_LIMITS } from '../ptx/syntax/limits.js';
import { reading, readInput, statsOf } from '../support/files.js';

const PTX_FILE = /\.ptx$/i;
const HASH_PREFIX = /^[\da-f]{8,64}$/i;
const ZSTD_MAGIC = Buffer.from('28b52ffd', 'hex');

/**
 * The modules of a library, of a folder and those below it, or the one of a PTX file.
 * `PATH#SELECTOR` keeps those with that name, architecture or start of a hash.
 */
export async function openCorpus(corpusPath: string): Promise<StoredModule[]> {
  const mark = corpusPath.lastIndexOf('#');
  const base = corpusPath.slice(0, mark);
  if (mark < 0 || fs.existsSync(corpusPath) || !fs.existsSync(base)) return modulesAt(corpusPath);

  const selector = corpusPath.slice(mark + 1);
  const modules = modulesAt(base);
  const selected = await select(modules, selector);
  if (selected.length > 0) return selected;
  throw badInput('module-not-found', `no module has the name, architecture or hash '${selector}'`, {
    location: { file: base },
    hint: `Its modules: ${listSome(modules.map(({ name }) => name))}.`,
  });
}

/** `0012-00.sm_80.ptx` answers to its whole name, `0012-00` and `sm_80`. */
async function select(modules: readonly StoredModule[], selector: string): Promise<StoredModule[]> {
  const selected = modules.filter(
    ({ name }) => name === selector || name.split('.').includes(selector),
  );
  if (selected.length > 0 || !HASH_PREFIX.test(selector)) return selected;
  for (const module of modules) {
    const hashes = Object.values(hashModule(await module.read()));
    if (hashes.some((hash) => hash.startsWith(selector.toLowerCase()))) selected.push(module);
  }
  return selected;
}

function modulesAt(file: string): StoredModule[] {
  if (statsOf(file).isDirectory()) return modulesOfFolder(file);
  const name = path.basename(file);
  if (PTX_FILE.test(file)) return [moduleOfFile(file, name)];
  const bytes = readInput(file);
  return (
    modulesOfLibrary(bytes, file) ?? [{ name, file, read: async () => checkText(bytes, file) }]
  );
}

function modulesOfFolder(folder: string): StoredModule[] {
  const names = ptxFilesIn(folder, '').sort(new Intl.Collator('en', { numeric: true }).compare);
  if (names.length > 0) return names.map((name) => moduleOfFile(path.join(folder, name), name));
  throw badInput('no-ptx', 'there is no .ptx file in this folder or below it', {
    location: { file: folder },
    hint: 'To read a library, name the .so or .dll itself.',
  });
}

/** Hidden names are skipped, and links to folders are not followed, so the walk always ends. */
function ptxFilesIn(root: string, inside: string): string[] {
  const folder = path.join(root, inside);
  return reading(folder, () => fs.readdirSync(folder, { withFileTypes: true })).flatMap((item) => {
    const name = path.posix.join(inside, item.name);
    if (item.name.startsWith('.')) return [];
    if (item.isDirectory()) return ptxFilesIn(root, name);
    return PTX_FILE.test(name) && (item.isFile() || item.isSymbolicLink()) ? [name] : [];
  });
}

function moduleOfFile(file: string, name: string): StoredModule {
  return { name, file, read: async () => checkText(readInput(file, PTX_LIMITS.moduleBytes), file) };
}

/** d4r's extractor saves a zstd entry as it is, under a `.ptx` name. */
function checkText(bytes: Buffer, file: string): Buffer {
  if (!bytes.subarray(0, ZSTD_MAGIC.length).equals(ZSTD_MAGIC)) return bytes;
  throw badInput('not-ptx', 'this is not PTX text but zstd-compressed data', {
    location: { file },
    hint: 'Pass the library that it came from, or run `splice corpus extract` on that.',
  });
}
