/** The 4-bit and 6-bit floats and the scales of OCP's microscaling formats, as PTX has them. */
import { clamp } from './bits.js';
import { NarrowFormat } from './formats.js';
import { exponentOf, isNegative, powerOfTwo } from './rounding.js';

function finite(exponentBits: number, mantissaBits: number): NarrowFormat {
  return new NarrowFormat({ exponentBits, mantissaBits, lacksInfinity: true, lacksNan: true });
}

/** An e4m3 holds every value of these. */
export const MICRO_FLOATS: Readonly<Partial<Record<string, NarrowFormat>>> = {
  e2m1: finite(2, 1),
  e2m3: finite(2, 3),
  e3m2: finite(3, 2),
};

const SCALE_BIAS = 127;
const SCALE_NAN = 0xff;

/** A ue8m0 is a power of two or NaN. Bits above the byte are ignored. */
export function decodeScale(bits: number): number {
  const code = bits & 0xff;
  return code === SCALE_NAN ? NaN : powerOfTwo(code - SCALE_BIAS);
}

/** It drops the sign. What is too large becomes NaN, unless it `saturates`. */
export function encodeScale(value: number, roundsUp: boolean, saturates: boolean): number {
  if (Number.isNaN(value)) return SCALE_NAN;
  const exponent = Math.max(exponentOf(value), -SCALE_BIAS);
  const step = roundsUp && Math.abs(value) > powerOfTwo(exponent) ? 1 : 0;
  return clamp(exponent + step + SCALE_BIAS, 0, SCALE_NAN - Number(saturates));
}

/** Adds `share` of a unit in the format's last place to the magnitude, and cuts off the rest. */
export function roundStochastically(format: NarrowFormat, value: number, share: number): number {
  if (!Number.isFinite(value)) return value;
  const unit = powerOfTwo(Math.max(exponentOf(value), format.minExponent) - format.mantissaBits);
  const magnitude = Math.floor(Math.abs(value) / unit + share) * unit;
  return isNegative(value) ? -magnitude : magnitude;
}
