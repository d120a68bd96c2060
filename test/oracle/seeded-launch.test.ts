import { expect, it } from 'vitest';
import { buffer, records, scalar, seededLaunch } from '../../oracle/inputs/seeded-launch.js';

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

it('packs the fields of records, each with its own type and values', () => {
  const fields = [
    { type: 'f16', values: (index) => index + 1 },
    { type: 's8', count: 3, values: (index) => -index },
  ];
  const [{ bytes, elementType }] = launchOf([records('blocks', 2, fields)]).allocations;
  expect([hex(bytes), elementType]).toEqual(['003c00fffe' + '0040fdfcfb', undefined]);
});

it('fills a field without values from the data set', () => {
  const blocks = records('blocks', 200, [{ type: 'u8', values: () => 7 }, { type: 'f32' }]);
  const largest = (data: string) => {
    const bytes = Buffer.from(launchOf([blocks], { data }).allocations[0].bytes);
    return Math.max(...Array.from({ length: 200 }, (_, at) => bytes.readFloatLE(5 * at + 1)));
  };
  expect(largest('gentle')).toBeLessThan(4);
  expect(largest('harsh')).toBe(32);
});

it.each([
  [1.5, [{ type: 'f16' }], /positive integers/],
  [2, [], /needs fields/],
  [2, [{ type: 'u8', count: 0 }], /positive integers/],
  [2, [{ type: 'half' }], /not an element type/],
])('refuses %d records of %j', (count, fields, message) => {
  expect(() => records('blocks', count, fields)).toThrow(message);
});
