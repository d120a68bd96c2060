import type { Command } from 'commander';
import { capture } from '../../oracle/capture/capture.js';
import { integerParser } from '../options.js';
import { formatCapture } from '../terminal/capture.js';

const MIB = 2 ** 20;
const DEFAULT_PER_KERNEL = 8;
const DEFAULT_MAX_MIB = 4096;
const DEFAULT_WAIT_SECONDS = 30;

interface CaptureCommandOptions {
  readonly out: string;
  readonly match?: string;
  readonly limit?: number;
  readonly perKernel?: number;
  readonly maxSize: number;
  readonly corpus?: string;
  readonly wait: number;
}

const EXAMPLES = `
Examples:
  splice capture --out launches -- ./program --its-option
  splice capture --out launches --match attention --limit 2 -- python model.py

The exit status is the program's own.`;

export function registerCapture(program: Command): void {
  const count = integerParser(1, 2 ** 31);
  program
    .command('capture')
    .description("run a CUDA program, and record its kernels' launches as launch folders")
    .argument('<command...>', 'the program and its arguments, after --')
    .requiredOption('--out <dir>', 'a new or empty folder, to write <n>-<kernel>/ to')
    .option('--match <text>', 'only kernels whose symbol or C++ name contains this')
    .option('--limit <n>', 'record at most this many launches in all', count)
    .option(
      '--per-kernel <n>',
      `and at most this many of each kernel (default: ${DEFAULT_PER_KERNEL}, without --limit)`,
      count,
    )
    .option('--max-size <MiB>', 'the most disk space to use', count, DEFAULT_MAX_MIB)
    .option('--corpus <path>', 'PTX for the kernels that the program loads as machine code')
    .option(
      '--wait <seconds>',
      'how long a recording waits for the card',
      count,
      DEFAULT_WAIT_SECONDS,
    )
    .addHelpText('after', EXAMPLES)
    .action(run);
}

async function run(command: string[], options: CaptureCommandOptions): Promise<void> {
  const { limit, perKernel = limit ?? DEFAULT_PER_KERNEL } = options;
  const result = await capture(command, {
    ...options,
    limit: limit ?? Infinity,
    perKernel,
    maxBytes: options.maxSize * MIB,
    waitSeconds: options.wait,
  });
  process.exitCode = result.ending.status;
  // Standard output is the program's.
  console.error((await formatCapture(result, options.out)).join('\n'));
}
