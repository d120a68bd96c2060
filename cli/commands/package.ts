import path from 'node:path';
import type { Command } from 'commander';
import { ExitStatus } from '../../support/errors.js';
import { addOptions, type SharedOptions } from '../options.js';
import { colors } from '../terminal/colors.js';
import { printJson } from '../terminal/json.js';

interface PackageCommandOptions extends Pick<SharedOptions, 'json'> {
  readonly out: string;
  readonly acceptPartial?: boolean;
}

export function registerPackage(program: Command): void {
  const command = program
    .command('package')
    .description("gather checked code objects into an override folder for d4r's ZLUDA")
    .argument('<checked...>', 'folders that `check --out` wrote')
    .requiredOption('--out <dir>', 'the override folder, which is replaced whole')
    .option('--accept-partial', 'also take builds whose verdict is partial');
  addOptions(command, ['json']).action(packageFolders);
}

async function packageFolders(sources: string[], options: PackageCommandOptions): Promise<void> {
  const { packageBuilds } = await import('../../oracle/package/override-folder.js');
  const kernels = await packageBuilds(sources, options.out, options);
  if (options.json) return printJson({ status: ExitStatus.done, kernels });
  for (const { file, originals, partial, numerics, inferredLaunch } of kernels) {
    const caveat = partial.length > 0 ? colors.yellow(`, partial (${partial.join('; ')})`) : '';
    const notes = [
      ...(numerics.some((name) => name.startsWith('wmma')) ? ['numerics: wmma'] : []),
      ...(inferredLaunch ? ['launch inferred'] : []),
    ];
    const note = notes.length > 0 ? ` (${notes.join('; ')})` : '';
    console.log(`${file}  replaces ${originals.join(', ')}${note}${caveat}`);
  }
  console.log(`wrote   ${options.out}`);
  console.log(`Set D4R_ZLUDA_NATIVE_DIR to your card's folder in ${path.resolve(options.out)}.`);
}
