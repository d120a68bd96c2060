/** Float arithmetic that LLVM turns into a copy or a change of sign, which then flushes nothing. */
import { valueFlowOf } from '../analysis/value-flow.js';
import { isCopy } from '../instruction/accesses.js';
import type { Instruction, Operand, PtxFunction, Register } from '../syntax/ast.js';
import { literalBitsOf } from './constants.js';
import { changesSign } from './fused-products.js';

interface Constants {
  readonly one: bigint;
  readonly sign: bigint;
  readonly infinity: bigint;
}

const CONSTANTS: Readonly<Partial<Record<string, Constants>>> = {
  f32: { one: 0x3f80_0000n, sign: 0x8000_0000n, infinity: 0x7f80_0000n },
  f16: { one: 0x3c00n, sign: 0x8000n, infinity: 0x7c00n },
  f16x2: { one: 0x3c00_3c00n, sign: 0x8000_8000n, infinity: 0x7c00_7c00n },
};

/** The operand's register, and those that it is a copy of but for its sign. */
function aliasesOf(operand: Operand, fn: PtxFunction): Set<Register> {
  const aliases = new Set(operand.kind === 'register' ? [operand.register] : []);
  for (const register of aliases) {
    const [writer, ...others] = valueFlowOf(fn).writersOf(register);
    if (!writer || others.length > 0 || !(isCopy(writer) || changesSign(writer))) continue;
    const [result, source] = writer.operands;
    if (result.kind === 'register' && source.kind === 'register') aliases.add(source.register);
  }
  return aliases;
}

function comparesWithItself({ operands }: Instruction, fn: PtxFunction): boolean {
  const [left, right] = operands.slice(1, 3).map((operand) => aliasesOf(operand, fn));
  return [...left].some((register) => right.has(register));
}

export function isIdentity(instruction: Instruction, fn: PtxFunction): boolean {
  const { opcode, form, operands } = instruction;
  const constants = CONSTANTS[form.types[0]];
  if (!constants) return false;
  const { one, sign, infinity } = constants;
  const [left, right, addend] = operands.slice(1).map((operand) => literalBitsOf(fn, operand));
  const [leftSize, rightSize] = [left, right].map((bits = 0n) => bits & ~sign);
  const hasUnitFactor = leftSize === one || rightSize === one;
  switch (opcode) {
    case 'mul':
      return hasUnitFactor;
    case 'fma':
    case 'mad':
      return hasUnitFactor && addend === sign;
    case 'div':
      return rightSize === one;
    case 'add':
      return left === sign || right === sign;
    case 'sub':
      return right === 0n || left === sign;
    case 'min':
    case 'max': {
      // A NaN yields the other operand. With `.NaN`, an infinity may.
      const yields = (size: bigint): boolean =>
        form.options.includes('NaN') ? size === infinity : size > infinity;
      return yields(leftSize) || yields(rightSize) || comparesWithItself(instruction, fn);
    }
    default:
      return false;
  }
}
