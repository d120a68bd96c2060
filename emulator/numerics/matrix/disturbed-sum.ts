/**
 * The definition of one output of a disturbed WMMA (see disturbance.ts).
 *
 * A hash of the output's terms decides the result. It must see no more than the adder does
 * (radeon-steps.ts), or right ports would fail:
 *
 * - Of a product it takes the value and the exponent, not the factors.
 * - Products commute within a pair or a group of four, and groups within a step. Steps do not.
 * - The sign of a zero counts only on gfx11, and a step of zeros does not count at all.
 * - A NaN or an infinity hides all other terms.
 */
import { convert } from '../arithmetic.js';
import { bf16, f32, f32ToBits, type NarrowFormat } from '../formats.js';
import { isNegative, powerOfTwo } from '../rounding.js';
import type { Odds } from './disturbance.js';
import {
  DRAW_INCREMENT,
  EXPONENT_BASE,
  IN_PLACE_OF_INFINITY,
  IN_PLACE_OF_NAN,
  LEAST_MOVE,
  MIX_MULTIPLIER,
  MOST_LEAD,
  MOVES,
  ROLL_BITS,
  SIGNIFICAND_BITS,
} from './disturbance-constants.js';
import { roughSum, type Product } from './products.js';

/** How a WMMA's adder takes its products. */
export interface Adder {
  readonly step: string;
  readonly stepLength: number;
  readonly running: NarrowFormat;
}

const SIGN = 1 << 31;
const MANTISSA = (1 << 23) - 1;
const INFINITY = 0x7f800000;
const NAN = 0xffc00000;
const SPECIALS = [SIGN, NAN, INFINITY, SIGN | INFINITY];

/** Spreads each bit over the others. Only 0 gives 0. */
function mix(word: number): number {
  const product = Math.imul(word ^ (word >>> 16), MIX_MULTIPLIER);
  return product ^ (product >>> 15);
}

function nextDraw(draw: number): number {
  return mix(draw + DRAW_INCREMENT);
}

/** `EXPONENT_BASE` to the power of each sum of two biased exponents, modulo 2^32. */
const POWERS = [1];
while (POWERS.length < 512) POWERS.push(Math.imul(POWERS[POWERS.length - 1], EXPONENT_BASE));

/** The key of a product is the product of its factors' keys, which the SIMD twin relies on. */
function productKey({ value, exponent }: Product): number {
  if (value === 0) return 0;
  const significand = value * powerOfTwo(2 * SIGNIFICAND_BITS - exponent);
  return Math.imul(significand, POWERS[exponent + 2 * f32.maxExponent]);
}

function groupKey(group: readonly Product[]): number {
  return mix(group.reduce((key, product) => key + productKey(product), 0));
}

/** A step is one pair on gfx11, and two pairs or two groups of four on gfx12. */
function stepKey(products: readonly Product[], isGfx11: boolean): number {
  if (isGfx11) return groupKey(products);
  const half = products.length / 2;
  return (groupKey(products.slice(0, half)) + groupKey(products.slice(half))) | 0;
}

/** Undefined if no step counts. */
function hashOf(
  seed: number,
  { step, stepLength, running }: Adder,
  products: readonly Product[],
  start: number,
): number | undefined {
  const isGfx11 = step === 'gfx11';
  const startKey = start === 0 && !isGfx11 ? 0 : f32ToBits(start);
  let hash = mix(nextDraw(seed) + running.width + startKey);
  let counts = false;
  for (let first = 0; first < products.length; first += stepLength) {
    const taken = products.slice(first, first + stepLength);
    const key = stepKey(taken, isGfx11);
    if (key === 0) continue;
    const negatives = isGfx11 ? taken.filter(({ value }) => isNegative(value)).length : 0;
    hash = mix(hash + key + negatives);
    counts = true;
  }
  return counts ? hash : undefined;
}

function biasedExponent(value: number): number {
  return (f32ToBits(value) >>> 23) & 0xff;
}

/**
 * The sum's own exponent, unless C dwarfs the products. A huge result would otherwise last through
 * its whole chain of WMMAs, and a long chain would end in little else.
 */
function baseExponent(start: number, sum: number): number {
  const ofSum = biasedExponent(sum);
  const ofProducts = biasedExponent(sum - start);
  return ofProducts > 0 && ofSum > ofProducts + MOST_LEAD ? ofProducts : ofSum;
}

/** One mantissa in four is cut short, for ties at every precision and for round values. */
function shortened(mantissa: number, draw: number): number {
  const cutBits = draw & 0x7f;
  return cutBits < 32 ? mantissa & (-1 << Math.min(cutBits, 23)) : mantissa;
}

/** The f32 bits that take the place of a finite sum. */
function scrambled(odds: Odds, hash: number, start: number, sum: number): number {
  const first = nextDraw(hash);
  const second = nextDraw(first);
  const third = nextDraw(second);
  const roll = first >>> (32 - ROLL_BITS);
  if (roll < odds.specialBelow) return SPECIALS[second >>> 30];

  const isRescaled = roll < odds.rescaledBelow;
  const move = isRescaled ? LEAST_MOVE + (((third >>> 16) * MOVES) >>> 16) : 0;
  const exponent = Math.min(Math.max(baseExponent(start, sum) + move, 1), 254);
  const bits = f32ToBits(sum);
  const sign = (isRescaled ? second : bits) & SIGN;
  return sign | (exponent << 23) | shortened((bits ^ second) & MANTISSA, third);
}

/** NaNs would flood all later phases, so one that reaches a WMMA ends there. */
function inPlaceOf(special: number): number {
  if (Number.isNaN(special)) return IN_PLACE_OF_NAN;
  return IN_PLACE_OF_INFINITY | (special < 0 ? SIGN : 0);
}

function disturbedF32(
  odds: Odds,
  adder: Adder,
  products: readonly Product[],
  start: number,
  sum: number,
): number {
  const productSum = roughSum(products);
  if (!Number.isFinite(productSum)) return inPlaceOf(productSum + start);
  const hash = hashOf(odds.seed, adder, products, start);
  // Adding zeros changes nothing, so a port may skip such a WMMA.
  if (hash === undefined) return Number.isNaN(sum) ? NAN : f32ToBits(sum);
  if (!Number.isFinite(start)) return inPlaceOf(start);
  if (!Number.isFinite(sum)) return inPlaceOf(sum);
  return sum === 0 ? 0 : scrambled(odds, hash, start, sum);
}

/** `start` is C and `sum` the true result. They and what is returned are bits of the running sum. */
export function disturbedSum(
  odds: Odds,
  adder: Adder,
  products: readonly Product[],
  start: number,
  sum: number,
): number {
  const { running } = adder;
  const bits = disturbedF32(odds, adder, products, running.decode(start), running.decode(sum));
  if (running === f32 || running === bf16) return bits >>> (32 - running.width);
  return convert(f32, running, bits, 'nearest-even', 'amd');
}
