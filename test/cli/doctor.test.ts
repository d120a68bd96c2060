import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { hasWideVectors } from '../../emulator/simd/host/load.js';
import { splice, temporaryProject } from '../support/cli.js';

it('gives the version of each tool that it finds, and the way to each other', async () => {
  const folder = temporaryProject();
  fs.writeFileSync(path.join(folder, 'zoc'), '#!/bin/sh\necho "Version: 1.2.3"\n', { mode: 0o755 });
  const env = { SPLICE_ZLUDA: folder, SPLICE_ZLUDA_LIBRARY: '' };
  const { status, stdout } = await splice(['doctor'], { env });
  expect(status).toBe(0);
  expect(stdout).toMatch(/^LLVM 22 +.*clang version 22\..*\n +enables build and check/m);
  expect(stdout).toContain(`ZLUDA compiler  stock zoc 1.2.3 (${folder}/zoc)\n`);
  expect(stdout).toMatch(/^ZLUDA library +not found \(optional\)\n.*\n +to get it: build ZLUDA/m);
});

it('exits with 3 without LLVM, and reports a setting that leads nowhere', async () => {
  const empty = temporaryProject();
  const env = { SPLICE_LLVM: empty, SPLICE_ZLUDA: empty };
  const { status, stdout } = await splice(['doctor', '--json'], { env });
  expect(status).toBe(3);
  expect(JSON.parse(stdout).tools.slice(1, 3)).toMatchObject([
    { name: 'LLVM 22', found: false, howToGet: expect.stringContaining('splice setup') },
    { found: false, problem: expect.stringContaining('SPLICE_ZLUDA leads to no program') },
  ]);
});

it.runIf(hasWideVectors())("says why the host's routines are not in use", async () => {
  const notAFolder = path.join(temporaryProject(), 'data');
  fs.writeFileSync(notAFolder, '');
  const routinesWith = async (env) =>
    JSON.parse((await splice(['doctor', '--json'], { env })).stdout).tools.at(-1);

  expect(await routinesWith({})).toMatchObject({ name: 'Host routines', found: true });
  expect(await routinesWith({ XDG_DATA_HOME: notAFolder })).toMatchObject({
    found: false,
    problem: expect.stringContaining(notAFolder),
  });
});
