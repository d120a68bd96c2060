import { controlFlowOf, type BasicBlock } from '../../../ptx/analysis/control-flow.js';
import { findLoops } from '../../../ptx/analysis/loops.js';
import type { Instruction, PtxFunction } from '../../../ptx/syntax/ast.js';

function compareKeys(first: readonly number[], second: readonly number[]): number {
  const index = first.findIndex((value, at) => value !== second[at]);
  if (index < 0) return first.length - second.length;
  return index < second.length ? first[index] - second[index] : 1;
}

/**
 * A function's instructions, so ordered that only a loop's back edge leads to an earlier one and
 * each loop is in one piece. Diverged lanes then meet again at the first instruction that they have
 * in common, if those with the lowest pc always run first. The text is no such order: compilers
 * move a rare branch behind the code that it rejoins.
 */
export function orderInstructions(definition: PtxFunction): Instruction[] {
  const flow = controlFlowOf(definition);
  const { blocks, reversePostorder } = flow;
  const positions = new Map(reversePostorder.map((block, position) => [block, position]));
  const positionOf = (block: BasicBlock): number =>
    positions.get(block) ?? blocks.length + block.id;

  // A block's key is the positions of the headers of the loops around it, and then its own.
  const keys = blocks.map((): number[] => []);
  for (const loop of findLoops(definition)) {
    const position = positionOf(flow.blockOf(loop.header));
    for (const block of loop.blocks) keys[block.id].push(position);
  }
  for (const block of blocks) keys[block.id].push(positionOf(block));

  return blocks
    .toSorted((first, second) => compareKeys(keys[first.id], keys[second.id]))
    .flatMap(({ first, last }) => definition.statements.slice(first, last + 1))
    .filter((statement) => statement.kind === 'instruction');
}
