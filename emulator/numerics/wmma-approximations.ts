/**
 * The `.approx` instructions that the `wmma` profile defines for itself, because ZLUDA lacks them
 * or calls a library. Each is a short sequence of gfx instructions, so that a port can match it.
 * `tanh_approx` in ptx-math.h is the native twin of `tanh`.
 */
import { amdApproximateF32 } from './approximate.js';
import { add, convert, fma, mul } from './arithmetic.js';
import { bf16, f16, f32, type NarrowFormat } from './formats.js';

type Unary = (bits: number) => number;

const QUIET_NAN = 0x7fc00000;
const SIGN = 0x80000000;
/** Below this, tanh(x) rounds to x. */
const TANH_IDENTITY_LIMIT = 2 ** -12;
/** Below this, 1 - 2 / (e^2x + 1) would lose too many bits, and three terms of the series do. */
const TANH_SERIES_LIMIT = 1 / 8;

const times = (a: number, b: number): number => mul(f32, a, b, 'nearest-even', 'amd');
const fused = (a: number, b: number, c: number): number => fma(f32, a, b, c, 'nearest-even', 'amd');

function tanhBySeries(x: number): number {
  const square = times(x, x);
  const factor = fused(square, f32.encode(2 / 15), f32.encode(-1 / 3));
  return fused(times(square, factor), x, x);
}

function tanhByExponential(x: number): number {
  const one = f32.encode(1);
  const power = amdApproximateF32('ex2', times(x, f32.encode(2 * Math.LOG2E)));
  const logistic = amdApproximateF32('rcp', add(f32, power, one, 'nearest-even', 'amd'));
  return fused(logistic, f32.encode(-2), one);
}

function tanh(bits: number): number {
  if (f32.isNan(bits)) return QUIET_NAN;
  const magnitude = bits & ~SIGN;
  const value = f32.decode(magnitude);
  if (value < TANH_IDENTITY_LIMIT) return bits;
  const result = value < TANH_SERIES_LIMIT ? tanhBySeries(magnitude) : tanhByExponential(magnitude);
  return (result | (bits & SIGN)) >>> 0;
}

function throughF32(format: NarrowFormat, instruction: Unary): Unary {
  return (bits) => {
    const result = instruction(convert(format, f32, bits, 'nearest-even', 'amd'));
    return convert(f32, format, result, 'nearest-even', 'amd');
  };
}

const ex2: Unary = (bits) => amdApproximateF32('ex2', bits);

/** By mnemonic. For a pair, the function takes one half. */
export const WMMA_APPROXIMATIONS: Readonly<Partial<Record<string, Unary>>> = {
  'tanh.approx.f32': tanh,
  'tanh.approx.f16': throughF32(f16, tanh),
  'tanh.approx.f16x2': throughF32(f16, tanh),
  'tanh.approx.bf16': throughF32(bf16, tanh),
  'tanh.approx.bf16x2': throughF32(bf16, tanh),
  'ex2.approx.ftz.bf16': throughF32(bf16, ex2),
  'ex2.approx.ftz.bf16x2': throughF32(bf16, ex2),
};
