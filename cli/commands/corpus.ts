import path from 'node:path';
import type { Command } from 'commander';
import { extractLibrary } from '../../corpus/extract.js';
import { INDEX_FILE } from '../../corpus/module-index.js';
import { isNamedLike } from '../../corpus/lookup.js';
import { listCorpus } from '../../corpus/report/listing.js';
import { measureCapture } from '../../oracle/capture/executed-work.js';
import { ExitStatus } from '../../support/errors.js';
import { formatEntries, formatTemplates } from '../inspect/format-listing.js';
import {
  groupByTemplate,
  rankRows,
  type EntryRow,
  type TemplateRow,
} from '../inspect/listing-rows.js';
import { counted } from '../terminal/layout.js';
import { integerParser } from '../options.js';
import { formatDiagnostic } from '../terminal/diagnostic.js';
import { printJson } from '../terminal/json.js';
import { withProgress } from '../terminal/progress.js';

const LISTING_VERSION = 1;

interface ExtractOptions {
  readonly out: string;
  readonly json?: boolean;
}

interface ListOptions {
  readonly match?: string;
  readonly rank?: boolean;
  readonly top?: number;
  readonly launch?: string;
  readonly group?: boolean;
  readonly json?: boolean;
}

export function registerCorpus(program: Command): void {
  const corpus = program.command('corpus').description('get PTX out of a library and survey it');
  corpus
    .command('extract')
    .description("write each of a library's PTX modules, and an index, into a folder")
    .argument('<file>', 'a .so, .dll, executable or bare fatbin')
    .requiredOption('--out <dir>', 'the folder to write to')
    .option('--json', 'print the index')
    .action(extract);
  corpus
    .command('list')
    .description('list modules and entries with their matrix work')
    .argument('<path>', 'a library, a folder of .ptx files, or one .ptx file')
    .option('--match <text>', 'only entries whose symbol or C++ name contains this')
    .option('--rank', 'most matrix work first')
    .option(
      '--top <n>',
      'rank, and show only the first n',
      integerParser(1, Number.MAX_SAFE_INTEGER),
    )
    .option('--launch <dir>', "rank by the matrix work that a capture's launches executed")
    .option('--group', "one row for all of a template's instances")
    .option('--json', 'print JSON instead of a table')
    .action(list);
}

async function extract(file: string, { out, json }: ExtractOptions): Promise<void> {
  const index = await extractLibrary(file, out);
  if (json) return printJson(index);
  const entries = index.modules.reduce((sum, module) => sum + module.entries.length, 0);
  const found = `${counted(index.modules.length, 'module')} with ${counted(entries, 'entry', 'entries')}`;
  console.log(`Wrote ${found} to ${out}; ${path.join(out, INDEX_FILE)} lists them.`);
}

async function list(corpusPath: string, options: ListOptions): Promise<void> {
  const { match = '', rank, top, launch, group, json } = options;
  const listing = await withProgress(({ show }) =>
    listCorpus(corpusPath, (done, total) => show(`Parsed ${done} of ${total} modules`)),
  );
  const matches = listing.entries.filter((entry) => isNamedLike(entry, match));
  const rows = launch === undefined ? matches : await withWork(matches, launch, corpusPath);
  const choose = <Row extends EntryRow | TemplateRow>(all: readonly Row[]): readonly Row[] =>
    rank || top || launch ? rankRows(all).slice(0, top) : all;
  const templates = group ? choose(groupByTemplate(rows)) : undefined;
  const entries = templates ? rows : choose(rows);
  if (listing.problems.length > 0) process.exitCode = ExitStatus.badInput;

  if (json) return printJson({ version: LISTING_VERSION, ...listing, entries, templates });
  const lines = templates ? formatTemplates(listing, templates) : formatEntries(listing, entries);
  console.log(lines.join('\n'));
  for (const problem of listing.problems) console.error(formatDiagnostic(problem, 'error'));
}

async function withWork(
  entries: readonly EntryRow[],
  capture: string,
  corpusPath: string,
): Promise<EntryRow[]> {
  const names = new Set(entries.map(({ name }) => name));
  const { work, problems } = await measureCapture(capture, corpusPath, names);
  for (const problem of problems) console.error(formatDiagnostic(problem, 'warning'));
  return entries.map((entry) => ({ ...entry, executed: work.get(entry.name) }));
}
