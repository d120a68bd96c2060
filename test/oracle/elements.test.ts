import { expect, it } from 'vitest';
import { WRITTEN } from '../../emulator/machine/region.js';
import { holdsInformation } from '../../oracle/compare/elements.js';

const F16 = { elementType: 'f16', elementBytes: 2 };
const COUNT = 2000;
const ONE = 0x3c00;

const BLANKS = {
  'one NaN': () => 0x7e00,
  'runs of zeros and NaNs': (index) => [0, 0xfe01, 0x8000][Math.floor(index / 700)],
  'zeros and NaNs in turn': (index) => [0x7c01, 0, 0x8000][index % 3],
};

it.each(Object.entries(BLANKS))('finds a written number anywhere among %s', (_, blankAt) => {
  const halves = new Uint16Array(COUNT);
  const values = { bytes: new Uint8Array(halves.buffer), flags: new Uint8Array(2 * COUNT) };
  for (const index of [0, 1, 511, 512, 513, 1535, 1536, COUNT - 1]) {
    halves.set(halves.map((_, at) => blankAt(at)));
    values.flags.fill(WRITTEN);
    expect(holdsInformation(values, F16)).toBe(false);
    halves[index] = ONE;
    expect(holdsInformation(values, F16)).toBe(true);
    values.flags.fill(0, 2 * index, 2 * index + 2);
    expect(holdsInformation(values, F16)).toBe(false);
  }
});

it('finds none in a stage without room', () => {
  expect(holdsInformation({ bytes: new Uint8Array(), flags: new Uint8Array() }, F16)).toBe(false);
});
