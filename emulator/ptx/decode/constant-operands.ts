/** Finds the operands that a compiler is sure to see as constants. */
import { accessesOf } from '../../../corpus/analysis/accesses.js';
import type { Instruction, Operand, PtxFunction, Register } from '../../../corpus/syntax/ast.js';
import { literalBits } from './literals.js';

/** The bits of a register's writes so far, or null once they are not all one constant. */
type Constants = Map<Register, bigint | null>;

const byMovesAlone = new WeakMap<PtxFunction, Constants>();
const byAllWrites = new WeakMap<PtxFunction, Constants>();

/** A literal, or a register that only ever gets one, directly or through earlier such registers. */
export function isConstant(definition: PtxFunction, operand: Operand): boolean {
  if (operand.kind === 'float' || operand.kind === 'integer') return true;
  if (operand.kind !== 'register') return false;
  const holdsIn = (known: typeof byAllWrites, opcode?: string): boolean => {
    const constants = known.get(definition) ?? findConstants(definition, opcode);
    known.set(definition, constants);
    return typeof constants.get(operand.register) === 'bigint';
  };
  // Other writes can only spoil a register, so the few moves settle nearly every case.
  return holdsIn(byMovesAlone, 'mov') && holdsIn(byAllWrites);
}

/** @param opcode Leaves out all other instructions. */
function findConstants({ parameters, statements }: PtxFunction, opcode?: string): Constants {
  const instructions = statements.filter(
    (each): each is Instruction =>
      each.kind === 'instruction' && (!opcode || each.opcode === opcode),
  );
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

function movedBits({ opcode, modifiers, operands }: Instruction, known: Constants): bigint | null {
  if (opcode !== 'mov' || operands.length !== 2 || !isScalar(operands[0])) return null;
  const [, source] = operands;
  if (source.kind === 'float' || source.kind === 'integer')
    return literalBits(source, modifiers[0]);
  return (source.kind === 'register' ? known.get(source.register) : undefined) ?? null;
}

function isScalar(operand: Operand): boolean {
  return operand.kind === 'register' && operand.register.vectorSize === 1;
}
