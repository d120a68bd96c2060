import type { Instruction, Operand, Register, Variable } from '../syntax/ast.js';
import { callParts, forEachOperand } from '../syntax/operands.js';
import { effectsOf } from './effects.js';

/** What an instruction does to a thread's own state. A register may be listed more than once. */
export interface Accesses {
  /** The guard and address registers included. */
  readonly reads: readonly Register[];
  readonly writes: readonly Register[];
  /** The writes that leave nothing of the old value: not predicated, and not to one element. */
  readonly kills: readonly Register[];
  readonly readsCarry: boolean;
  readonly writesCarry: boolean;
  /** `.param` variables declared in the body, which carry a call's arguments and results. */
  readonly slotsRead: readonly Variable[];
  readonly slotsWritten: readonly Variable[];
}

const READ_ONLY_OPCODES = new Set('brx nanosleep pmevent stackrestore setmaxnreg'.split(' '));
const CARRY_READERS = new Set(['addc', 'subc', 'madc']);

export function accessesOf(instruction: Instruction): Accesses {
  const { opcode, modifiers, guard, operands } = instruction;
  const reads = guard ? [guard.register] : [];
  const writes: Register[] = [];
  const kills: Register[] = [];
  const slotsRead: Variable[] = [];
  const slotsWritten: Variable[] = [];
  const destination = destinationOf(instruction);
  // An unknown instruction may read its first operand, write it, or both.
  const { unknown } = effectsOf(instruction);

  for (const operand of operands) {
    const isDestination = operand === destination;
    const writesSlot = isDestination || (opcode === 'st' && operand === operands[0]);
    forEachOperand(operand, (inner) => {
      if (inner.kind === 'register') {
        if (!isDestination || unknown) reads.push(inner.register);
        if (isDestination) writes.push(inner.register);
        if (isDestination && !guard && !unknown && !inner.element) kills.push(inner.register);
      } else if (inner.kind === 'symbol' && inner.symbol.kind === 'variable') {
        if (isCallSlot(inner.symbol)) (writesSlot ? slotsWritten : slotsRead).push(inner.symbol);
      }
    });
  }
  const readsCarry = CARRY_READERS.has(opcode);
  const writesCarry = modifiers.includes('cc');
  return { reads, writes, kills, readsCarry, writesCarry, slotsRead, slotsWritten };
}

/** The operand that receives the result: a register, vector, pair, sink or a call's result list. */
export function destinationOf(instruction: Instruction): Operand | undefined {
  const { opcode, modifiers } = instruction;
  const first = instruction.operands.at(0);
  if (first?.kind === 'address' || first?.kind === 'image') return undefined;
  if (opcode === 'call') return callParts(instruction).results.length > 0 ? first : undefined;
  if (opcode === 'bar' || opcode === 'barrier')
    return modifiers.includes('red') ? first : undefined;
  return READ_ONLY_OPCODES.has(opcode) || first?.kind === 'label' ? undefined : first;
}

export function isCallSlot(variable: Variable): boolean {
  return variable.space === 'param' && variable.declaredAt >= 0;
}
