import fs from 'node:fs';
import path from 'node:path';
import { expect, it, vi } from 'vitest';
import { cached, digestOf, MAX_KIND_BYTES, sha256 } from '../../support/cache.js';
import { ownCache } from './own-cache.js';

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

it('makes an entry once for requests at the same time, and again after a failure', async () => {
  ownCache();
  const produce = vi.fn(async () => new Uint8Array([7]));
  produce.mockRejectedValueOnce(new Error('failed'));
  const twice = () => Promise.all([1, 2].map(() => cached('kind', ['shared'], produce)));
  await expect(twice()).rejects.toThrow('failed');
  expect((await twice()).map(([byte]) => byte)).toEqual([7, 7]);
  expect(produce).toHaveBeenCalledTimes(2);
});

it('gives data that differs another digest, also where JSON would write the same', () => {
  const values = [0, -0, NaN, Infinity, -Infinity, null, '0', Uint8Array.of(0), Uint8Array.of(1)];
  const holders = [
    (value) => ({ first: value }),
    (value) => ({ second: value }),
    (value) => new Set([[value]]),
    (value) => new Map([['key', value]]),
  ];
  const data = holders.flatMap((holding) => values.map(holding));
  expect(new Set(data.map(digestOf)).size).toBe(data.length);
  expect(structuredClone(data).map(digestOf)).toEqual(data.map(digestOf));
});
