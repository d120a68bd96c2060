import { describe, expect, it } from 'vitest';
import {
  add,
  convert,
  div,
  fma,
  fromInteger,
  mul,
  sqrt,
  sub,
} from '../../../emulator/numerics/arithmetic.js';
import { bf16, f16, f32, f64, type FloatFormat } from '../../../emulator/numerics/formats.js';
import { max, min, saturate } from '../../../emulator/numerics/min-max.js';
import { ROUNDINGS, roundToIntegral, type Rounding } from '../../../emulator/numerics/rounding.js';
import { Random } from '../../../support/random.js';
import { hex } from './registers.js';

/** An oracle that shares nothing with the code under test: it bisects the bit patterns. */
class Oracle {
  readonly sign: bigint;
  readonly infinity: bigint;
  readonly mantissaBits: bigint;
  /** `count` gives values in units of the least subnormal; this is 1. */
  readonly one: bigint;

  constructor(
    readonly width: number,
    mantissaBits: number,
  ) {
    this.mantissaBits = BigInt(mantissaBits);
    this.sign = 1n << BigInt(width - 1);
    this.infinity = this.sign - (1n << this.mantissaBits);
    this.one = this.count((this.infinity >> 1n) & this.infinity);
  }

  count(bits: bigint): bigint {
    if (bits >= this.sign) return -this.count(bits - this.sign);
    const field = bits >> this.mantissaBits;
    return field === 0n ? bits : (bits - ((field - 1n) << this.mantissaBits)) << (field - 1n);
  }

  /** `excess(h)` has the sign of |exact| - h / 2, in counts. */
  round(negative: boolean, excess: (halves: bigint) => bigint, rounding: Rounding) {
    let below = 0n;
    for (let bit = this.sign >> 1n; bit > 0n; bit >>= 1n) {
      const next = below | bit;
      if (next < this.infinity && excess(2n * this.count(next)) >= 0n) below = next;
    }
    const inexact = excess(2n * this.count(below)) > 0n;
    const pastMiddle = excess(this.count(below) + this.count(below + 1n));
    const away = {
      'nearest-even': pastMiddle > 0n || (pastMiddle === 0n && (below & 1n) === 1n),
      'nearest-away': pastMiddle >= 0n,
      zero: false,
      up: inexact && !negative,
      down: inexact && negative,
    }[rounding];
    return (negative ? this.sign : 0n) + below + (away ? 1n : 0n);
  }

  ratio(top: bigint, bottom: bigint, rounding: Rounding) {
    const size = (value: bigint) => (value < 0n ? -value : value);
    const excess = (halves: bigint) => 2n * size(top) - halves * size(bottom);
    return this.round(top < 0n !== bottom < 0n, excess, rounding);
  }

  /** Finite and not zero, often with few mantissa bits and near the middle or an end of the range. */
  draw(random: Random): bigint {
    const word = () => (BigInt(random.uint32()) << 32n) | BigInt(random.uint32());
    const mantissa = random.pick([word(), word() & word() & word() & word(), -1n, 1n, 0n]);
    const top = Number(this.infinity >> this.mantissaBits) - 1;
    const near = random.pick([0, top >> 1, top >> 1, top, random.integer(0, top)]);
    const spread = random.pick([1, Number(this.mantissaBits) + 2]);
    const field = Math.min(Math.max(near + random.integer(-spread, spread), 0), top);
    const bits =
      (BigInt(field) << this.mantissaBits) | BigInt.asUintN(Number(this.mantissaBits), mantissa);
    return (bits || 1n) + (random.chance(0.5) ? this.sign : 0n);
  }
}

