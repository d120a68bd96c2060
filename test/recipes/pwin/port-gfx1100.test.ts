import fs from 'node:fs';
import { expect, it } from 'vitest';
import { packagePath } from '../../../support/package-root.js';
import { splice, temporaryProject } from '../../support/cli.js';
import { checkLayersOn } from './port-checks.js';

checkLayersOn('gfx1100', 'pwin-enc0');

// With four heads, the original's block is also the stand-in's.
it("compares only buffers on a user's module, and says so", async () => {
  const standIn = fs.readFileSync(packagePath('corpus', 'modules', 'pwin.ptx'), 'utf8');
  const cwd = temporaryProject({ 'mine.ptx': `// Not the stand-in.\n${standIn}` });
  const options = '--corpus mine.ptx --target gfx1100 --data gentle --blocks 1 --no-derive'.split(
    ' ',
  );
  const { status, stdout } = await splice(['--recipe', 'pwin-enc3', ...options], { cwd });
  expect(stdout).toContain('buffers only');
  expect(stdout).toContain("the taps follow the stand-in's split of the work");
  expect(status).toBe(0);
});
