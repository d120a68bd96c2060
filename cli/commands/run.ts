import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { GUESSED_SAMPLER } from '../../emulator/machine/images/sampling.js';
import { MANIFEST_FILE } from '../../oracle/launch-folder/format.js';
import { readLaunchFolder } from '../../oracle/launch-folder/read.js';
import { writeAllocations } from '../../oracle/launch-folder/write.js';
import { replay } from '../../oracle/replay.js';
import { badInput, ExitStatus } from '../../support/errors.js';
import { counted } from '../terminal/layout.js';
import { addOptions, singleTarget, type SharedOptions } from '../options.js';
import { formatProblems } from '../terminal/diagnostic.js';
import { printJson } from '../terminal/json.js';
import { withProgress } from '../terminal/progress.js';

interface RunCommandOptions extends Omit<SharedOptions, 'recipe'> {
  readonly launch: string;
  readonly out: string;
  readonly allowFindings?: boolean;
  readonly allowDoubts?: boolean;
}

export function registerRun(program: Command): void {
  const command = program
    .command('run')
    .description('replay one launch, and write its allocations as they stand after it')
    .argument('<module>', 'PTX (a file, folder or library) or an AMD code object')
    .requiredOption('--launch <dir>', 'a launch folder to run')
    .requiredOption('--out <dir>', 'the folder to write alloc-N.bin to')
    .option('--allow-findings', 'report races and the like, but exit with 0')
    .option('--allow-doubts', 'run code on which the zluda profile may differ from ZLUDA');
  addOptions(command, ['numerics', 'target', 'backend', 'jobs', 'maxInstructions', 'json']);
  command.action(run);
}

async function run(module: string, options: RunCommandOptions): Promise<void> {
  if (fs.existsSync(path.join(options.out, MANIFEST_FILE))) {
    throw badInput('bad-option', '--out is a launch folder, whose inputs would be overwritten');
  }
  const target = singleTarget(options);
  const launch = readLaunchFolder(options.launch);
  const { allocations, ...result } = await withProgress(({ show }) =>
    replay(module, launch, { ...options, target, onProgress: show }),
  );
  writeAllocations(options.out, allocations);

  const failed = result.findings.length > 0 && !options.allowFindings;
  const status = failed ? ExitStatus.failed : ExitStatus.done;
  process.exitCode = status;
  if (options.json) return printJson({ status, ...result });
  const written = `${counted(allocations.length, 'allocation')} to ${options.out}`;
  console.log(`ran ${launch.kernel} (numerics: ${result.numerics}) and wrote ${written}`);
  if (result.approximations.includes(GUESSED_SAMPLER)) {
    console.error('warning: a texture has no `sampler` line, so its sampler is a guess');
  }
  for (const finding of formatProblems(result.findings)) console.error(finding);
}
