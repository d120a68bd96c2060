import type { Command } from 'commander';
import { compareWithArena } from '../../oracle/compare/compare-arena.js';
import { comparePaths } from '../../oracle/compare/compare-paths.js';
import { ExitStatus } from '../../support/errors.js';
import { counted } from '../terminal/layout.js';
import { addOptions, arenaBaseOf, type SharedOptions } from '../options.js';
import { colors } from '../terminal/colors.js';
import { formatProblems } from '../terminal/diagnostic.js';
import { printJson } from '../terminal/json.js';

interface CompareOptions extends Pick<SharedOptions, 'arenaBase' | 'json'> {
  readonly arena?: boolean;
}

export function registerCompare(program: Command): void {
  const command = program
    .command('compare')
    .description('compare two dump files, or the .bin files of two folders')
    .argument('<a>', 'a file or folder written by `dump`, `run` or --dumps')
    .argument('<b>', 'another')
    .option('--arena', "<b> is an output buffer from d4r's harness, which holds the stage <a>");
  addOptions(command, ['arenaBase', 'json']).action(compare);
}

function compare(first: string, second: string, options: CompareOptions): void {
  const { json } = options;
  const base = arenaBaseOf(options);
  const files =
    base === undefined ? comparePaths(first, second) : [compareWithArena(first, second, base)];
  const differing = files.filter(({ identical }) => !identical);
  const status = differing.length > 0 ? ExitStatus.failed : ExitStatus.done;
  process.exitCode = status;
  if (json) return printJson({ status, files });

  const problems = differing.map(({ name, detail = '' }) => ({
    code: 'dump-mismatch',
    message: detail,
    location: { file: name },
  }));
  const scope = base === undefined ? '' : ", partial (d4r's arena holds each block's first warp)";
  const summary = `${files.length - differing.length} of ${counted(files.length, 'file')} identical${scope}`;
  const color = status === ExitStatus.done ? colors.green : colors.red;
  console.log([...formatProblems(problems), color(summary)].join('\n'));
}
