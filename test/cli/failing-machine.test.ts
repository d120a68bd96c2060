import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { packagePath } from '../../support/package-root.js';
import { wholeProject } from '../support/whole-project.js';

/** Checks a right port. `shell` runs the command as "$@", and `hook` runs first in each thread. */
async function check({ shell = 'exec "$@"', hook = '', args = [] }) {
  const { cwd, at } = wholeProject();
  fs.writeFileSync(at('hook.cjs'), hook);
  const command = [process.execPath, '--require', at('hook.cjs'), packagePath('dist/cli/main.js')];
  const recipe = ['--recipe', 'recipe.ts', '--target', 'gfx1100', '--entry', 'scale', ...args];
  const result = await execa('sh', ['-c', shell, 'sh', ...command, ...recipe], {
    cwd,
    reject: false,
  });
  expect(result.stderr).not.toMatch(/^ *at .*:\d/m);
  return result;
}

/** Only the first call fails: the pool makes one of its own as it reports the failure. */
const inWorker = (code: string) => ({
  hook: `const { add } = Atomics;
    if (!require('node:worker_threads').isMainThread) Atomics.add = () => { Atomics.add = add; ${code} };`,
  args: ['--jobs', '2'],
});

const failingWrite = (name: string, action: string) => ({
  hook: `const fs = require('node:fs');
    const write = fs.writeFileSync;
    fs.writeFileSync = (file, data) => { if (file.includes('${name}')) { ${action} } write(file, data); };`,
  args: ['--out', 'out'],
});
const DISK_FULL = "throw Object.assign(new Error('ENOSPC'), { code: 'ENOSPC', syscall: 'write' });";

it.runIf(process.platform === 'linux').each([
  ['a full standard output', { shell: 'exec "$@" >/dev/full' }, 'stdout: cannot write'],
  ['a full disk under --out', failingWrite('report.json', DISK_FULL), 'the disk is full'],
  ['a full temporary folder', failingWrite('splice_cut.h', DISK_FULL), 'ENOSPC'],
  ['too little address space', { shell: 'ulimit -v 2500000; exec "$@"' }, 'out of memory'],
  ['a worker that throws', inWorker('throw new TypeError("broken");'), 'unexpected error: broken'],
  ['a worker that ends', inWorker('process.exit(1);'), 'left waiting'],
  [
    'a worker that cannot start',
    {
      ...inWorker(''),
      hook: `if (!require('node:worker_threads').isMainThread) throw Error('no');`,
    },
    'unexpected error',
  ],
])('%s gives status 3', async (_, setting, message) => {
  expect(await check(setting)).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining(message),
  });
});

it('an interrupt while a file is written ends the command', async () => {
  const setting = failingWrite('report.json', "process.kill(process.pid, 'SIGINT');");
  expect(await check(setting)).toMatchObject({ signal: 'SIGINT' });
});

it('an interrupt is not lost when a tool ends while the thread is busy', async () => {
  const script = `
    import { runLlvm } from ${JSON.stringify(pathToFileURL(packagePath('support', 'llvm.ts')))};
    import { execFileSync } from 'node:child_process';
    import { subscribe } from 'node:diagnostics_channel';
    await runLlvm('opt', ['--version']);
    subscribe('child_process', ({ process: tool }) =>
      tool.once('exit', () => execFileSync('sh', ['-c', 'kill -INT $PPID'])),
    );
    await runLlvm('opt', ['--version']);`;
  const args = ['--import=tsx', '--input-type=module', '--eval', script];
  expect(await execa(process.execPath, args, { reject: false })).toMatchObject({
    signal: 'SIGINT',
  });
});
