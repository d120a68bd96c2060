import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { findEntryModule } from '../../corpus/lookup.js';
import { isBuffer, launchOfGuess, type GuessedParameter } from '../../oracle/infer/guess.js';
import { inferLaunch } from '../../oracle/infer/infer-launch.js';
import { MANIFEST_FILE } from '../../oracle/launch-folder/format.js';
import { writeLaunchFolder } from '../../oracle/launch-folder/write.js';
import { analyseKernel } from '../../splicer/kernel.js';
import { badInput } from '../../support/errors.js';
import { shortPath } from '../terminal/diagnostic.js';
import { table } from '../terminal/layout.js';

interface LaunchOptions {
  readonly corpus: string;
  readonly entry?: string;
  readonly out: string;
}

export function registerLaunch(program: Command): void {
  program
    .command('launch')
    .description("infer a launch from a kernel's PTX, and write it as a launch folder")
    .requiredOption('--corpus <path>', 'the PTX file, folder or library that defines the kernel')
    .option('--entry <name>', 'its symbol or C++ name; not needed if there is only one')
    .requiredOption('--out <dir>', 'the launch folder to write')
    .action(launch);
}

async function launch({ corpus, entry: name, out }: LaunchOptions): Promise<void> {
  if (fs.existsSync(path.join(out, MANIFEST_FILE))) {
    throw badInput('would-overwrite', 'this is a launch folder already', {
      location: { file: out },
    });
  }
  const { module, entry } = await findEntryModule(corpus, name);
  const { guess, covered } = inferLaunch(analyseKernel(module, entry));
  writeLaunchFolder(out, launchOfGuess(guess));

  const { grid, block, dynamicSharedBytes, parameters } = guess;
  const columns = [
    { title: 'offset', cell: ({ offset }: GuessedParameter) => offset },
    { title: 'line', cell: ({ line }: GuessedParameter) => line },
    { title: 'parameter', cell: describeParameter },
  ];
  const lines = [
    `inferred grid (${grid.join()}) x block (${block.join()}), ${dynamicSharedBytes} bytes of dynamic shared memory`,
    ...table(columns, parameters),
    `it runs ${Math.floor(100 * covered)}% of the kernel's instructions`,
    `wrote   ${shortPath(out)}`,
  ];
  console.log(lines.join('\n'));
}

function describeParameter(parameter: GuessedParameter): string {
  const { type } = parameter;
  return isBuffer(parameter)
    ? `a buffer of ${parameter.count} ${type}`
    : `${type} ${parameter.value}`;
}
