import { describe, expect, it } from 'vitest';
import { enc5Launch } from '../../../recipes/swin-enc5/launch.js';
import { SpliceError } from '../../../support/errors.js';
import { readInputs } from './model-inputs.js';

const small = { seed: 1, data: 'gentle', width: 8, height: 8 } as const;

describe('enc5Launch', () => {
  it.each([
    ['gentle', 0],
    ['harsh', 1],
  ] as const)('has the recorded shape with %s data', (data, shiftY) => {
    const launch = enc5Launch({ seed: 1, data });
    expect(launch).toMatchObject({ grid: [5, 3, 1], block: [32, 1, 8] });
    expect(launch.args).toHaveLength(144);
    expect(readInputs(launch)).toMatchObject({ width: 40, height: 23, shiftX: 0, shiftY });
    expect(launch.allocations.map(({ name, bytes }) => [name, bytes.length])).toEqual([
      ['input tokens', 147200],
      ['weights', 431136],
      ['output tokens', 147200],
      ['source image', 7360],
      ['filtered image', 7360],
    ]);
  });

  it('covers the tokens with windows, whatever the shift', () => {
    expect(enc5Launch({ seed: 1, data: 'harsh', shift: 4 }).grid).toEqual([6, 4, 1]);
    expect(enc5Launch({ ...small, shift: [0, 4] }).grid).toEqual([1, 2, 1]);
  });

  it.each(['gentle', 'harsh'] as const)('draws every %s buffer from the seed', (data) => {
    const [first, again, other] = [1, 1, 2].map((seed) => enc5Launch({ ...small, data, seed }));
    first.allocations.forEach(({ bytes }, index) => {
      expect(Buffer.compare(bytes, again.allocations[index].bytes)).toBe(0);
      expect(Buffer.compare(bytes, other.allocations[index].bytes)).not.toBe(0);
    });
  });

  it.each([
    [
      { width: 4 },
      'a width of 4 with shift 0 reaches 8 tokens from the origin, but the layer mirrors only 6',
    ],
    [
      { height: 6, shift: 4 },
      'a height of 6 with shift 4 reaches 12 tokens from the origin, but the layer mirrors only 10',
    ],
    [{ width: 0 }, 'the width must be a whole number from 1 to 1024, not 0'],
    [{ height: 1e6 }, 'the height must be a whole number from 1 to 1024, not 1000000'],
    [{ shift: 8 }, 'the shift must be a whole number from 0 to 7, not 8'],
    [{ shift: 0.5 }, 'the shift must be a whole number from 0 to 7, not 0.5'],
  ])('rejects %o', (geometry, message) => {
    const make = () => enc5Launch({ ...small, ...geometry });
    expect(make).toThrow(SpliceError);
    expect(make).toThrow(message);
  });

  it('accepts the least extent that one reflection covers', () => {
    expect(enc5Launch({ ...small, width: 5, height: 5 }).grid).toEqual([1, 1, 1]);
  });
});
