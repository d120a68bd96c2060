/**
 * Seeded operands for the matrix forms: for recordings, tests and the benchmark alike.
 *
 * There are eight kinds: Gaussian, wide exponents, heavy cancellation, mostly signed zeros,
 * subnormal results, overflow, infinities and NaNs, and sums that fill the adder. After a change
 * here, test/fixtures/mma-h100.json must be recorded again.
 */
import { f64, type NarrowFormat } from '../emulator/numerics/formats.js';
import {
  formatOf,
  isFloatElement,
  widthOf,
  type Element,
} from '../emulator/numerics/matrix/elements.js';
import { powerOfTwo } from '../emulator/numerics/rounding.js';
import type { Random } from '../support/random.js';

export const FLAVOURS = [
  'gentle',
  'harsh',
  'cancelling',
  'sparse',
  'tiny',
  'large',
  'special',
  'carrying',
] as const;
export type Flavour = (typeof FLAVOURS)[number];

type Layout = Pick<NarrowFormat, 'minExponent' | 'maxExponent' | 'mantissaBits'>;

function signed(random: Random, magnitude: number): number {
  return random.chance(0.5) ? -magnitude : magnitude;
}

function withExponent(random: Random, low: number, high: number): number {
  const mantissa = 1 + random.uniform() + random.uniform() / 2 ** 32;
  return signed(random, mantissa * powerOfTwo(random.integer(low, high)));
}

function edgeValue(random: Random, layout: Layout): number {
  const { minExponent, maxExponent, mantissaBits } = layout;
  const largest = (2 - powerOfTwo(-mantissaBits)) * powerOfTwo(maxExponent);
  const least = powerOfTwo(minExponent - mantissaBits);
  return signed(random, random.pick([0, least, powerOfTwo(minExponent), largest, Infinity, NaN]));
}

/** A sum spans twice a factor's exponents, so that neither C nor the products always win. */
function floatValue(random: Random, layout: Layout, flavour: Flavour, isSum: boolean): number {
  const { minExponent, maxExponent, mantissaBits } = layout;
  const least = minExponent - mantissaBits;
  const power = isSum ? 2 : 1;
  // Factors of these formats reach the ends of their sums' range at half their own.
  const halved = !isSum && maxExponent > 15;
  switch (flavour) {
    case 'gentle':
      return random.normal();
    case 'harsh':
      if (random.chance(0.2)) return signed(random, 0);
      return withExponent(random, Math.max(least, -24 * power), Math.min(maxExponent, 6 * power));
    case 'cancelling':
      if (random.chance(0.6)) return signed(random, powerOfTwo(4 * power));
      return withExponent(random, Math.max(least, -16 * power), 0);
    case 'sparse':
      return random.chance(0.8) ? signed(random, 0) : withExponent(random, Math.max(least, -20), 4);
    case 'tiny':
      if (random.chance(0.4)) return signed(random, 0);
      if (halved) return withExponent(random, (least >> 1) - 12, (minExponent >> 1) - 1);
      return withExponent(random, least, minExponent + 1);
    case 'large': {
      const top = halved || (!isSum && mantissaBits > 3) ? maxExponent >> 1 : maxExponent;
      if (random.chance(0.5)) return (2 - powerOfTwo(-mantissaBits)) * powerOfTwo(top - 2);
      return withExponent(random, top - 4, top);
    }
    case 'carrying':
      // Terms of one sign and one exponent, with full mantissas, fill an adder to the top.
      return 2 - powerOfTwo(-mantissaBits) - random.uniform(0, 0.125);
    case 'special':
      return random.chance(isSum ? 0.3 : 0.06) ? edgeValue(random, layout) : random.normal();
  }
}

function elementBits(random: Random, element: Element, flavour: Flavour, isSum: boolean): number {
  if (!isFloatElement(element)) {
    const nearBound = isSum && flavour !== 'gentle' && random.chance(0.5);
    const bits = nearBound ? 2 ** 31 + random.integer(-40000, 40000) : random.uint32();
    return bits & (-1 >>> (32 - widthOf(element)));
  }
  const format = formatOf(element);
  const value = floatValue(random, format, flavour, isSum);
  if (Number.isNaN(value)) return nanBits(random, format);
  const bits = Number.isFinite(value) ? format.encodeFinite(value) : format.encode(value);
  return element === 'tf32' ? bits | random.integer(0, 0x1fff) : bits;
}

/** Of either sign, quiet or signalling. */
function nanBits(random: Random, format: NarrowFormat): number {
  const bits = format.encode(Infinity) | (random.uint32() >>> (32 - format.width));
  return format.isNan(bits) ? bits : format.canonicalNan;
}

function f64NanBits(random: Random): bigint {
  return (
    f64.encode(Infinity) | (BigInt(random.uint32()) << 32n) | BigInt(random.integer(1, 2 ** 31))
  );
}

/** Fills 32-word registers. An f64 takes two registers: low, then high. */
export function fillOperand(
  words: Uint32Array,
  random: Random,
  element: Element | 'f64',
  flavour: Flavour,
  isSum: boolean,
): void {
  words.fill(0);
  for (let index = 0; index < words.length; index++) {
    if (element !== 'f64') {
      for (let shift = 0; shift < 32; shift += widthOf(element)) {
        words[index] |= elementBits(random, element, flavour, isSum) << shift;
      }
    } else if ((index & 32) === 0) {
      const value = floatValue(random, f64, flavour, isSum);
      const bits = Number.isNaN(value) ? f64NanBits(random) : f64.encode(value);
      words[index] = Number(BigInt.asUintN(32, bits));
      words[index + 32] = Number(bits >> 32n);
    }
  }
}
