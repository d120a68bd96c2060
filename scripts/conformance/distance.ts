import { exponentOf, powerOfTwo } from '../../emulator/numerics/rounding.js';
import { FLOAT_FORMATS } from './float-values.js';
import type { Approximation } from './form.js';

/**
 * In units in the last place of the emulator's result; of a packed pair, the larger.
 * NaNs and infinities are no approximations: unless their bits agree, they are infinitely far.
 */
export function distanceBetween(
  card: bigint,
  emulator: bigint,
  { type, unitAtLeastOf = 0 }: Approximation,
): number {
  const format = FLOAT_FORMATS[type];
  const distances = [0n, BigInt(format.width)].map((shift) => {
    const bits = [card, emulator].map((both) => BigInt.asUintN(format.width, both >> shift));
    if (bits[0] === bits[1]) return 0;
    const [measured, reference] = bits.map((each) => format.decode(each));
    if (!Number.isFinite(measured) || !Number.isFinite(reference)) return Infinity;
    const magnitude = Math.max(Math.abs(reference), unitAtLeastOf);
    const exponent = Math.max(exponentOf(magnitude), format.minExponent);
    const units =
      (Math.abs(measured - reference) / powerOfTwo(exponent)) * powerOfTwo(format.mantissaBits);
    // Zeros of opposite sign are equal as numbers, but they are a difference.
    return units || 1;
  });
  return Math.max(...distances);
}
