import type { Instruction, Operand, PtxFunction, Register, Variable } from '../syntax/ast.js';
import { forEachOperand } from '../syntax/operands.js';

/** What an instruction does to a thread's own state. A register may be listed more than once. */
export interface Accesses {
  /** The guard and address registers included. */
  readonly reads: readonly Register[];
  readonly writes: readonly Register[];
  /** The writes that leave nothing of the old value: not predicated, and not to one element. */
  readonly kills: readonly Register[];
  /** `.param` variables declared in the body, which carry a call's arguments and results. */
  readonly slotsRead: readonly Variable[];
  readonly slotsWritten: readonly Variable[];
}

export function accessesOf(instruction: Instruction): Accesses {
  const { opcode, form, guard, operands } = instruction;
  const accesses: { [List in keyof Accesses]: Accesses[List][number][] } = {
    reads: guard ? [guard.register] : [],
    writes: [],
    kills: [],
    slotsRead: [],
    slotsWritten: [],
  };
  const destination = destinationOf(instruction);
  const writtenSlots = opcode === 'st' ? operands[0] : destination;
  // An unknown instruction may read its first operand, write it, or both.
  const { unknown } = form.effects;
  for (const operand of operands) {
    forEachOperand(operand, (inner) => {
      if (inner.kind === 'symbol' && inner.symbol.kind === 'variable' && isCallSlot(inner.symbol)) {
        (operand === writtenSlots ? accesses.slotsWritten : accesses.slotsRead).push(inner.symbol);
      }
      if (inner.kind !== 'register') return;
      if (operand !== destination || unknown) accesses.reads.push(inner.register);
      if (operand !== destination) return;
      accesses.writes.push(inner.register);
      if (!guard && !unknown && !inner.element) accesses.kills.push(inner.register);
    });
  }
  return accesses;
}

/** The first operand, if it receives the result: a register, vector, pair, sink or a call's result list. */
export function destinationOf({ form, operands }: Instruction): Operand | undefined {
  const role = form.operands.at(0);
  const first = operands.at(0);
  if (role?.role !== 'result' || !first) return undefined;
  // Only a call's results are optional, and they are a list.
  if (role.optional) return first.kind === 'list' && first.elements.length > 0 ? first : undefined;
  // A form that is not in the table may have other operands than its nearest line.
  return first.kind === 'address' || first.kind === 'image' ? undefined : first;
}

/** Whether it only moves bits: `mov`, which can also pack a vector into a register or unpack one. */
export function isCopy({ opcode, operands }: Instruction): boolean {
  return opcode === 'mov' && operands.length === 2 && operands[1].kind !== 'sum';
}

/** By register id, how many times a function's text writes the register. */
export function countWrites({ registers, statements }: PtxFunction): Int32Array {
  const counts = new Int32Array(registers.length);
  for (const statement of statements) {
    if (statement.kind !== 'instruction') continue;
    for (const { id } of accessesOf(statement).writes) counts[id]++;
  }
  return counts;
}

export function isCallSlot(variable: Variable): boolean {
  return variable.space === 'param' && variable.declaredAt >= 0;
}
