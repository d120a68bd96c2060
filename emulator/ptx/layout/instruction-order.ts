import { controlFlowOf, type BasicBlock } from '../../../ptx/analysis/control-flow.js';
import { innermostLoop, type Loop } from '../../../ptx/analysis/loops.js';
import type { Instruction, PtxFunction } from '../../../ptx/syntax/ast.js';
import { remembered } from '../../../support/lazy.js';

/**
 * A function's instructions, so ordered that only a loop's back edge leads to an earlier one and
 * each loop is in one piece. Diverged lanes then meet again at the first instruction that they have
 * in common, if those with the lowest pc always run first. The text is no such order: compilers
 * move a rare branch behind the code that it rejoins.
 */
export function orderInstructions(definition: PtxFunction): Instruction[] {
  return orderBlocks(definition)
    .flatMap(({ first, last }) => definition.statements.slice(first, last + 1))
    .filter((statement) => statement.kind === 'instruction');
}

/** In reverse postorder, but a whole loop takes its header's place. Dead blocks come last. */
function orderBlocks(definition: PtxFunction): BasicBlock[] {
  const { blocks, reversePostorder } = controlFlowOf(definition);
  // What lies directly in each loop, and under `undefined` in none.
  const members = new Map<Loop | undefined, (BasicBlock | Loop)[]>();
  const membersOf = (loop: Loop | undefined): (BasicBlock | Loop)[] =>
    remembered(members, loop, () => []);
  for (const block of new Set([...reversePostorder, ...blocks])) {
    const loop = innermostLoop(definition, block.first);
    if (loop?.header === block.first) membersOf(loop.parent).push(loop);
    membersOf(loop).push(block);
  }

  const order: BasicBlock[] = [];
  const pending = membersOf(undefined).toReversed();
  for (let next = pending.pop(); next; next = pending.pop()) {
    if ('header' in next) for (const member of membersOf(next).toReversed()) pending.push(member);
    else order.push(next);
  }
  return order;
}
