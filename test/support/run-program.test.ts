import { expect, it } from 'vitest';
import { runProgram } from '../../support/run-program.js';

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
