/** Bounds of sums and products of a thread's indices. Compilers keep tests that only their overflow could turn. */
import type { Instruction, Operand, Register } from '../../ptx/syntax/ast.js';

type Bounds = readonly [least: bigint, most: bigint];
type WriterOf = (register: Register, reader: Instruction) => Instruction | undefined;

/** An overflow counts as possible if a grid of this many blocks could cause it. */
const MANY_BLOCKS = 2n ** 20n;
const INDICES: Readonly<Partial<Record<string, Bounds>>> = {
  '%ctaid': [0n, MANY_BLOCKS],
  '%tid': [0n, 1023n],
};
export const LARGEST_SIGNED = 2n ** 31n - 1n;
const DEEPEST = 8;

/** Each grows with all of its sources. */
const OPERATIONS: Readonly<Partial<Record<string, (...sources: bigint[]) => bigint>>> = {
  mov: (a) => a,
  add: (a, b) => a + b,
  shl: (a, b) => a << (b < 32n ? b : 32n),
  'mul.lo': (a, b) => a * b,
  'mad.lo': (a, b, c) => a * b + c,
};

/** The least result of such arithmetic, if that is what the instruction ends and it does not overflow. */
export function leastIndex(writer: Instruction, writerOf: WriterOf): bigint | undefined {
  const ofOperand = (operand: Operand, reader: Instruction, depth: number): Bounds | undefined => {
    if (operand.kind === 'special') return INDICES[operand.name];
    if (operand.kind === 'integer')
      return operand.value < 0n ? undefined : [operand.value, operand.value];
    const earlier = operand.kind === 'register' ? writerOf(operand.register, reader) : undefined;
    return earlier && ofResult(earlier, depth + 1);
  };
  const ofResult = (instruction: Instruction, depth: number): Bounds | undefined => {
    const compute = OPERATIONS[instruction.mnemonic.replace(/\.[bsu]32$/, '')];
    if (!compute || depth > DEEPEST) return undefined;
    const sources = instruction.operands
      .slice(1)
      .map((each) => ofOperand(each, instruction, depth));
    if (!sources.every((each) => each !== undefined)) return undefined;
    const [least, most] = [0, 1].map((end) => compute(...sources.map((each) => each[end])));
    return most <= LARGEST_SIGNED ? [least, most] : undefined;
  };
  return ofResult(writer, 0)?.[0];
}
