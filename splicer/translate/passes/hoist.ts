/** Takes what does not change out of loops. LLVM does that too, but never with an exchange. */
import { isInLoop, type Block, type Loop, type Value } from '../ir/graph.js';
import { liveValues } from '../ir/walk.js';

/** An operand is up to four times the size of its tile, and spilling it costs more than making it. */
const MOST_OPERAND_REGISTERS = 96;

function canLeave(value: Value, loop: Loop, before: Block): boolean {
  // Ahead of a loop that follows another, the dominator may lie inside that one.
  if (before.loop !== loop.parent || value.args.some(({ block }) => isInLoop(block, loop)))
    return false;
  if (value.kind === 'pure') return true;
  return (
    before.isWhole &&
    value.block.isWhole &&
    ['operand', 'move', 'from-lane'].some((name) => value.is(name))
  );
}

export function hoistInvariants(blocks: readonly Block[]): void {
  const operandRegisters = new Map<Loop, number>();
  for (const value of liveValues(blocks)) {
    for (let loop = value.block.loop; loop; loop = loop.parent) {
      const before = loop.header.dominator;
      if (!before || !canLeave(value, loop, before)) break;
      if (value.is('operand')) {
        const registers = (operandRegisters.get(loop) ?? 0) + value.type.bits / 32;
        if (registers > MOST_OPERAND_REGISTERS) break;
        operandRegisters.set(loop, registers);
      }
      value.block = before;
    }
  }
}
