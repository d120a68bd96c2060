import { f16, f32, type FloatFormat } from './formats.js';
import { convertNan, nanResult, type NanRule } from './nans.js';
import { powerOfTwo } from './rounding.js';

/** sin(2 pi (turns + quarters / 4)), exact at every quarter turn. */
function sineOfTurns(turns: number, quarters: number): number {
  const fraction = turns % 1;
  const nearest = Math.round(4 * fraction);
  const angle = 2 * Math.PI * (fraction - nearest / 4);
  const quadrant = (nearest + quarters) & 3;
  const value = quadrant & 1 ? Math.cos(angle) : Math.sin(angle);
  return quadrant & 2 ? 0 - value : value;
}

const FUNCTIONS = {
  rcp: (x: number) => 1 / x,
  rsqrt: (x: number) => 1 / Math.sqrt(x),
  sqrt: Math.sqrt,
  ex2: (x: number) => (Number.isInteger(x) && Math.abs(x) < 1000 ? powerOfTwo(x) : 2 ** x),
  lg2: Math.log2,
  /** AMD's `v_sin` and `v_cos` count the angle in turns. */
  sinTurns: (x: number) => (x === 0 ? x : sineOfTurns(x, 0)),
  cosTurns: (x: number) => sineOfTurns(x, 1),
  sin: Math.sin,
  cos: Math.cos,
  tanh: Math.tanh,
} as const;

export type ApproximateFunction = keyof typeof FUNCTIONS;

const KEEPS_SUBNORMALS: ReadonlySet<ApproximateFunction> = new Set(['sinTurns', 'cosTurns']);

/** One well-mixed bit. The sign stays out, so that odd and even functions remain so. */
function hashBit(bits: number): boolean {
  let mixed = Math.imul(bits & 0x7fffffff, 0x9e3779b1);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b);
  return Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) < 0;
}

/**
 * LLVM's correctly rounded division fails if the reciprocal of an all-ones mantissa is the power of
 * two below it, since Newton's step cannot leave that. The hardware is taken to avoid it.
 */
function mustRoundAway(name: ApproximateFunction, bits: number): boolean {
  return name === 'rcp' && (bits & 0x7fffff) === 0x7fffff;
}

function hashedNeighbour(name: ApproximateFunction, bits: number): number {
  const value = FUNCTIONS[name](f32.decode(bits));
  if (Number.isNaN(value)) return nanResult(f32, 'amd', bits);
  const nearest = Math.fround(value);
  if (nearest === 0 || !Number.isFinite(nearest)) return f32.encode(nearest);
  const away = value < 0 ? 'down' : 'up';
  return f32.encode(value, hashBit(bits) || mustRoundAway(name, bits) ? away : 'zero');
}

/**
 * Stands for AMD's `v_rcp_f32` and its kin, whose last bit is not published: an exact result is
 * exact, any other is the float above or below it by a hash of the input. All but the sine and the
 * cosine flush subnormal inputs and results, whatever the kernel's mode.
 */
export function amdApproximateF32(name: ApproximateFunction, bits: number): number {
  if (KEEPS_SUBNORMALS.has(name)) return hashedNeighbour(name, bits);
  return f32.flush(hashedNeighbour(name, f32.flush(bits)));
}

/** A Radeon rounds these f16 functions correctly for every input. */
export function isExactInF16(name: ApproximateFunction): boolean {
  return name !== 'sinTurns' && name !== 'cosTurns';
}

/** `v_rcp_f16` and its kin, which keep subnormals. A sine is the f32 one, rounded again. */
export function amdApproximateF16(name: ApproximateFunction, bits: number): number {
  if (isExactInF16(name) || f16.isNan(bits)) return roundedFunction(f16, name, bits, 'amd');
  const result = hashedNeighbour(name, f32.encode(f16.decode(bits)));
  return f32.isNan(result) ? convertNan(f32, f16, result, 'amd') : f16.encode(f32.decode(result));
}

/** The function in double precision, rounded to nearest even. Flushes nothing. */
export function roundedFunction<Bits>(
  format: FloatFormat<Bits>,
  name: ApproximateFunction,
  bits: Bits,
  rule: NanRule,
): Bits {
  const value = FUNCTIONS[name](format.decode(bits));
  return Number.isNaN(value) ? nanResult(format, rule, bits) : format.encode(value);
}
