import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { GUESSED_SAMPLER } from '../../emulator/machine/images/sampling.js';
import { compareWithExpected } from '../../oracle/launch-folder/expected.js';
import { EXPECTED_FOLDER, MANIFEST_FILE } from '../../oracle/launch-folder/format.js';
import { readLaunchFolder } from '../../oracle/launch-folder/read.js';
import { writeAllocations } from '../../oracle/launch-folder/write.js';
import { replay } from '../../oracle/replay.js';
import { badInput, ExitStatus } from '../../support/errors.js';
import { isSameFile } from '../../support/paths.js';
import { formatExpected } from '../terminal/capture.js';
import { counted } from '../terminal/layout.js';
import { addOptions, singleTarget, type SharedOptions } from '../options.js';
import { formatProblems } from '../terminal/diagnostic.js';
import { printJson } from '../terminal/json.js';
import { withProgress } from '../terminal/progress.js';

interface RunCommandOptions extends Omit<SharedOptions, 'recipe'> {
  readonly launch: string;
  readonly out?: string;
  readonly expected: boolean;
  readonly allowFindings?: boolean;
  readonly allowDoubts?: boolean;
}

export function registerRun(program: Command): void {
  const command = program
    .command('run')
    .description("replay one launch, and compare the result with its folder's expected/")
    .argument('<module>', 'PTX (a file, folder or library) or an AMD code object')
    .requiredOption('--launch <dir>', 'a launch folder to run')
    .option('--out <dir>', 'write the allocations after the launch to alloc-N.bin there')
    .option('--no-expected', 'do not compare with expected/')
    .option('--allow-findings', 'report races and the like, but exit with 0')
    .option('--allow-doubts', 'run code on which the zluda profile may differ from ZLUDA');
  addOptions(command, ['numerics', 'target', 'backend', 'jobs', 'maxInstructions', 'json']);
  command.action(run);
}

function checkOut(out: string, { launch, expected }: RunCommandOptions): void {
  if (fs.existsSync(path.join(out, MANIFEST_FILE))) {
    throw badInput('bad-option', '--out is a launch folder, whose inputs would be overwritten');
  }
  if (expected && isSameFile(out, path.join(launch, EXPECTED_FOLDER))) {
    throw badInput('bad-option', "--out is the launch's expected/, which would be overwritten", {
      hint: 'To replace it, add --no-expected.',
    });
  }
}

async function run(module: string, options: RunCommandOptions): Promise<void> {
  const { out } = options;
  if (out !== undefined) checkOut(out, options);
  const target = singleTarget(options);
  const launch = readLaunchFolder(options.launch);
  const { allocations, variables, ...result } = await withProgress(({ show }) =>
    replay(module, launch, { ...options, target, onProgress: show }),
  );
  const expected = options.expected
    ? compareWithExpected(options.launch, launch, { allocations, variables })
    : [];
  if (out !== undefined) writeAllocations(out, allocations);

  const differs = expected.some(({ different }) => different > 0);
  const failed = differs || (result.findings.length > 0 && !options.allowFindings);
  const status = failed ? ExitStatus.failed : ExitStatus.done;
  process.exitCode = status;
  if (options.json) return printJson({ status, ...result, expected });
  const written = out && ` and wrote ${counted(allocations.length, 'allocation')} to ${out}`;
  console.log(`ran ${launch.kernel} (numerics: ${result.numerics})${written ?? ''}`);
  if (expected.length > 0) console.log(formatExpected(expected, result.approximations).join('\n'));
  if (result.approximations.includes(GUESSED_SAMPLER)) {
    console.error('warning: a texture has no `sampler` line, so its sampler is a guess');
  }
  for (const finding of formatProblems(result.findings)) console.error(finding);
}
