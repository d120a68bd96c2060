import type { Instruction, Operand, Register, Variable } from '../syntax/ast.js';
import { callParts, forEachOperand, registersIn } from '../syntax/operands.js';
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
const NONE: readonly never[] = [];

/** Every analysis calls this for every instruction, mostly before V8 has optimised it. */
export function accessesOf(instruction: Instruction): Accesses {
  const { opcode, modifiers, guard, operands } = instruction;
  const reads = guard ? [guard.register] : [];
  const writes: Register[] = [];
  const destination = destinationOf(instruction);
  // An unknown instruction may read its first operand, write it, or both.
  const { unknown } = effectsOf(instruction);

  let isPlain = !destination || addRegisters(destination, writes);
  for (let index = destination && !unknown ? 1 : 0; index < operands.length; index++) {
    if (!addRegisters(operands[index], reads)) isPlain = false;
  }
  const overwritten = guard || unknown ? undefined : destination;
  const writtenSlots = opcode === 'st' ? operands[0] : destination;
  return {
    reads,
    writes,
    kills: !overwritten ? NONE : isPlain ? writes : wholeRegistersIn(overwritten),
    readsCarry: CARRY_READERS.has(opcode),
    writesCarry: modifiers.includes('cc'),
    slotsRead: isPlain ? NONE : slotsIn(operands.filter((operand) => operand !== writtenSlots)),
    slotsWritten: isPlain || !writtenSlots ? NONE : slotsIn([writtenSlots]),
  };
}

/** Returns whether the operand is sure to name no variable, and no element of a register. */
function addRegisters(operand: Operand, registers: Register[]): boolean {
  switch (operand.kind) {
    case 'register':
      registers.push(operand.register);
      return !operand.element;
    case 'integer':
    case 'float':
      return true;
    case 'address':
      return !operand.base || addRegisters(operand.base, registers);
    case 'vector': {
      const { elements } = operand;
      let isPlain = true;
      // eslint-disable-next-line @typescript-eslint/prefer-for-of -- an iterator is slow in cold code
      for (let index = 0; index < elements.length; index++) {
        if (!addRegisters(elements[index], registers)) isPlain = false;
      }
      return isPlain;
    }
    default:
      for (const { register } of registersIn(operand)) registers.push(register);
      return false;
  }
}

function wholeRegistersIn(operand: Operand): Register[] {
  return registersIn(operand)
    .filter(({ element }) => !element)
    .map(({ register }) => register);
}

function slotsIn(operands: readonly Operand[]): Variable[] {
  const slots: Variable[] = [];
  for (const operand of operands) {
    forEachOperand(operand, (inner) => {
      if (inner.kind !== 'symbol' || inner.symbol.kind !== 'variable') return;
      if (isCallSlot(inner.symbol)) slots.push(inner.symbol);
    });
  }
  return slots;
}

/** The first operand, if it receives the result: a register, vector, pair, sink or a call's result list. */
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
