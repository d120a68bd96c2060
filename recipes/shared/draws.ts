// Half a million values go into a launch, so each of these takes one draw from the generator.
import type { Random } from '../../support/random.js';

/** Bell-shaped around zero: the sum of four random bytes, whose own deviation is 147.8. */
export function bell(random: Random, deviation: number): number {
  const bits = random.uint32();
  const sum = (bits & 0xff) + ((bits >>> 8) & 0xff) + ((bits >>> 16) & 0xff) + (bits >>> 24);
  return ((sum - 510) / 147.8) * deviation;
}

/** Of either sign, spread evenly over the eight binades below `limit`. One in 16 is a zero. */
export function wide(random: Random, limit: number): number {
  const bits = random.uint32();
  const sign = bits & 1 ? -1 : 1;
  const isZero = ((bits >>> 1) & 15) === 0;
  const binade = (bits >>> 5) & 7;
  const mantissa = 1 + (bits >>> 16) / 0x10000;
  return isZero ? sign * 0 : (sign * mantissa * limit) / (2 << binade);
}

/** What an output holds before the launch, so that a missing store shows. */
export function junk(random: Random, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  for (let index = 0; index < length; index++) bytes[index] = random.uint32();
  return bytes;
}
