import { badInput, SpliceError } from '../support/errors.js';
import { sha256 } from '../support/cache.js';
import { lazy, remembered } from '../support/lazy.js';
import { demangle, templateOf, withoutSignature } from './demangle.js';
import { hashModule, withoutTrailingNuls, type ModuleHashes } from './hashes.js';
import type { StoredModule } from './library.js';
import { openCorpus } from './open.js';
import type { PtxFunction, PtxModule } from '../ptx/syntax/ast.js';
import { findEntry, listSome } from '../ptx/syntax/functions.js';
import { parsePtx } from '../ptx/syntax/parse.js';
import { decodePtx } from '../ptx/syntax/read.js';
import { scanEntryNames } from '../ptx/syntax/scan-entries.js';

/** An entry, and the module that defines it. */
export interface EntrySource {
  readonly entryName: string;
  /** The module's name in its corpus; `file` is its whole path. */
  readonly name: string;
  readonly file: string;
  readonly text: string;
  readonly hashes: ModuleHashes;
  /** Parses the module, once. */
  readonly parse: () => PtxModule;
}

export interface ParsedEntry {
  readonly module: PtxModule;
  readonly entry: PtxFunction;
}

export type EntryModule = EntrySource & ParsedEntry;

interface Definition {
  readonly stored: StoredModule;
  readonly entryName: string;
}

interface Survey {
  readonly definitions: readonly Definition[];
  /** Why some modules could not be searched. */
  readonly failures: readonly SpliceError[];
}

export function parseEntry({ parse, entryName }: EntrySource): ParsedEntry {
  return { module: parse(), entry: findEntry(parse(), entryName) };
}

export async function findEntryModule(
  corpusPath: string,
  entryName?: string,
): Promise<EntryModule> {
  const source = await findEntrySource(corpusPath, entryName);
  return { ...source, ...parseEntry(source) };
}

/**
 * Finds the one module of a library, folder or file that defines an entry, without parsing any.
 * The name may be mangled or as C++ spells it, and may be left out if there is only one entry.
 */
export async function findEntrySource(
  corpusPath: string,
  entryName?: string,
): Promise<EntrySource> {
  const modules = await openCorpus(corpusPath);
  const survey = await surveyEntries(modules);
  const matches = await withoutCopies(await matching(survey.definitions, entryName));
  if (matches.length > 1) throw await ambiguous(corpusPath, matches, entryName);
  if (matches.length === 0) {
    // If the only module is damaged, that is the better explanation.
    if (modules.length === 1) parsePtx(decodePtx(await modules[0].read()), modules[0].file);
    throw await notFound(corpusPath, survey, entryName);
  }

  return { ...(await readModule(matches[0].stored)), entryName: matches[0].entryName };
}

export function isNamedLike(
  { name, demangled = '' }: { name: string; demangled?: string },
  text: string,
): boolean {
  return [name, demangled].some((spelling) => spelling.toLowerCase().includes(text.toLowerCase()));
}

/** Every entry whose symbol or C++ name contains the text. One that several modules define is left to the first. */
export async function findEntriesLike(corpusPath: string, text: string): Promise<EntrySource[]> {
  const survey = await surveyEntries(await openCorpus(corpusPath));
  const readable = await demangle(namesOf(survey.definitions));
  const modules = new Map<StoredModule, Promise<Omit<EntrySource, 'entryName'>>>();
  const found = new Map<string, EntrySource>();
  for (const { stored, entryName } of survey.definitions) {
    if (
      !isNamedLike({ name: entryName, demangled: readable.get(entryName) }, text) ||
      found.has(entryName)
    )
      continue;
    found.set(entryName, {
      ...(await remembered(modules, stored, () => readModule(stored))),
      entryName,
    });
  }
  if (found.size === 0) throw await notFound(corpusPath, survey, text);
  return [...found.values()];
}

async function readModule(stored: StoredModule): Promise<Omit<EntrySource, 'entryName'>> {
  const bytes = await stored.read();
  const { name, file } = stored;
  const text = decodePtx(bytes);
  const parse = lazy(() => parsePtx(text, file));
  return { name, file, text, hashes: hashModule(bytes), parse };
}

