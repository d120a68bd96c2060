/**
 * For `tanh.approx` ZLUDA calls ROCm's library. These are the steps of its machine code in ROCm 6.4,
 * each rounded as there. `tanh_approx` in ptx-math.h has the same in HIP.
 */
import { amdApproximateF32 } from '../numerics/approximate.js';
import { fma, fusedValue } from '../numerics/arithmetic.js';
import { f16, f32, f32FromBits, f32ToBits } from '../numerics/formats.js';
import { roundToIntegral } from '../numerics/rounding.js';

const { fround } = Math;

/** Below this magnitude it uses an odd polynomial, with these coefficients from the highest down. */
const POLYNOMIAL_LIMIT = 0.625;
const COEFFICIENTS = [0xbbbac73d, 0x3ca908c9, 0xbd5c1c4e, 0x3e088382, 0xbeaaaa99].map(f32FromBits);
const [LOG2_E, LOG2_E_REST] = [0x3fb8aa3b, 0x32a5705f].map(f32FromBits);
const LARGEST_EXPONENT = f32FromBits(0x42b17218);

function fused(a: number, b: number, c: number): number {
  const [x, y, z] = [a, b, c].map(f32ToBits);
  return f32FromBits(fma(f32, x, y, z, 'nearest-even', 'amd'));
}

function approximately(name: 'ex2' | 'rcp', value: number): number {
  return f32FromBits(amdApproximateF32(name, f32ToBits(value)));
}

/** Of a value above 1. */
function exponential(value: number): number {
  if (value > LARGEST_EXPONENT) return Infinity;
  const product = fround(value * LOG2_E);
  const whole = roundToIntegral(product, 'nearest-even');
  const lost = fused(value, LOG2_E_REST, fused(value, LOG2_E, -product));
  return fround(approximately('ex2', fround(product - whole + lost)) * 2 ** whole);
}

function nearZero(magnitude: number): number {
  const square = fround(magnitude * magnitude);
  const sum = COEFFICIENTS.reduce((total, coefficient) => fused(square, total, coefficient));
  return fused(square, fround(magnitude * sum), magnitude);
}

export function libraryTanh(bits: number): number {
  if (f32.isNan(bits)) return f32.quiet(bits);
  const magnitude = Math.abs(f32.decode(bits));
  const result =
    magnitude < POLYNOMIAL_LIMIT
      ? nearZero(magnitude)
      : fused(approximately('rcp', fround(exponential(2 * magnitude) + 1)), -2, 1);
  return f32.encode(f32.hasSign(bits) ? -result : result);
}

const SATURATING_HALF = 4.5;

export function libraryTanhOfHalf(bits: number): number {
  if (f16.isNan(bits)) return f16.quiet(bits);
  const value = f16.decode(bits);
  if (Math.abs(value) > SATURATING_HALF) return f16.encode(Math.sign(value));
  const exponent = fround(value * LOG2_E);
  const [rising, falling] = [approximately('ex2', exponent), approximately('ex2', -exponent)];
  const reciprocal = approximately('rcp', fround(rising + falling));
  return f16.encode(fusedValue(f16, fround(rising - falling), reciprocal, 0, 'nearest-even'));
}
