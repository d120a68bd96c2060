/** The `.approx` instructions as ZLUDA lowers them, on the functions that gfx code also gets. */
import type { InstructionForm } from '../../ptx/instruction/form.js';
import type { Instruction, PtxFunction } from '../../ptx/syntax/ast.js';
import { isConstant } from '../../ptx/zluda/constants.js';
import { amdApproximateF16, amdApproximateF32, roundedFunction } from '../numerics/approximate.js';
import { convert, div, mul, sub } from '../numerics/arithmetic.js';
import { f16, f32, type FloatFormat } from '../numerics/formats.js';
import { flushingTinyResults } from '../numerics/range-edges.js';
import { exponentOf } from '../numerics/rounding.js';
import type { LaneFunction } from '../ptx/instructions/lanewise.js';
import { libraryTanh, libraryTanhOfHalf } from './library-tanh.js';

type Unary = (bits: number) => number;

/** AMD's instructions flush, so without `.ftz` a subnormal is first multiplied by this. */
const NORMALIZING = 2 ** 24;
/** From here on a reciprocal could be subnormal, so it is computed on a scaled value. */
const RECIPROCAL_LIMIT = Math.fround(8.507060187144063e37);
const RECIPROCAL_SCALE = 0.02938736049096311;
const TURNS_PER_RADIAN = 1 / (2 * Math.PI);

function product(a: number, b: number): number {
  return mul(f32, a, b, 'nearest-even', 'amd');
}

const FLUSHING_F32 = flushingTinyResults(f32);

function flushingProduct(a: number, b: number): number {
  return mul(FLUSHING_F32, a, b, 'nearest-even', 'amd');
}

function times(bits: number, factor: number): number {
  return product(bits, f32.encode(factor));
}

function bare(name: Parameters<typeof amdApproximateF32>[0]): Unary {
  return (bits) => amdApproximateF32(name, bits);
}

function normalizing(instruction: Unary, undo: Unary): Unary {
  return (bits) =>
    f32.isSubnormal(bits) ? undo(instruction(times(bits, NORMALIZING))) : instruction(bits);
}

const rcp = bare('rcp');
const ex2 = bare('ex2');

function reciprocal(bits: number, rcp: Unary): number {
  if (Math.abs(f32.decode(bits)) >= RECIPROCAL_LIMIT) {
    return times(rcp(times(bits, RECIPROCAL_SCALE)), RECIPROCAL_SCALE);
  }
  return f32.isSubnormal(bits) ? times(rcp(times(bits, NORMALIZING)), NORMALIZING) : rcp(bits);
}

function exponential(bits: number): number {
  if (!(f32.decode(bits) < -126)) return ex2(bits);
  const root = ex2(times(bits, 0.5));
  return product(root, root);
}

/** As `frexp`: a mantissa in [0.5, 1) and an exponent. Zeros and what is not finite stay. */
function split(bits: number): [mantissa: number, exponent: number] {
  const value = f32.decode(bits);
  if (value === 0 || !Number.isFinite(value)) return [bits, 0];
  const exponent = exponentOf(value) + 1;
  return [f32.encode(value * 2 ** -exponent), exponent];
}

function fullRangeQuotient(a: number, b: number, rcp: Unary, result: FloatFormat = f32): number {
  const [[dividend, above], [divisor, below]] = [split(a), split(b)];
  const quotient = product(dividend, rcp(divisor));
  return f32.isNan(quotient)
    ? quotient
    : result.encode(f32.decode(quotient) * 2 ** (above - below));
}

function throughF32(instruction: Unary): Unary {
  return (bits) => {
    const result = instruction(convert(f16, f32, bits, 'nearest-even', 'amd'));
    return convert(f32, f16, result, 'nearest-even', 'amd');
  };
}

const sine: Unary = (bits) => amdApproximateF32('sinTurns', times(bits, TURNS_PER_RADIAN));
/** A tiny angle is subnormal in turns, and the product that makes it so flushes. */
const flushingSine: Unary = (bits) =>
  amdApproximateF32('sinTurns', flushingProduct(bits, f32.encode(TURNS_PER_RADIAN)));
const cosine: Unary = (bits) => amdApproximateF32('cosTurns', times(bits, TURNS_PER_RADIAN));

