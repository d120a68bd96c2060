import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { packagePath } from '../../support/package-root.js';
import { runProgram } from '../../support/run-program.js';
import { temporaryProject } from './cli.js';

it('says why a program failed that said nothing, even if it left its input unread', async () => {
  const input = new Uint8Array(2 ** 20);
  const stderrOf = async (program: string, ...args: string[]) => {
    const { failed, stderr } = await runProgram(program, args, { input });
    return failed && stderr;
  };
  expect(await stderrOf('sh', '-c', 'exit 3')).toBe(
    'Command failed with exit code 3: sh -c exit 3',
  );
  expect(await stderrOf('sh', '-c', 'kill $$')).toContain('Command was killed with SIGTERM');
  expect(await stderrOf('no-such-program')).toContain('Command failed with ENOENT');
});

it('stops a running program when its own process is told to end', async () => {
  const folder = temporaryProject();
  const module = pathToFileURL(packagePath('support', 'run-program.ts'));
  const program = `trap 'kill $!; touch stopped' TERM; sleep 30 & kill $PPID; wait`;
  const script = `
    import { runProgram } from ${JSON.stringify(module)};
    await runProgram('sh', ['-c', ${JSON.stringify(program)}], { cwd: process.argv[1] });`;
  const args = ['--import=tsx', '--input-type=module', '--eval', script, folder];
  expect(await execa(process.execPath, args, { reject: false })).toMatchObject({
    signal: 'SIGTERM',
  });
  await expect.poll(() => fs.readdirSync(folder), { timeout: 20_000 }).toEqual(['stopped']);
});
