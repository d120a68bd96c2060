import {
  exponentOf,
  overflowsToInfinity,
  powerOfTwo,
  roundsAway,
  type Rounding,
} from './rounding.js';

/**
 * A floating-point format over raw bits: a number up to 32 bits, a bigint for f64. Bits above the
 * format's width are ignored on the way in; what comes out is unsigned.
 */
export interface FloatFormat<Bits = number> {
  readonly width: number;
  readonly mantissaBits: number;
  /** The exponents of the least and the largest normal number. */
  readonly minExponent: number;
  readonly maxExponent: number;
  /** Every bit set but the sign. */
  readonly canonicalNan: Bits;
  /** Exact. */
  decode(bits: Bits): number;
  /** Rounds once, to nearest even by default. NaN gives `canonicalNan`. */
  encode(value: number, rounding?: Rounding): Bits;
  isNan(bits: Bits): boolean;
  isSignalling(bits: Bits): boolean;
  isSubnormal(bits: Bits): boolean;
  hasSign(bits: Bits): boolean;
  negate(bits: Bits): Bits;
  /** Turns a subnormal into the zero of its sign. */
  flush(bits: Bits): Bits;
  /** The top 32 bits of a NaN's mantissa. */
  payloadOf(bits: Bits): number;
  quietNan(negative: boolean, payload: number): Bits;
  /** Sets a NaN's quiet bit. */
  quiet(bits: Bits): Bits;
  /** Clears a NaN's quiet bit. Some other bit of its payload must be set. */
  signalling(bits: Bits): Bits;
}

const single = new Float32Array(1);
const singleBits = new Uint32Array(single.buffer);

export function f32FromBits(bits: number): number {
  singleBits[0] = bits;
  return single[0];
}

/** Rounds to nearest even. A NaN's bits are the host's. */
export function f32ToBits(value: number): number {
  single[0] = value;
  return singleBits[0];
}

interface NarrowLayout {
  readonly exponentBits: number;
  readonly mantissaBits: number;
  /** Unused bits below the mantissa. */
  readonly padding?: number;
  /** The top exponent holds numbers, but for one NaN. */
  readonly lacksInfinity?: boolean;
  /** With `lacksInfinity`: every code is a number, and the largest stands in for a NaN. */
  readonly lacksNan?: boolean;
}

export class NarrowFormat implements FloatFormat {
  readonly width: number;
  readonly mantissaBits: number;
  readonly minExponent: number;
  readonly maxExponent: number;
  readonly canonicalNan: number;
  readonly largestValue: number;
  private readonly padding: number;
  private readonly magnitudeMask: number;
  /** These three are magnitudes, without the padding. */
  private readonly leastNormal: number;
  private readonly largestFinite: number;
  private readonly largestNumber: number;

  constructor(layout: NarrowLayout) {
    const { exponentBits, mantissaBits, padding = 0, lacksInfinity, lacksNan = false } = layout;
    this.width = 1 + exponentBits + mantissaBits + padding;
    this.mantissaBits = mantissaBits;
    this.padding = padding;
    this.minExponent = 2 - (1 << (exponentBits - 1));
    this.maxExponent = (lacksInfinity ? 2 : 1) - this.minExponent;
    this.magnitudeMask = -1 >>> (32 - exponentBits - mantissaBits);
    this.leastNormal = 1 << mantissaBits;
    this.largestFinite =
      this.magnitudeMask - (lacksInfinity ? Number(!lacksNan) : this.leastNormal);
    this.largestNumber = this.largestFinite + (lacksInfinity ? 0 : 1);
    this.canonicalNan = this.join(false, this.magnitudeMask);
    this.largestValue = this.decode(this.join(false, this.largestFinite));
  }

  decode(bits: number): number {
    if (this.mantissaBits === 23) return f32FromBits(bits);
    const magnitude = this.magnitudeOf(bits);
    const sign = this.hasSign(bits) ? -1 : 1;
    if (magnitude > this.largestFinite) return this.isNan(bits) ? NaN : sign * Infinity;
    const binade = Math.max((magnitude >>> this.mantissaBits) - 1, 0);
    const steps = magnitude - (binade << this.mantissaBits);
    return sign * steps * powerOfTwo(binade + this.minExponent - this.mantissaBits);
  }

  /** In a format without infinities, what would be one is the NaN of its sign. */
  encode(value: number, rounding: Rounding = 'nearest-even'): number {
    if (Number.isNaN(value)) return this.canonicalNan;
    if (this.mantissaBits === 23 && rounding === 'nearest-even') return f32ToBits(value);
    const negative = value < 0 || 1 / value < 0;
    const exponent = Math.max(exponentOf(value), this.minExponent);
    if (exponent > this.maxExponent) {
      const infinite = !Number.isFinite(value) || overflowsToInfinity(rounding, negative);
      return this.join(negative, this.largestFinite + Number(infinite));
    }
    const scaled = Math.abs(value) * powerOfTwo(this.mantissaBits - exponent);
    const steps = Math.floor(scaled);
    const away = roundsAway(rounding, negative, (steps & 1) === 1, scaled - steps);
    const magnitude = ((exponent - this.minExponent) << this.mantissaBits) + steps + Number(away);
    if (magnitude <= this.largestFinite) return this.join(negative, magnitude);
    const infinite = overflowsToInfinity(rounding, negative);
    return this.join(negative, this.largestFinite + Number(infinite));
  }

