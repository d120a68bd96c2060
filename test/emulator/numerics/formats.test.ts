import { describe, expect, it } from 'vitest';
import { bf16, e4m3, e5m2, f16, f32, f64, tf32 } from '../../../emulator/numerics/formats.js';

describe.each([
  ['f16', f16, 2 ** -24, 65504, 2046],
  ['bf16', bf16, 2 ** -133, 255 * 2 ** 120, 254],
  ['e4m3', e4m3, 2 ** -9, 448, 2],
  ['e5m2', e5m2, 2 ** -16, 57344, 6],
])('%s', (_, format, least, largest, nans) => {
  const patterns = Array.from({ length: 2 ** format.width }, (_, bits) => bits);
  const numbers = patterns.filter((bits) => !format.isNan(bits));

  it('has the published range', () => {
    expect([format.decode(1), format.largestValue]).toEqual([least, largest]);
    expect(patterns.length - numbers.length).toBe(nans);
  });

  it('encodes every number back to its bits', () => {
    expect(numbers.filter((bits) => format.encode(format.decode(bits), 'up') !== bits)).toEqual([]);
  });

  it('sends every tie to the even neighbour', () => {
    const wrong = numbers.filter((bits) => {
      const tie = (format.decode(bits) + format.decode(bits + 1)) / 2;
      return Number.isFinite(tie) && format.encode(tie) !== bits + (bits & 1);
    });
    expect(wrong).toEqual([]);
  });
});

it('overflows e4m3 to NaN unless it saturates', () => {
  const values = [464, 465, -1e9, Infinity, NaN];
  expect(values.map((value) => e4m3.encode(value))).toEqual([0x7e, 0x7f, 0xff, 0x7f, 0x7f]);
  expect(values.map((value) => e4m3.encodeFinite(value))).toEqual([0x7e, 0x7e, 0xfe, 0x7e, 0x7f]);
});

it.each(Object.entries({ f16, bf16, e4m3, e5m2 }))(
  'encodes many %s as it does one',
  (_, format) => {
    // Every sign and exponent, with the top bits that decide a rounding, on and around each tie.
    const words = Uint32Array.from({ length: 3 * 2 ** 16 }, (_, index) => {
      const top = Math.floor(index / 3);
      return ((top >> 7) << 23) + ((top & 127) << (top & 4 ? 16 : 12)) + (index % 3) - 1;
    });
    const values = new Float32Array(words.buffer);
    const encoded = format.encodeAllFinite(values);
    expect(words.filter((_, at) => encoded[at] !== format.encodeFinite(values[at]))).toHaveLength(
      0,
    );
  },
);

it('keeps tf32 in the top 19 bits', () => {
  expect(tf32.decode(0xbf803fff)).toBe(-1 - 2 ** -10);
  expect(tf32.encode(1 + 2 ** -11, 'nearest-away')).toBe(0x3f802000);
});

it('flushes subnormals to the zero of their sign', () => {
  expect([0x807fffff, 0x00800000].map((bits) => f32.flush(bits))).toEqual([0x80000000, 0x00800000]);
  expect(f16.flush(0x123403ff)).toBe(0);
  expect(f64.flush(0x8000000000000001n)).toBe(0x8000000000000000n);
});
