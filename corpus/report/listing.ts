import { SpliceError, type Diagnostic } from '../../support/errors.js';
import { innermostLoop } from '../../ptx/analysis/loops.js';
import { mmaOf } from '../../ptx/instruction/mma.js';
import { portabilityOf, type Portability } from '../../ptx/zluda/matrix-forms.js';
import { demangle } from '../demangle.js';
import { hashModule, type ModuleHashes } from '../hashes.js';
import type { StoredModule } from '../library.js';
import { openCorpus } from '../open.js';
import type { LineRange, PtxFunction } from '../../ptx/syntax/ast.js';
import { entriesOf } from '../../ptx/syntax/functions.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { decodePtx } from '../../ptx/syntax/read.js';
import { detach } from '../../ptx/syntax/scan-entries.js';
import { formsOf, linesOf, type Named } from './entry-report.js';

export interface ListedModule extends ModuleHashes {
  readonly name: string;
  readonly file: string;
  readonly targets: readonly string[];
}

export interface ListedEntry extends Named, LineRange {
  /** The `name` of its module. */
  readonly module: string;
  readonly mma: number;
  readonly mmaInLoops: number;
  /** M x N x K summed over its mma statements, each counted once. */
  readonly multiplyAdds: number;
  readonly instructions: readonly string[];
  /** Null with no mma. */
  readonly portability: Portability | null;
}

export interface Listing {
  readonly modules: readonly ListedModule[];
  readonly entries: readonly ListedEntry[];
  /** One for each module that could not be read. The others are listed all the same. */
  readonly problems: readonly Diagnostic[];
}

/** Parses one module at a time, and keeps nothing of its text. */
export async function listCorpus(
  corpusPath: string,
  onProgress?: (done: number, total: number) => void,
): Promise<Listing> {
  const stored = await openCorpus(corpusPath);
  const listed: { module: ListedModule; entries: ListedEntry[] }[] = [];
  const problems: Diagnostic[] = [];
  for (const module of stored) {
    try {
      listed.push(detach(listModule(module, await module.read())));
    } catch (error) {
      if (!(error instanceof SpliceError) || stored.length === 1) throw error;
      problems.push(detach(error.diagnostic));
    }
    onProgress?.(listed.length + problems.length, stored.length);
  }

  const entries = listed.flatMap((found) => found.entries);
  const readable = await demangle(entries.map(({ name }) => name));
  return {
    modules: listed.map(({ module }) => module),
    entries: entries.map((entry) => ({ ...entry, demangled: readable.get(entry.name) })),
    problems,
  };
}

function listModule(
  { name, file }: StoredModule,
  bytes: Uint8Array,
): { module: ListedModule; entries: ListedEntry[] } {
  const module = parsePtx(decodePtx(bytes), file);
  return {
    module: { name, file, targets: module.targets, ...hashModule(bytes) },
    entries: entriesOf(module).map((entry) => listEntry(entry, name)),
  };
}

function listEntry(entry: PtxFunction, module: string): ListedEntry {
  const mmas = entry.statements.map(mmaOf).filter((mma) => mma !== undefined);
  const forms = formsOf(mmas);
  const looped = mmas.filter(({ statement }) => innermostLoop(entry, statement.index));
  return {
    module,
    name: entry.name,
    ...linesOf(entry),
    mma: mmas.length,
    mmaInLoops: looped.length,
    multiplyAdds: mmas.reduce((sum, { form }) => sum + form.m * form.n * form.k, 0),
    instructions: forms.map(({ mnemonic }) => mnemonic),
    portability: portabilityOf(forms) ?? null,
  };
}
