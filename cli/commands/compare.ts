import type { Command } from 'commander';
import { comparePaths } from '../../oracle/compare/compare-paths.js';
import { ExitStatus } from '../../support/errors.js';
import { counted } from '../terminal/layout.js';
import { addOptions, type SharedOptions } from '../options.js';
import { colors } from '../terminal/colors.js';
import { formatProblems } from '../terminal/diagnostic.js';
import { printJson } from '../terminal/json.js';

export function registerCompare(program: Command): void {
  const command = program
    .command('compare')
    .description('compare two dump files, or the .bin files of two folders')
    .argument('<a>', 'a file or folder written by `dump`, `run` or --dumps')
    .argument('<b>', 'another');
  addOptions(command, ['json']).action(compare);
}

function compare(first: string, second: string, { json }: Pick<SharedOptions, 'json'>): void {
  const files = comparePaths(first, second);
  const differing = files.filter(({ identical }) => !identical);
  const status = differing.length > 0 ? ExitStatus.failed : ExitStatus.done;
  process.exitCode = status;
  if (json) return printJson({ status, files });

  const problems = differing.map(({ name, detail = '' }) => ({
    code: 'dump-mismatch',
    message: detail,
    location: { file: name },
  }));
  const summary = `${files.length - differing.length} of ${counted(files.length, 'file')} identical`;
  const color = status === ExitStatus.done ? colors.green : colors.red;
  console.log([...formatProblems(problems), color(summary)].join('\n'));
}