describe.each([
  ['f16', f16, new Oracle(16, 10)],
  ['bf16', bf16, new Oracle(16, 7)],
  ['f32', f32, new Oracle(32, 23)],
  ['f64', f64, new Oracle(64, 52)],
] as [string, FloatFormat<number | bigint>, Oracle][])('%s', (_, format, oracle) => {
  const bitsOf = (bits: bigint) => (oracle.width === 64 ? bits : Number(bits));

  it.each(ROUNDINGS)('arithmetic rounds once, %s', (rounding) => {
    const random = new Random(6);
    const { one } = oracle;
    const ratio = (top: bigint, bottom = 1n) => {
      if (top !== 0n) return oracle.ratio(top, bottom, rounding);
      return rounding === 'down' ? oracle.sign : 0n;
    };
    for (let round = 0; round < (oracle.width === 64 ? 200 : 600); round++) {
      const drawn = [0, 1, 2].map(() => oracle.draw(random));
      const [a, b, c] = drawn.map(bitsOf);
      const [x, y, z] = drawn.map((bits) => oracle.count(bits));
      const integer = BigInt.asIntN(64, drawn[0] * drawn[1] + 1n) >> BigInt(round % 60);
      const square = 4n * (x < 0n ? -x : x) * one;
      const actual = [
        add(format, a, b, rounding, 'amd'),
        sub(format, a, b, rounding, 'amd'),
        mul(format, a, b, rounding, 'amd'),
        fma(format, a, b, c, rounding, 'amd'),
        div(format, a, b, rounding, 'amd'),
        sqrt(format, bitsOf(drawn[0] % oracle.sign), rounding, 'amd'),
        fromInteger(format, integer, rounding),
      ];
      const expected = [
        ratio(x + y),
        ratio(x - y),
        ratio(x * y, one),
        ratio(x * y + z * one, one),
        ratio(x * one, y),
        oracle.round(false, (halves) => square - halves * halves, rounding),
        oracle.ratio(integer * one, 1n, rounding),
      ];
      expect(actual.map(hex).join(), drawn.map(hex).join()).toBe(expected.map(hex).join());
    }
  });

  it('keeps the signs of zeros', () => {
    const [plus, minus, one] = [0, -0, 1].map((value) => format.encode(value));
    expect(add(format, minus, minus, 'up', 'amd')).toBe(minus);
    expect(add(format, plus, plus, 'down', 'amd')).toBe(plus);
    expect(add(format, plus, minus, 'down', 'amd')).toBe(minus);
    expect(fma(format, minus, one, plus, 'zero', 'amd')).toBe(plus);
    expect(fma(format, minus, one, minus, 'zero', 'amd')).toBe(minus);
    expect(sqrt(format, minus, 'up', 'amd')).toBe(minus);
    expect([min, max].map((pick) => pick(format, plus, minus, 'amd'))).toEqual([minus, plus]);
  });
});

it('lets an infinite f64 addend win over a product that only overflows', () => {
  const [huge, negativeInfinity] = [1e300, -Infinity].map((value) => f64.encode(value));
  expect(fma(f64, huge, huge, negativeInfinity, 'nearest-even', 'amd')).toBe(negativeInfinity);
});

describe('NaNs', () => {
  const [one, infinity, signalling, quiet] = [0x3f800000, 0x7f800000, 0xff800123, 0x7fc00456];

  it('on AMD are the first NaN operand, quieted, or else negative and empty', () => {
    expect(hex(fma(f32, one, signalling, quiet, 'zero', 'amd'))).toBe('ffc00123');
    expect(hex(mul(f32, infinity, 0, 'zero', 'amd'))).toBe('ffc00000');
    expect(hex(sub(f16, 0x7c00, 0x7c00, 'zero', 'amd'))).toBe('fe00');
    expect(hex(convert(f32, f16, 0xff812345, 'zero', 'amd'))).toBe('fe09');
  });

  it('on NVIDIA are canonical below f64', () => {
    expect(hex(add(f32, signalling, one, 'zero', 'nvidia'))).toBe('7fffffff');
    expect(hex(convert(f32, bf16, quiet, 'zero', 'nvidia'))).toBe('7fff');
  });

  it('win a minimum only as asked', () => {
    const results = (['none', 'signalling', 'all'] as const).map((winning) =>
      [signalling, quiet].map((nan) => hex(min(f32, one, nan, 'amd', winning))),
    );
    expect(results).toEqual([
      ['3f800000', '3f800000'],
      ['ffc00123', '3f800000'],
      ['ffc00123', '7fc00456'],
    ]);
    expect(hex(max(f32, signalling, quiet, 'amd'))).toBe('ffc00123');
  });

  it('saturate to +0', () => {
    const saturated = [quiet, 0x80000000, 0x3f000000, infinity].map((bits) => saturate(f32, bits));
    expect(saturated).toEqual([0, 0, 0x3f000000, one]);
  });
});

it('rounds to integral values', () => {
  const values = [-2.5, -0.25, 1.5, 2 ** 53, -Infinity];
  expect(ROUNDINGS.map((rounding) => values.map((x) => roundToIntegral(x, rounding)))).toEqual(
    [
      [-2, -0, 2],
      [-3, -0, 2],
      [-2, -0, 1],
      [-2, -0, 2],
      [-3, -1, 1],
    ].map((row) => [...row, 2 ** 53, -Infinity]),
  );
});
