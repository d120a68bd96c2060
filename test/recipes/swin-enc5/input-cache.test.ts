import { expect, it } from 'vitest';
import { enc5Launch } from '../../../recipes/swin-enc5/launch.js';
import { sha256 } from '../../../support/cache.js';
import { ownCache } from '../../support/own-cache.js';

const launchWith = (changes = {}) =>
  enc5Launch({ seed: 1, data: 'harsh', width: 8, height: 8, shift: 0, ...changes });
const tokensWith = (changes = {}) => sha256(launchWith(changes).allocations[0].bytes);

it('keeps inputs by every option, and makes damaged ones again', () => {
  const cache = ownCache();
  const changes = [{}, { seed: 2 }, { data: 'gentle' }, { width: 9 }, { height: 9 }, { shift: 2 }];
  const digests = changes.map(tokensWith);
  expect(new Set(digests).size).toBe(changes.length);
  expect(tokensWith()).toBe(digests[0]);
  expect(cache.entries('inputs')).toHaveLength(changes.length);

  const weights = () => sha256(launchWith().allocations[1].bytes);
  const before = weights();
  cache.damage('inputs');
  expect(weights()).toBe(before);
});

it('gives each allocation a buffer of its own', () => {
  for (const { bytes } of launchWith().allocations)
    expect(bytes.buffer.byteLength).toBe(bytes.length);
});
