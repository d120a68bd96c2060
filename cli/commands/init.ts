import fs from 'node:fs';
import path from 'node:path';
import { Option, type Command } from 'commander';
import { inferredLaunchLines } from '../../oracle/infer/launch-text.js';
import { readLaunchFolder } from '../../oracle/launch-folder/read.js';
import {
  RECIPE_FILE,
  startPort,
  widenPort,
  type PortRange,
  type Scaffolded,
} from '../../splicer/scaffold/scaffold.js';
import type { LineRange } from '../../ptx/syntax/ast.js';
import { badInput } from '../../support/errors.js';
import { inferOrWarn } from '../inferred-inputs.js';
import { addOptions, parseLines, type SharedOptions } from '../options.js';
import { shortPath } from '../terminal/diagnostic.js';

interface InitOptions extends Pick<SharedOptions, 'corpus' | 'lines' | 'launch'> {
  readonly entry?: string;
  readonly phase?: LineRange;
  readonly whole?: boolean;
}

const EXAMPLES = `
Examples:
  splice init my-port --corpus library.dll --entry my_kernel --phase 1
  splice init my-port --phase 1-3     widen it; your code stays
  splice init my-layer --corpus library.dll --entry my_kernel --whole`;

export function registerInit(program: Command): void {
  const phase = new Option('--phase <a-b>', 'the phases to replace (default: 1)');
  const whole = new Option('--whole', 'replace the whole kernel with a code object');
  const command = program
    .command('init')
    .description('start a port with a recipe and a native source, or widen its range')
    .argument('<name>', 'the folder of the port')
    .option('--corpus <path>', 'the PTX file, folder or library that defines the kernel')
    .option('--entry <name>', 'its symbol or C++ name; not needed if there is only one')
    .addOption(phase.argParser(parseLines).conflicts('lines'))
    .addOption(whole.conflicts(['phase', 'lines']))
    .addHelpText('after', EXAMPLES);
  addOptions(command, ['lines', 'launch']).action(init);
}

async function init(folder: string, options: InitOptions): Promise<void> {
  const recipeFile = path.join(folder, RECIPE_FILE);
  const { phase, lines } = options;
  const range: PortRange = { lines, phases: phase && [phase.firstLine, phase.lastLine] };
  const { written, byHand } = fs.existsSync(recipeFile)
    ? await widen(folder, range, options)
    : await start(folder, range, options);

  for (const file of written) console.log(`wrote   ${shortPath(file)}`);
  for (const { file, text } of byHand) {
    console.log(
      `\n${shortPath(file)} no longer looks as it was generated. Give it this:\n\n${text}\n`,
    );
  }
  console.log(`next    splice --recipe ${recipeFile}`);
}

function start(folder: string, range: PortRange, options: InitOptions): Promise<Scaffolded> {
  const { corpus, launch, whole } = options;
  if (corpus === undefined) throw badInput('bad-option', 'a new port needs --corpus');
  const captured = launch === undefined ? undefined : readLaunchFolder(launch);
  return startPort(folder, {
    ...range,
    corpus,
    launch,
    whole,
    inferLaunch: (kernel) => {
      const guess = inferOrWarn(kernel);
      return guess && inferredLaunchLines(guess);
    },
    entry: options.entry ?? captured?.kernel,
  });
}

function widen(folder: string, range: PortRange, options: InitOptions): Promise<Scaffolded> {
  const isNewPort = (options.corpus ?? options.entry ?? options.launch) !== undefined;
  if (!isNewPort && (range.phases ?? range.lines)) return widenPort(folder, range);
  throw badInput('would-overwrite', 'this port exists already', {
    location: { file: path.join(folder, RECIPE_FILE) },
    hint: 'To widen it, give only --phase or --lines.',
  });
}
