import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';

export async function withTemporaryFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), 'splice-'));
  try {
    return await use(folder);
  } finally {
    // On Windows a program that was just stopped, or a virus scanner, may still hold a file.
    await fs.rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
