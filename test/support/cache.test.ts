import fs from 'node:fs';
import path from 'node:path';
import { expect, it, vi } from 'vitest';
import { cached, MAX_KIND_BYTES, sha256 } from '../../support/cache.js';
import { recallVersion } from '../../support/clang-version.js';
import { runProgram } from '../../support/run-program.js';
import { temporaryProject } from './cli.js';
import { ownCache } from './own-cache.js';

vi.mock('../../support/run-program.js', { spy: true });

it('removes its own entries that were used longest ago, once a folder is over the limit', async () => {
  const cache = ownCache();
  const small = vi.fn(async () => Buffer.from('small'));
  await cached('kind', ['used again'], small);
  await cached('kind', ['forgotten'], small);
  const [usedAgain] = cache
    .entries('kind')
    .filter((file) => file.endsWith(sha256(sha256('used again'))));
  for (const file of cache.entries('kind')) fs.utimesSync(file, 1, 1);
  const sparse = (name: string, time: number) => {
    const file = path.join(cache.folder, 'kind', name);
    fs.writeFileSync(file, '');
    fs.truncateSync(file, MAX_KIND_BYTES / 2);
    fs.utimesSync(file, time, time);
    return file;
  };
  const [foreign, , newer] = [sparse('notes', 2), sparse(sha256('a'), 3), sparse(sha256('b'), 4)];

  await cached('kind', ['used again'], small);
  await cached('kind', ['large'], async () => new Uint8Array(MAX_KIND_BYTES / 32));
  expect(small).toHaveBeenCalledTimes(2);
  expect(cache.entries('kind')).toHaveLength(4);
  expect(cache.entries('kind')).toEqual(expect.arrayContaining([usedAgain, foreign, newer]));
});

it('asks clang for its version again if it or its libraries changed, or if it is a script', async () => {
  const cache = ownCache();
  const folder = temporaryProject({ 'bin/clang': 'binary', 'lib/libLLVM.so': '' });
  const clang = path.join(folder, 'bin', 'clang');
  const recallWhenItIs = (version: string) => {
    const stdout = Buffer.from(`${version}\nTarget`);
    vi.mocked(runProgram).mockResolvedValue({ failed: false, stdout, stderr: '' });
    return recallVersion(clang);
  };
  expect([await recallWhenItIs('22.1'), await recallWhenItIs('22.2')]).toEqual(['22.1', '22.1']);
  cache.damage('llvm-version');
  expect(await recallWhenItIs('22.3')).toBe('22.3');
  fs.writeFileSync(clang, 'another binary');
  expect(await recallWhenItIs('22.4')).toBe('22.4');
  fs.utimesSync(path.join(folder, 'lib'), 1, 1);
  expect([await recallWhenItIs(''), await recallWhenItIs('22.5')]).toEqual(['', '22.5']);
  fs.writeFileSync(clang, '#!/bin/sh');
  expect([await recallWhenItIs('22.6'), await recallWhenItIs('22.7')]).toEqual(['22.6', '22.7']);
});
