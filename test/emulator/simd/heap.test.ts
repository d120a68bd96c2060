import { expect, it } from 'vitest';
import { Arena } from '../../../emulator/simd/heap.js';

it('joins released spans, whatever the order of release', () => {
  const arenas = [new Arena(), new Arena(), new Arena()];
  const starts = arenas.map((arena) => arena.allocate(100));
  expect(starts.map((start) => start - starts[0])).toEqual([0, 128, 256]);
  new Arena().allocate(1);
  for (const index of [0, 2, 1]) arenas[index].release();
  expect(new Arena().allocate(384)).toBe(starts[0]);
});

it('says when the heap is full', () => {
  expect(() => new Arena().allocate(2 ** 31)).toThrow('the emulator holds 2 GiB');
});
