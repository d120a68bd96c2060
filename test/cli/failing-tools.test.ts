import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { splice, temporaryProject } from '../support/cli.js';
import { llvmWith } from '../support/fake-llvm.js';
import { wholeProject } from '../support/whole-project.js';

async function buildWithLlc(script: string, env = {}) {
  const { cwd } = wholeProject();
  const args = ['build', '--recipe', 'recipe.ts', '--target', 'gfx1100', '--entry', 'scale'];
  return splice(args, { cwd, env: { SPLICE_LLVM: await llvmWith({ llc: script }), ...env } });
}

it.each([
  ['kill -KILL $$', 3, 'llc was killed by SIGKILL'],
  ['exec no-such-program', 3, 'llc could not be started'],
  ['echo "No space left on device" >&2; exit 1', 3, 'llc could not finish: No space left'],
  ['echo "LLVM ERROR: Cannot select" >&2; kill -ABRT $$', 2, 'Cannot select'],
])('a tool that ends by `%s` gives status %i', async (script, status, message) => {
  expect(await buildWithLlc(script)).toMatchObject({
    status,
    stderr: expect.stringContaining(message),
  });
});

it('stops a running compiler when splice is told to end', async () => {
  const mark = path.join(temporaryProject(), 'stopped');
  const script = `trap 'kill $!; touch "$HOME/stopped"' TERM; sleep 30 & kill $PPID; wait`;
  const { status } = await buildWithLlc(script, { HOME: path.dirname(mark) });
  expect(status).toBeUndefined();
  await expect.poll(() => fs.existsSync(mark), { timeout: 20_000 }).toBe(true);
});
