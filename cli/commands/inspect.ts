import type { Command } from 'commander';
import { findEntryModule } from '../../corpus/lookup.js';
import { reportEntry } from '../../corpus/report/entry-report.js';
import type { LineRange } from '../../ptx/syntax/ast.js';
import { analyseKernel, formatLines } from '../../splicer/kernel.js';
import { ExitStatus, SpliceError } from '../../support/errors.js';
import { formatEntry, formatHeading } from '../inspect/format-entry.js';
import { formatRange } from '../inspect/format-range.js';
import { reportRange, type UncuttableRange } from '../inspect/range-report.js';
import { parseLines } from '../options.js';
import { printJson } from '../terminal/json.js';

const INSPECTION_VERSION = 1;

interface InspectOptions {
  readonly entry?: string;
  readonly lines?: LineRange;
  readonly json?: boolean;
}

export function registerInspect(program: Command): void {
  program
    .command('inspect')
    .description("show an entry's phases, or what crosses a range of its lines")
    .argument('<module>', 'a .ptx file, a folder of them, or a library')
    .option('--entry <name>', 'its symbol or C++ name; not needed if there is only one')
    .option('--lines <a-b>', 'show what a cut of these lines would have to carry', parseLines)
    .option('--json', 'print JSON instead of text')
    .action(inspect);
}

async function inspect(corpusPath: string, { entry, lines, json }: InspectOptions): Promise<void> {
  const found = await findEntryModule(corpusPath, entry);
  const report = await reportEntry(found);
  const range = lines && reportRange(analyseKernel(found.module, found.entry), lines);

  if (json) {
    if (range?.cuttable === false) process.exitCode = ExitStatus.badInput;
    printJson({ version: INSPECTION_VERSION, ...report, range });
  } else if (!range) console.log(formatEntry(report).join('\n'));
  else if (range.cuttable)
    console.log([...formatHeading(report), '', ...formatRange(range)].join('\n'));
  else throw refusal(range);
}

function refusal({ problem, nearest }: UncuttableRange): SpliceError {
  const advice = nearest && `The nearest range that can be cut is --lines ${formatLines(nearest)}.`;
  const hint = [problem.hint, advice].filter(Boolean).join(' ');
  return new SpliceError(ExitStatus.badInput, { ...problem, hint: hint || undefined });
}