/** The mnemonic, with its modifiers in the manual's order. */
export function approximationKey({
  opcode,
  approximation,
  flushes,
  types,
}: InstructionForm): string {
  return `${opcode}.${approximation}${flushes ? '.ftz' : ''}.${types[0]}`;
}

/** By `approximationKey`. For a pair, the function takes one half. `.ftz` is applied around it. */
export const ZLUDA_APPROXIMATIONS: Readonly<Partial<Record<string, LaneFunction<number>>>> = {
  'rcp.approx.ftz.f32': rcp,
  'rcp.approx.f32': (bits) => reciprocal(bits, rcp),
  'rsqrt.approx.ftz.f32': bare('rsqrt'),
  'rsqrt.approx.f32': normalizing(bare('rsqrt'), (bits) => times(bits, 2 ** 12)),
  'sqrt.approx.ftz.f32': bare('sqrt'),
  'sqrt.approx.f32': normalizing(bare('sqrt'), (bits) => times(bits, 2 ** -12)),
  'ex2.approx.ftz.f32': ex2,
  'ex2.approx.f32': exponential,
  'ex2.approx.f16': (bits) => amdApproximateF16('ex2', bits),
  'ex2.approx.f16x2': throughF32(ex2),
  'lg2.approx.ftz.f32': bare('lg2'),
  'lg2.approx.f32': normalizing(bare('lg2'), (bits) =>
    sub(f32, bits, f32.encode(24), 'nearest-even', 'amd'),
  ),
  'sin.approx.ftz.f32': flushingSine,
  'sin.approx.f32': sine,
  'cos.approx.ftz.f32': cosine,
  'cos.approx.f32': cosine,
  'div.approx.ftz.f32': (a, b) => flushingProduct(a, rcp(b)),
  'tanh.approx.f32': libraryTanh,
  'tanh.approx.f16': libraryTanhOfHalf,
  'div.approx.f32': (a, b) => product(a, rcp(b)),
  'div.full.ftz.f32': (a, b) => fullRangeQuotient(a, b, rcp, FLUSHING_F32),
  'div.full.f32': (a, b) => fullRangeQuotient(a, b, rcp),
};

function folded(name: 'rcp' | 'sin' | 'cos'): Unary {
  return (bits) => roundedFunction(f32, name, bits, 'amd');
}

const foldedRcp = folded('rcp');

function quotient(a: number, b: number): number {
  return div(f32, a, b, 'nearest-even', 'amd');
}

/**
 * What LLVM makes of an instruction whose last operand is a constant. It computes that part while
 * compiling, correctly rounded and without flushing. So `.ftz` acts only where these apply it.
 */
const FOLDS: Readonly<Partial<Record<string, LaneFunction<number>>>> = {
  'rcp.approx.ftz.f32': foldedRcp,
  'rcp.approx.f32': (bits) => reciprocal(bits, foldedRcp),
  'sin.approx.ftz.f32': folded('sin'),
  'sin.approx.f32': folded('sin'),
  'cos.approx.ftz.f32': folded('cos'),
  'cos.approx.f32': folded('cos'),
  'div.approx.ftz.f32': (a, b) => flushingProduct(f32.flush(a), f32.flush(foldedRcp(b))),
  'div.approx.f32': (a, b) => product(a, foldedRcp(b)),
  'div.full.ftz.f32': (a, b) => fullRangeQuotient(f32.flush(a), b, foldedRcp, FLUSHING_F32),
  'div.full.f32': (a, b) => fullRangeQuotient(a, b, foldedRcp),
};

/** Where both operands being constants makes a further difference. */
const WHOLE_FOLDS: Readonly<Partial<Record<string, LaneFunction<number>>>> = {
  'div.approx.ftz.f32': (a, b) => f32.flush(quotient(f32.flush(a), f32.flush(b))),
  'div.approx.f32': quotient,
  'div.full.ftz.f32': (a, b) => fullRangeQuotient(a, b, foldedRcp),
};

/** What an instruction computes instead, if LLVM folds it. */
export function foldOf(
  fn: PtxFunction,
  { form, operands }: Instruction,
): LaneFunction<number> | undefined {
  const key = approximationKey(form);
  const isKnown = (index: number): boolean =>
    index < operands.length && isConstant(fn, operands[index]);
  if (!FOLDS[key] || !isKnown(form.operands.length - 1)) return undefined;
  return (isKnown(1) ? WHOLE_FOLDS[key] : undefined) ?? FOLDS[key];
}
