import { bf16, e4m3, e5m2, f16, f32, f64, tf32 } from '../../emulator/numerics/formats.js';
import type { FloatFormat, NarrowFormat } from '../../emulator/numerics/formats.js';
import { powerOfTwo } from '../../emulator/numerics/rounding.js';
import type { Random } from '../../support/random.js';
import { randomBits, type Values, type Width } from './values.js';

/** A format whose bits are a bigint at every width. */
export interface WideFormat extends Pick<
  FloatFormat<bigint>,
  'width' | 'mantissaBits' | 'minExponent' | 'maxExponent' | 'decode'
> {
  encode(value: number): bigint;
}

function widen(format: NarrowFormat): WideFormat {
  const { width, mantissaBits, minExponent, maxExponent } = format;
  return {
    width,
    mantissaBits,
    minExponent,
    maxExponent,
    decode: (bits) => format.decode(Number(bits)),
    encode: (value) => BigInt(format.encode(value) >>> 0),
  };
}

export const FLOAT_FORMATS: Readonly<Record<string, WideFormat>> = {
  f16: widen(f16),
  bf16: widen(bf16),
  f32: widen(f32),
  f64,
};

export function floats(format: WideFormat): Values {
  const near = (value: number): bigint[] =>
    [value, -value].flatMap((signed) => {
      const bits = format.encode(signed);
      return [bits, bits - 1n, bits + 1n].map((each) => BigInt.asUintN(format.width, each));
    });
  const edges = new Set([...specialValues(format), ...conversionBoundaries().flatMap(near)]);
  return {
    width: format.width as Width,
    edges: [...edges],
    draw: (random, earlier) =>
      earlier.length > 0 && random.chance(0.2)
        ? cancelling(format, random, earlier)
        : randomFloat(format, random),
  };
}

/** Listed values, then any from `low` to `high`. */
export function floatRange(
  format: WideFormat,
  [low, high]: readonly [number, number],
  edges: readonly number[] = [],
): Values {
  return {
    width: format.width as Width,
    edges: edges.map((edge) => format.encode(edge)),
    draw: (random) => format.encode(random.uniform(low, high)),
  };
}

function specialValues(format: WideFormat): bigint[] {
  const of = (value: number): bigint => format.encode(value);
  const minus = of(-0);
  const infinity = of(Infinity);
  const leastNormal = 1n << BigInt(format.mantissaBits);
  const quietNan = infinity | (leastNormal >> 1n);
  const halfUnit = powerOfTwo(-format.mantissaBits - 1);
  return [
    ...[0n, minus, of(1), minus | infinity, infinity],
    ...[quietNan | 5n, 1n, minus | (infinity - 1n), of(-1) + 1n],
    ...[
      minus | infinity | (leastNormal >> 2n) | 3n,
      of(-1),
      leastNormal,
      minus | (leastNormal - 1n),
    ],
    ...[infinity - 1n, of(0.5), of(1) - 1n, of(halfUnit), of(1.5), of(-halfUnit), of(3)],
    ...[minus | leastNormal, of(2), minus | 1n, minus | quietNan | 9n, infinity | 1n],
  ];
}

/** Where a conversion to a narrower float or to an integer ties, overflows or underflows. */
function conversionBoundaries(): number[] {
  const ofFloats = [f16, bf16, tf32, f32, e4m3, e5m2].flatMap((target) => {
    const { mantissaBits, minExponent, maxExponent, largestValue } = target;
    const halfUnit = powerOfTwo(-mantissaBits - 1);
    const leastNormal = powerOfTwo(minExponent);
    return [
      ...[largestValue, largestValue + halfUnit * powerOfTwo(maxExponent)],
      ...[1, 1 - halfUnit, 1 - halfUnit / 2].map((factor) => leastNormal * factor),
      ...[1, 2, 3].map((halves) => leastNormal * halfUnit * halves),
      ...[1 + halfUnit, 1 + 3 * halfUnit],
    ];
  });
  const ofIntegers = [7, 8, 15, 16, 23, 31, 32, 52, 63, 64].flatMap((bits) => [
    powerOfTwo(bits),
    powerOfTwo(bits) - 0.5,
  ]);
  return [...ofFloats, ...ofIntegers, 0.5, 1, 1.5, 2.5];
}

function randomFloat(format: WideFormat, random: Random): bigint {
  const { mantissaBits, maxExponent: bias } = format;
  const spread = Math.min(bias, 40);
  const [low, high] = random.pick([
    [bias - 3, bias + 3],
    [bias - 3, bias + 3],
    [bias - spread, bias + spread],
    [0, 2 * bias],
    [0, 2],
  ]);
  // Short mantissas make exact results and ties.
  const zeros = BigInt(random.chance(0.5) ? 0 : random.integer(0, mantissaBits));
  const mantissa = (randomBits(random, mantissaBits) >> zeros) << zeros;
  const sign = random.chance(0.5) ? format.encode(-0) : 0n;
  return sign | (BigInt(random.integer(low, high)) << BigInt(mantissaBits)) | mantissa;
}

/** Close to minus the product of the earlier operands, so that a sum or an fma cancels. */
function cancelling(format: WideFormat, random: Random, earlier: readonly bigint[]): bigint {
  const product = earlier.reduce((total, bits) => total * format.decode(bits), -1);
  return BigInt.asUintN(format.width, format.encode(product) + BigInt(random.integer(-1, 1)));
}