  /** As `encode`, but whatever is too large, infinity included, becomes the largest finite value. */
  encodeFinite(value: number, rounding: Rounding = 'nearest-even'): number {
    return this.encode(Math.min(Math.max(value, -this.largestValue), this.largestValue), rounding);
  }

  /** `encodeFinite` of each value. For formats of up to 16 bits. */
  encodeAllFinite(values: Float32Array): Uint16Array {
    return new Uint16Array(values.length).map((_, index) => this.encodeFinite(values[index]));
  }

  isNan(bits: number): boolean {
    return this.magnitudeOf(bits) > this.largestNumber;
  }

  isSignalling(bits: number): boolean {
    return this.isNan(bits) && (this.magnitudeOf(bits) & (this.leastNormal >>> 1)) === 0;
  }

  isSubnormal(bits: number): boolean {
    const magnitude = this.magnitudeOf(bits);
    return magnitude !== 0 && magnitude < this.leastNormal;
  }

  hasSign(bits: number): boolean {
    return ((bits >>> (this.width - 1)) & 1) === 1;
  }

  negate(bits: number): number {
    return this.join(!this.hasSign(bits), this.magnitudeOf(bits));
  }

  flush(bits: number): number {
    const magnitude = this.magnitudeOf(bits);
    return this.join(this.hasSign(bits), magnitude < this.leastNormal ? 0 : magnitude);
  }

  payloadOf(bits: number): number {
    return (this.magnitudeOf(bits) << (32 - this.mantissaBits)) >>> 0;
  }

  quietNan(negative: boolean, payload: number): number {
    const mantissa = (payload | 0x80000000) >>> (32 - this.mantissaBits);
    return this.join(negative, (this.largestFinite + 1) | mantissa);
  }

  quiet(bits: number): number {
    return this.quietNan(this.hasSign(bits), this.payloadOf(bits));
  }

  signalling(bits: number): number {
    return this.join(this.hasSign(bits), this.magnitudeOf(bits) & ~(this.leastNormal >>> 1));
  }

  private magnitudeOf(bits: number): number {
    return (bits >>> this.padding) & this.magnitudeMask;
  }

  private join(negative: boolean, magnitude: number): number {
    return ((Number(negative) << (this.width - 1)) | (magnitude << this.padding)) >>> 0;
  }
}

export const f16 = new NarrowFormat({ exponentBits: 5, mantissaBits: 10 });
export const bf16 = new NarrowFormat({ exponentBits: 8, mantissaBits: 7 });
/** Laid out as an f32 whose low 13 bits are ignored. */
export const tf32 = new NarrowFormat({ exponentBits: 8, mantissaBits: 10, padding: 13 });
export const f32 = new NarrowFormat({ exponentBits: 8, mantissaBits: 23 });
/** AMD's fp8. */
export const e4m3 = new NarrowFormat({ exponentBits: 4, mantissaBits: 3, lacksInfinity: true });
/** AMD's bf8. */
export const e5m2 = new NarrowFormat({ exponentBits: 5, mantissaBits: 2 });

const double = new Float64Array(1);
const doubleBits = new BigUint64Array(double.buffer);

const F64_SIGN = 1n << 63n;
const F64_QUIET = 1n << 51n;
const F64_INFINITY = 0x7ffn << 52n;

export const f64: FloatFormat<bigint> = {
  width: 64,
  mantissaBits: 52,
  minExponent: -1022,
  maxExponent: 1023,
  canonicalNan: F64_SIGN - 1n,
  decode(bits) {
    doubleBits[0] = bits;
    return double[0];
  },
  encode(value) {
    if (Number.isNaN(value)) return f64.canonicalNan;
    double[0] = value;
    return doubleBits[0];
  },
  isNan: (bits) => Number.isNaN(f64.decode(bits)),
  isSignalling: (bits) => f64.isNan(bits) && (bits & F64_QUIET) === 0n,
  isSubnormal: (bits) => (bits & F64_INFINITY) === 0n && f64.decode(bits) !== 0,
  hasSign: (bits) => (bits & F64_SIGN) !== 0n,
  negate: (bits) => BigInt.asUintN(64, bits ^ F64_SIGN),
  flush: (bits) => (f64.isSubnormal(bits) ? bits & F64_SIGN : BigInt.asUintN(64, bits)),
  payloadOf: (bits) => Number(BigInt.asUintN(32, bits >> 20n)),
  quietNan: (negative, payload) =>
    f64.quiet((negative ? F64_SIGN : 0n) | F64_INFINITY | (BigInt(payload) << 20n)),
  quiet: (bits) => BigInt.asUintN(64, bits | F64_QUIET),
  signalling: (bits) => BigInt.asUintN(64, bits & ~F64_QUIET),
};
