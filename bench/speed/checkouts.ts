/** The enc5 check of a built checkout, which may be of another version. */
import fs from 'node:fs';
import path from 'node:path';
import { writeLaunchFolder } from '../../oracle/launch-folder/write.js';
import { enc5Launch } from '../../recipes/swin-enc5/launch.js';
import { requireLlvm } from '../../support/llvm.js';
import { timeSplice, type FinishedCommand, type ProcessOptions } from './processes.js';

const CHECK = ['--recipe', 'swin-enc5', '--target', 'gfx1100', '--zluda', 'none'];
const NEEDED_TO_RUN = ['package.json', 'dist', 'native-kernels', 'corpus/modules', 'emulator'];

export interface Checkout {
  readonly folder: string;
  /** Anything but a match fails it. */
  check(args: readonly string[], on?: ProcessOptions): Promise<FinishedCommand>;
}

/** A copy that a benchmark may edit, with an empty cache of its own. */
export async function copyCheckout(original: string, scratch: string): Promise<Checkout> {
  const checkout = fs.mkdtempSync(path.join(scratch, 'checkout-'));
  for (const name of NEEDED_TO_RUN) {
    fs.cpSync(path.join(original, name), path.join(checkout, name), { recursive: true });
  }
  fs.symlinkSync(path.join(original, 'node_modules'), path.join(checkout, 'node_modules'));
  const llvm = await requireLlvm();
  const env = { SPLICE_CACHE: path.join(checkout, 'cache'), SPLICE_LLVM: llvm.folder };
  return {
    folder: checkout,
    check: (args, on) => timeSplice([...CHECK, ...args], { checkout, env, ...on }),
  };
}

/** The arguments for a launch on gentle data, with a block for each window of 8 by 8 tokens. */
export function launchArguments(scratch: string, across: number, down: number): string[] {
  const folder = path.join(scratch, `launch-${across}x${down}`);
  const field = { width: 8 * across, height: 8 * down - 1 };
  writeLaunchFolder(folder, enc5Launch({ seed: 1, data: 'gentle', ...field }));
  return ['--launch', folder];
}
