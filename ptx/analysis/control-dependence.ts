/** Which branches decide whether a block runs. One whose ways join again before it decides nothing. */
import { postorder, type BasicBlock, type ControlFlow } from './control-flow.js';
import { Dominators } from './dominators.js';

interface ReversedBlock extends BasicBlock {
  readonly successors: ReversedBlock[];
  readonly predecessors: ReversedBlock[];
}

/** One way out of a branch, by the ids of the blocks at its ends. */
export interface Edge {
  readonly from: number;
  readonly to: number;
}

type Flow = Pick<ControlFlow, 'blocks' | 'exit' | 'blockOf' | 'successorsOf'>;

/** By block id, the blocks whose last branch directly decides whether that block runs. */
export function controllersOf(flow: ControlFlow): BasicBlock[][] {
  return controllingEdges(flow).map((edges) => edges.map(({ from }) => flow.blocks[from]));
}

/** By block id, the edges after which that block is sure to run, while it was not before them. */
export function controllingEdges(flow: Flow): Edge[][] {
  // Dominators of the reversed graph are the blocks that every way to the end must pass.
  const reversed = [...flow.blocks, { first: flow.exit, last: flow.exit }].map(
    ({ first, last }, id): ReversedBlock => ({ id, first, last, successors: [], predecessors: [] }),
  );
  const end = reversed[flow.blocks.length];
  const blockOf = (index: number): ReversedBlock => reversed[flow.blockOf(index).id];
  for (const { id, last } of flow.blocks) {
    for (const index of flow.successorsOf(last)) {
      const next = index === flow.exit ? end : blockOf(index);
      next.successors.push(reversed[id]);
      reversed[id].predecessors.push(next);
    }
  }
  const reversePostorder = postorder([end]).reverse();
  const joins = new Dominators({ blocks: reversed, reversePostorder, blockOf });

  const controllers = flow.blocks.map((): Edge[] => []);
  for (const branch of flow.blocks) {
    const join = joins.parentOf(reversed[branch.id]);
    for (const next of reversed[branch.id].predecessors) {
      let block: BasicBlock | undefined = next;
      while (block && block !== join && block !== end) {
        controllers[block.id].push({ from: branch.id, to: next.id });
        block = joins.parentOf(block);
      }
    }
  }
  return controllers;
}
