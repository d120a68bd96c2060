/**
 * The `.approx` instructions that the `wmma` profile defines for itself, because ZLUDA lacks them.
 * Each is made of one that ZLUDA has, so that a port can match it.
 */
import { libraryTanh, libraryTanhOfHalf } from '../zluda/library-tanh.js';
import { amdApproximateF32 } from './approximate.js';
import { convert } from './arithmetic.js';
import { bf16, f32, type NarrowFormat } from './formats.js';

type Unary = (bits: number) => number;

function throughF32(format: NarrowFormat, instruction: Unary): Unary {
  return (bits) => {
    const result = instruction(convert(format, f32, bits, 'nearest-even', 'amd'));
    return convert(f32, format, result, 'nearest-even', 'amd');
  };
}

const ex2: Unary = (bits) => amdApproximateF32('ex2', bits);

/** By mnemonic. For a pair, the function takes one half. */
export const WMMA_APPROXIMATIONS: Readonly<Partial<Record<string, Unary>>> = {
  'tanh.approx.f16x2': libraryTanhOfHalf,
  'tanh.approx.bf16': throughF32(bf16, libraryTanh),
  'tanh.approx.bf16x2': throughF32(bf16, libraryTanh),
  'ex2.approx.ftz.bf16': throughF32(bf16, ex2),
  'ex2.approx.ftz.bf16x2': throughF32(bf16, ex2),
};
