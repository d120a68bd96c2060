import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { cannotRun, SpliceError } from '../../support/errors.js';
import { fileError } from '../../support/files.js';
import { keepingInterrupts } from '../../support/interrupts.js';
import { move } from '../../support/move.js';

/** From Linux's fcntl.h and fs.h. */
const AT_FDCWD = -100;
const RENAME_EXCHANGE = 2;

/** Returns whether the two have changed places. */
type Exchange = (first: string, second: string) => boolean;

/**
 * Swaps in a folder holding exactly `files`, so that none of an earlier run's files stay beside
 * them. Only for folders that splice owns: whatever else the old one held is deleted.
 */
export async function replaceFolder(
  folder: string,
  files: ReadonlyMap<string, string | Uint8Array>,
): Promise<void> {
  const exchange = await findExchange();
  const staging = `${path.resolve(folder)}.${randomBytes(6).toString('hex')}.new`;
  await keepingInterrupts(() => {
    try {
      fs.mkdirSync(staging, { recursive: true });
      for (const [name, content] of files) {
        const file = path.join(staging, name);
        fs.mkdirSync(path.dirname(file), { recursive: true });
        fs.writeFileSync(file, content);
      }
      if (!fs.existsSync(folder)) move(staging, folder);
      else if (!exchange?.(staging, folder)) replaceInTwoSteps(staging, folder);
    } catch (error) {
      throw error instanceof SpliceError ? error : fileError('write', folder, error);
    } finally {
      if (fs.existsSync(staging)) fs.rmSync(staging, { recursive: true });
    }
  });
}

/** Linux swaps two folders in one step, so even SIGKILL leaves a whole one. Node has no call for it. */
async function findExchange(): Promise<Exchange | undefined> {
  try {
    const { default: koffi } = await import('koffi');
    const libc = koffi.load('libc.so.6');
    const rename = libc.func('int renameat2(int, const char*, int, const char*, uint32_t)');
    return (first, second) => rename(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE) === 0;
  } catch {
    return undefined;
  }
}

/** For other systems, and file systems such as NFS. Between the steps there is no `folder`. */
function replaceInTwoSteps(staging: string, folder: string): void {
  const retired = `${staging}.old`;
  move(folder, retired);
  try {
    move(staging, folder);
  } catch (error) {
    move(retired, folder);
    throw error;
  }
  try {
    fs.rmSync(retired, { recursive: true });
  } catch {
    throw cannotRun('cannot-write', `${folder} is written, but this former one cannot be deleted`, {
      location: { file: retired },
      hint: 'Another program may have one of its files open.',
    });
  }
}
