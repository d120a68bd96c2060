import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { packagePath } from '../../support/package-root.js';

/** Runs the built `splice` binary as a user would. */
export async function splice(
  args: string[],
  options: { cwd?: string; env?: NodeJS.ProcessEnv } = {},
) {
  const { exitCode, stdout, stderr } = await execa(
    process.execPath,
    [packagePath('dist', 'cli', 'main.js'), ...args],
    { ...options, reject: false },
  );
  return { status: exitCode, stdout, stderr };
}

/** A folder that holds `files`, and is removed when the current test ends. */
export function temporaryProject(files: Record<string, string | Uint8Array> = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'splice test-')));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content);
  }
  return folder;
}
