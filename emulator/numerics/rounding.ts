export const ROUNDINGS = ['nearest-even', 'nearest-away', 'zero', 'up', 'down'] as const;
export type Rounding = (typeof ROUNDINGS)[number];

const LEAST_EXPONENT = -1074;
const POWERS_OF_TWO = new Float64Array(1024 - LEAST_EXPONENT);
POWERS_OF_TWO[0] = Number.MIN_VALUE;
for (let index = 1; index < POWERS_OF_TWO.length; index++) {
  POWERS_OF_TWO[index] = 2 * POWERS_OF_TWO[index - 1];
}

const double = new Float64Array(1);
const doubleWords = new Uint32Array(double.buffer);

/** For an integer from -1074 to 1023. Unlike `**`, it is quick and sure to be exact. */
export function powerOfTwo(exponent: number): number {
  return POWERS_OF_TWO[exponent - LEAST_EXPONENT];
}

/** floor(log2 |value|) of a normal double; -1023 for zero and subnormals, 1024 if not finite. */
export function exponentOf(value: number): number {
  double[0] = value;
  return ((doubleWords[1] >>> 20) & 0x7ff) - 1023;
}

/** True for -0 as well. */
export function isNegative(value: number): boolean {
  return value < 0 || Object.is(value, -0);
}

/** Whether a magnitude that lies `fraction` of the way from one step to the next takes the next. */
export function roundsAway(
  rounding: Rounding,
  negative: boolean,
  stepIsOdd: boolean,
  fraction: number,
): boolean {
  switch (rounding) {
    case 'nearest-even':
      return fraction > 0.5 || (fraction === 0.5 && stepIsOdd);
    case 'nearest-away':
      return fraction >= 0.5;
    case 'zero':
      return false;
    case 'up':
      return fraction > 0 && !negative;
    case 'down':
      return fraction > 0 && negative;
  }
}

export function overflowsToInfinity(rounding: Rounding, negative: boolean): boolean {
  return roundsAway(rounding, negative, true, 0.75);
}

/** Keeps the sign of a zero result, infinities and NaN. */
export function roundToIntegral(value: number, rounding: Rounding): number {
  const whole = Math.trunc(value);
  const away = roundsAway(rounding, value < 0, whole % 2 !== 0, Math.abs(value - whole));
  return away ? whole + Math.sign(value) : whole;
}

/**
 * x + y, with an inexact sum moved to the neighbour whose last bit is odd. Rounding that to 51 bits
 * or fewer gives what rounding the exact sum would, in every mode.
 */
export function sumToOdd(x: number, y: number): number {
  const sum = x + y;
  const yPart = sum - x;
  const error = x - (sum - yPart) + (y - yPart);
  if (error === 0 || !Number.isFinite(sum)) return sum;
  double[0] = sum;
  if (doubleWords[0] & 1) return sum;
  return sum + Math.sign(error) * powerOfTwo(exponentOf(sum) - 52 + stepBelow(sum, error));
}

/** Doubles lie twice as close just below a power of two. */
function stepBelow(sum: number, error: number): number {
  const shrinks = error < 0 !== sum < 0;
  return shrinks && Math.abs(sum) === powerOfTwo(exponentOf(sum)) ? -1 : 0;
}
