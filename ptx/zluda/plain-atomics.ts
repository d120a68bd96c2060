/** With some constants an atomic changes nothing, or leaves nothing of the old value. */
import type { InstructionForm } from '../instruction/form.js';
import type { Instruction, PtxFunction } from '../syntax/ast.js';
import { isConstant, literalBitsOf } from './constants.js';

/** @param ones The operand with all its bits set. */
function degenerateOperands({ options, types }: InstructionForm, ones: bigint): bigint[] {
  const isAny = (...names: string[]): boolean => names.some((name) => options.includes(name));
  if (isAny('add', 'xor')) return [0n];
  if (!isAny('and', 'or', 'min', 'max')) return [];
  const largestSigned = ones >> 1n;
  return types[0].startsWith('s') ? [largestSigned, largestSigned + 1n] : [0n, ones];
}

/** Whether an `atom` or a `red` is an exchange, or one of which LLVM may make that or a load. */
export function loadsOrExchanges(fn: PtxFunction, { form, operands }: Instruction): boolean {
  if (form.options.includes('exch')) return true;
  const integerBits = /^[bsu](32|64)$/.exec(form.types[0])?.[1];
  const operand = operands.at(form.opcode === 'atom' ? 2 : 1);
  if (!integerBits || !operand || !isConstant(fn, operand)) return false;
  const ones = 2n ** BigInt(integerBits) - 1n;
  const degenerate = degenerateOperands(form, ones);
  const bits = literalBitsOf(fn, operand);
  // A constant that is computed could be any of them.
  return bits === undefined ? degenerate.length > 0 : degenerate.includes(bits & ones);
}
