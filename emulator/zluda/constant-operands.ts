/** Finds the operands that a compiler is sure to see as constants. */
import { accessesOf, isCopy } from '../../ptx/instruction/accesses.js';
import type { Instruction, Operand, PtxFunction, Register } from '../../ptx/syntax/ast.js';
import { literalBits } from '../ptx/decode/literals.js';

/** The bits of a register's writes so far, or null once they are not all one constant. */
type Constants = Map<Register, bigint | null>;

const found = new WeakMap<PtxFunction, Constants>();

/** A literal, or a register that only ever gets one, directly or through earlier such registers. */
export function isConstant(definition: PtxFunction, operand: Operand): boolean {
  if (operand.kind === 'float' || operand.kind === 'integer') return true;
  if (operand.kind !== 'register') return false;
  const constants = found.get(definition) ?? findConstants(definition);
  found.set(definition, constants);
  return typeof constants.get(operand.register) === 'bigint';
}

function findConstants({ parameters, statements }: PtxFunction): Constants {
  const instructions = statements.filter((statement) => statement.kind === 'instruction');
  const constants: Constants = new Map();
  for (const { register } of parameters) if (register) constants.set(register, null);
  // A later write can spoil a register that was already copied, and so its copies too.
  for (let isSettled = false; !isSettled;) {
    isSettled = true;
    for (const instruction of instructions) {
      const bits = movedBits(instruction, constants);
      for (const register of accessesOf(instruction).writes) {
        const earlier = constants.get(register);
        if (earlier === bits || earlier === null) continue;
        constants.set(register, earlier === undefined ? bits : null);
        if (earlier !== undefined) isSettled = false;
      }
    }
  }
  return constants;
}

function movedBits(instruction: Instruction, known: Constants): bigint | null {
  const [target, source] = instruction.operands;
  if (!isCopy(instruction) || !isScalar(target)) return null;
  if (source.kind === 'float' || source.kind === 'integer')
    return literalBits(source, instruction.form.types[0]);
  return (source.kind === 'register' ? known.get(source.register) : undefined) ?? null;
}

function isScalar(operand: Operand): boolean {
  return operand.kind === 'register' && operand.register.vectorSize === 1;
}
