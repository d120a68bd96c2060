import { expect, it } from 'vitest';
import { buffer, scalar, seededLaunch } from '../../oracle/inputs/seeded-launch.js';

function launchOf(parameters, request = {}) {
  const build = seededLaunch({ kernel: 'k', grid: [1, 1, 1], block: [1, 1, 1], parameters });
  return build({ seed: 1, data: 'gentle', ...request });
}

const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString('hex');

it('lays parameters out at their alignment, unless they name an offset', () => {
  const launch = launchOf([
    scalar('s16', -2),
    scalar('f32', 1),
    buffer('x', 'u8', 1),
    scalar('s64', -2n, { offset: 24 }),
  ]);
  expect(hex(launch.args)).toBe(`feff00000000803f${'00'.repeat(16)}feffffffffffffff`);
  expect(launch.pointers).toEqual([{ argumentOffset: 8, allocation: 0, offset: 0 }]);
});

it.each([
  ['e4m3', '3c'],
  ['e5m2', '3e'],
  ['f16', '003e'],
  ['bf16', 'c03f'],
  ['f32', '0000c03f'],
  ['f64', '000000000000f83f'],
] as const)('writes 1.5 as %s', (type, bytes) => {
  expect(hex(launchOf([buffer('x', type, 1, { values: () => 1.5 })]).allocations[0].bytes)).toBe(
    bytes,
  );
});

it('gives the same bytes for a seed, and others for another', () => {
  const bytes = (seed: number) =>
    hex(launchOf([buffer('x', 'f32', 8)], { seed }).allocations[0].bytes);
  expect(bytes(5)).toBe(bytes(5));
  expect(bytes(5)).not.toBe(bytes(6));
});

it('fills edge data with zeros of both signs, subnormals and limits', () => {
  const [halves, words] = launchOf([buffer('x', 'f16', 500), buffer('y', 's32', 100)], {
    data: 'edge',
  }).allocations.map(({ bytes }) => new Uint8Array(bytes).buffer);
  expect([...new Uint16Array(halves)]).toEqual(
    expect.arrayContaining([0, 0x8000, 1, 0x3ff, 0x400, 0x3bff]),
  );
  expect(new Set(new Int32Array(words))).toEqual(new Set([0, 1, -1, 2 ** 31 - 1, -(2 ** 31)]));
});

it('refuses an unknown type or an absurd size', () => {
  expect(() => buffer('x', 'half' as never, 1)).toThrow("'half' is not an element type");
  expect(() => buffer('x', 'f32', 2 ** 30)).toThrow('the limit is 1 GiB');
});
