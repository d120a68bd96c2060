/** Variants of a format that round differently at the ends of its range. */
import type { FloatFormat } from './formats.js';
import { powerOfTwo } from './rounding.js';

function encodingBy<Bits>(
  format: FloatFormat<Bits>,
  encode: FloatFormat<Bits>['encode'],
): FloatFormat<Bits> {
  return Object.assign(Object.create(format) as FloatFormat<Bits>, { encode });
}

/**
 * NVIDIA and AMD both decide whether to flush a result after rounding it as if exponents had no
 * lower limit. So some results go to zero that would otherwise round up to the least normal number.
 */
export function flushingTinyResults<Bits>(format: FloatFormat<Bits>): FloatFormat<Bits> {
  const leastNormal = powerOfTwo(format.minExponent);
  return encodingBy(format, (value, rounding) => {
    const isTiny =
      Math.abs(value) < leastNormal &&
      Math.abs(format.decode(format.encode(2 * value, rounding))) < 2 * leastNormal;
    return format.encode(isTiny ? 0 * value : value, rounding);
  });
}

/** AMD's `FP16_OVFL`: a finite result that is too large becomes the largest finite one. */
export function saturatingOverflow<Bits>(format: FloatFormat<Bits>): FloatFormat<Bits> {
  return encodingBy(format, (value, rounding) => {
    const bits = format.encode(value, rounding);
    const overflows = Number.isFinite(value) && !Number.isFinite(format.decode(bits));
    return overflows ? format.encode(value, 'zero') : bits;
  });
}
