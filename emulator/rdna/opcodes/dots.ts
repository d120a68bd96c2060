import { remembered } from '../../../support/lazy.js';
import { dot2For, fp8Dot4For } from '../../numerics/matrix/dot2.js';
import { B32, BF16, F16, F32, I32, pairOf, U32, unflushed, type Kind } from '../alu/kinds.js';
import { accumulating, op, saturating, type Operation } from '../alu/operation.js';
import { vectorAlu } from '../alu/vector-alu.js';
import type { Instruction } from '../instruction.js';
import type { Compiler, CompilerTable } from '../opcode.js';

/** Dot instructions have their own treatment of subnormals, whatever the mode. */
const KINDS = { f32: unflushed(F32), f16: unflushed(F16), bf16: BF16 };

function dot2(
  input: 'f16' | 'bf16',
  accumulator: keyof typeof KINDS,
  adapt = (operation: Operation): Operation => operation,
): Compiler {
  const Pair = pairOf(KINDS[input]);
  const Sum = KINDS[accumulator];
  const compilers = new Map<string, Compiler>();
  return (instruction) => {
    const { family, mode } = instruction.site;
    const saturates = mode.saturatesF16 && accumulator === 'f16';
    const make = (): Compiler =>
      vectorAlu(adapt(op(Sum, [Pair, Pair, Sum], dot2For(family, input, accumulator, saturates))));
    takeClamp(instruction);
    return remembered(compilers, `${family} ${saturates}`, make)(instruction);
  };
}

/**
 * `v_dot2_f32_f16` ignores `clamp`: AMD's device library always sets it, and gets sums above 1. No
 * such evidence exists for the other float dots.
 */
function takeClamp(instruction: Instruction): void {
  if (instruction.takeFlag('clamp') && instruction.mnemonic !== 'v_dot2_f32_f16') {
    throw instruction.unsupported("the modifier 'clamp'");
  }
}

function fp8Dot4(a: 'e4m3' | 'e5m2', b: 'e4m3' | 'e5m2'): Compiler {
  return vectorAlu(op(KINDS.f32, [B32, B32, KINDS.f32], fp8Dot4For(a, b)));
}

function integerDot(bits: 4 | 8, Sum: Kind<number>, signedA: boolean, signedB: boolean): Operation {
  const element = (word: number, shift: number, signed: boolean): number =>
    signed ? (word << shift) >> (32 - bits) : (word << shift) >>> (32 - bits);
  return saturating(
    op(Sum, [B32, B32, Sum], (a, b, c) => {
      let sum = c;
      for (let shift = 0; shift < 32; shift += bits) {
        sum += element(a, shift, signedA) * element(b, shift, signedB);
      }
      return sum;
    }),
  );
}

/** `neg_lo` says which of the two factors are signed. */
function mixedSignDot(bits: 4 | 8): Compiler {
  const compilers = [false, true].map((signedA) =>
    [false, true].map((signedB) => vectorAlu(integerDot(bits, I32, signedA, signedB))),
  );
  return (instruction) => {
    const [a, b, c] = instruction.takeList('neg_lo') ?? [0, 0, 0];
    if (c) throw instruction.unsupported('neg_lo on the accumulator');
    return compilers[a][b](instruction);
  };
}

export const DOTS: CompilerTable = {
  v_dot2_f32_f16: dot2('f16', 'f32'),
  v_dot2_f32_bf16: dot2('bf16', 'f32'),
  v_dot2_f16_f16: dot2('f16', 'f16'),
  v_dot2_bf16_bf16: dot2('bf16', 'bf16'),
  v_dot2acc_f32_f16: dot2('f16', 'f32', accumulating),
  v_dot2acc_f32_bf16: dot2('bf16', 'f32', accumulating),
  v_dot4_f32_fp8_fp8: fp8Dot4('e4m3', 'e4m3'),
  v_dot4_f32_fp8_bf8: fp8Dot4('e4m3', 'e5m2'),
  v_dot4_f32_bf8_fp8: fp8Dot4('e5m2', 'e4m3'),
  v_dot4_f32_bf8_bf8: fp8Dot4('e5m2', 'e5m2'),
  v_dot4_u32_u8: vectorAlu(integerDot(8, U32, false, false)),
  v_dot8_u32_u4: vectorAlu(integerDot(4, U32, false, false)),
  v_dot4_i32_iu8: mixedSignDot(8),
  v_dot8_i32_iu4: mixedSignDot(4),
};
