/**
 * The old value of an atomic depends on which thread comes first. The emulator has one order, in
 * which a ticket may equal the number of its block or warp, and a callee could take one for the other.
 */
import { reachOf } from '../../emulator/ptx/layout/reach.js';
import { controlFlowOf } from '../../ptx/analysis/control-flow.js';
import { valueFlowOf } from '../../ptx/analysis/value-flow.js';
import { accessesOf } from '../../ptx/instruction/accesses.js';
import type { Instruction, PtxFunction } from '../../ptx/syntax/ast.js';
import { contains, type Region } from './region.js';

/** nvcc writes `atom` also where nothing reads the result. */
function atomicsWithUsedResult(fn: PtxFunction): Instruction[] {
  const flow = valueFlowOf(fn);
  const isUsed = (instruction: Instruction): boolean =>
    accessesOf(instruction).writes.some((register) => flow.readersOf(register).length > 0);
  return flow.instructions.filter((each) => each.opcode === 'atom' && isUsed(each));
}

/** Without such an instruction, passing a value to another warp is a race. */
function maySignal({ opcode, form: { effects, ordering = 'weak' } }: Instruction): boolean {
  if (effects.barrier || effects.unknown || effects.control === 'call') return true;
  const isStrongStore = effects.writes.length > 0 && ordering !== 'weak';
  return isStrongStore || ['atom', 'red', 'fence', 'membar'].includes(opcode);
}

/** In the thread that ran the atomic, or in one that it hands the value to. */
function mayReachCut(entry: PtxFunction, atomic: Instruction, cuts: readonly Region[]): boolean {
  const flow = controlFlowOf(entry);
  const later = new Set([atomic.index + 1]);
  // The loop also visits the statements that are added while it runs.
  for (const index of later) {
    if (index === flow.exit || index === atomic.index) continue;
    const statement = entry.statements[index];
    if (isInCut(index, cuts)) return true;
    if (statement.kind === 'instruction' && maySignal(statement)) return true;
    for (const next of flow.successorsOf(index)) later.add(next);
  }
  return false;
}

function isInCut(index: number, cuts: readonly Region[]): boolean {
  return cuts.some((cut) => contains(cut, index));
}

/** One that stays in the PTX, and whose old value may reach a cut. Those of other functions all count. */
export function findAtomicBeforeCuts(
  entry: PtxFunction,
  cuts: readonly Region[],
): Instruction | undefined {
  const remaining = atomicsWithUsedResult(entry).filter(({ index }) => !isInCut(index, cuts));
  const [, ...called] = reachOf(entry).functions;
  const ofEntry = remaining.find((atomic) => mayReachCut(entry, atomic, cuts));
  return ofEntry ?? called.flatMap(atomicsWithUsedResult).at(0);
}