async function surveyEntries(modules: readonly StoredModule[]): Promise<Survey> {
  const definitions: Definition[] = [];
  const failures: SpliceError[] = [];
  for (const stored of modules) {
    try {
      const names = scanEntryNames(decodePtx(await stored.read()));
      for (const entryName of names) definitions.push({ stored, entryName });
    } catch (error) {
      // A folder may hold strays, but a library with one corrupt module cannot be trusted.
      if (!(error instanceof SpliceError) || error.diagnostic.code === 'fatbin-corrupt')
        throw error;
      failures.push(error);
    }
  }
  return { definitions, failures };
}

async function matching(
  definitions: readonly Definition[],
  wanted: string | undefined,
): Promise<readonly Definition[]> {
  if (wanted === undefined) return definitions;
  const exact = definitions.filter(({ entryName }) => entryName === wanted);
  if (exact.length > 0) return exact;

  const readable = await demangle(definitions.map(({ entryName }) => entryName));
  return definitions.filter(({ entryName }) => {
    const full = readable.get(entryName);
    if (full === undefined) return false;
    const short = withoutSignature(full);
    return [full, short, templateOf(full)].map(withoutBlanks).includes(withoutBlanks(wanted));
  });
}

function withoutBlanks(name: string): string {
  return name.replaceAll(' ', '');
}

/** A trace holds a module once for each time that it was loaded. */
async function withoutCopies(matches: readonly Definition[]): Promise<readonly Definition[]> {
  if (matches.length < 2 || namesOf(matches).length > 1) return matches;
  const byContent = new Map<string, Definition>();
  for (const match of matches) {
    const digest = sha256(withoutTrailingNuls(await match.stored.read()));
    if (!byContent.has(digest)) byContent.set(digest, match);
  }
  return [...byContent.values()];
}

function namesOf(definitions: readonly Definition[]): string[] {
  return [...new Set(definitions.map(({ entryName }) => entryName))];
}

/** The shortest spelling that still tells the entries apart. */
async function readableNames(definitions: readonly Definition[]): Promise<string[]> {
  const names = namesOf(definitions);
  const readable = await demangle(names);
  const short = names.map((name) => withoutSignature(readable.get(name) ?? name));
  return new Set(short).size === names.length ? short : names;
}

async function ambiguous(
  file: string,
  matches: readonly Definition[],
  wanted: string | undefined,
): Promise<SpliceError> {
  const names = await readableNames(matches);
  if (names.length > 1) {
    const which = wanted === undefined ? 'are here' : `are called ${wanted}`;
    return badInput('entry-ambiguous', `${names.length} entries ${which}: ${listSome(names)}`, {
      location: { file },
      hint: 'Name one of them in full. `splice corpus list` shows them all.',
    });
  }
  const modules = listSome(matches.map(({ stored }) => stored.name));
  const message = `${matches.length} different modules define ${names[0]}: ${modules}`;
  return badInput('module-ambiguous', message, {
    location: { file },
    hint: `Choose one by passing ${matches[0].stored.file}, or add # and the start of its hash to the path.`,
  });
}

async function notFound(
  file: string,
  { definitions, failures }: Survey,
  wanted: string | undefined,
): Promise<SpliceError> {
  const names = await readableNames(definitions);
  const similar = names.filter((name) => name.toLowerCase().includes(wanted?.toLowerCase() ?? ''));
  const hints = failures.slice(0, 1).map(({ message }) => `Not searched: ${message}.`);
  if (similar.length > 0) hints.unshift(`Similar names: ${listSome(similar)}.`);
  else if (names.length > 0) hints.unshift(`Its entries: ${listSome(names)}.`);
  const message = wanted === undefined ? 'it defines no entry' : `no entry is named ${wanted}`;
  return badInput('entry-not-found', message, {
    location: { file },
    hint: hints.join(' ') || undefined,
  });
}
