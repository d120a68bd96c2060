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

function canRunBefore(entry: PtxFunction, { index }: Instruction, { first }: Region): boolean {
  const flow = controlFlowOf(entry);
  const own = flow.blockOf(index);
  if (own === flow.blockOf(first) && index < first) return true;
  const earlier = new Set(flow.blockOf(first).predecessors);
  // The loop also visits the blocks that are added while it runs.
  for (const { predecessors } of earlier) for (const block of predecessors) earlier.add(block);
  return earlier.has(own);
}

/** One that stays in the PTX, and whose old value may reach a cut. Those of other functions all count. */
export function findAtomicBeforeCuts(
  entry: PtxFunction,
  cuts: readonly Region[],
): Instruction | undefined {
  const isCutOut = ({ index }: Instruction): boolean => cuts.some((cut) => contains(cut, index));
  const mayReachCut = (atomic: Instruction): boolean =>
    !isCutOut(atomic) && cuts.some((cut) => canRunBefore(entry, atomic, cut));
  const [, ...called] = reachOf(entry).functions;
  return (
    atomicsWithUsedResult(entry).find(mayReachCut) ?? called.flatMap(atomicsWithUsedResult).at(0)
  );
}
