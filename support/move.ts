import fs from 'node:fs';
import { isWindows } from './find-programs.js';

/** What Windows answers while another program has either file open. */
export const IN_USE_CODES: readonly string[] = ['EPERM', 'EBUSY'];

/** About a second in all. */
const WAITS_MS = [10, 30, 100, 300, 600];

/**
 * Renames in one step. On Windows that fails while a virus scanner or another check reads a file,
 * which is soon over, so it is tried again.
 */
export function move(from: string, to: string): void {
  for (const wait of isWindows() ? WAITS_MS : []) {
    try {
      return fs.renameSync(from, to);
    } catch (error) {
      if (!IN_USE_CODES.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
      sleep(wait);
    }
  }
  fs.renameSync(from, to);
}

function sleep(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}
