/** Tidies an outline's blocks, and finds their dominators and loops. */
import { Dominators } from '../../../ptx/analysis/dominators.js';
import { dominates, type Block, type Loop } from '../ir/graph.js';
import { dependenciesFirst } from '../ir/walk.js';
import type { Outline } from './outline.js';

/** Those that can run, in reverse postorder. */
export function orderBlocks(outline: Outline): Block[] {
  joinChains(outline, numbered(outline.entry));
  const blocks = numbered(outline.entry);
  const dominators = new Dominators({
    blocks,
    reversePostorder: blocks,
    blockOf: (id) => blocks[id],
  });
  for (const block of blocks) {
    const parent = dominators.parentOf(block);
    block.dominator = parent && blocks[parent.id];
    block.depth = (block.dominator?.depth ?? -1) + 1;
  }
  blocks.forEach(markLoop);
  return blocks;
}

function numbered(entry: Block): Block[] {
  const blocks = dependenciesFirst([entry], ({ successors }) => successors).reverse();
  blocks.forEach((block, id) => Object.assign(block, { id, predecessors: [] }));
  for (const block of blocks) for (const next of block.successors) next.predecessors.push(block);
  return blocks;
}

/** Products are fused and scheduled within a block, so blocks should be as long as they can be. */
function joinChains({ steps }: Outline, blocks: readonly Block[]): void {
  const absorbed = new Set<Block>();
  for (const block of blocks) {
    if (absorbed.has(block)) continue;
    const own = steps.get(block) ?? [];
    steps.set(block, own);
    while (block.successors.length === 1 && block.successors[0].predecessors.length === 1) {
      const [next] = block.successors;
      for (const step of steps.get(next) ?? []) own.push(step);
      Object.assign(block, {
        successors: next.successors,
        exit: next.exit,
        endsThread: next.endsThread,
      });
      absorbed.add(next);
    }
  }
}

/** Outer headers come first in reverse postorder, so each block ends with its innermost loop. */
function markLoop(header: Block): void {
  const latches = header.predecessors.filter(
    (block) => block.id >= header.id && dominates(header, block),
  );
  if (latches.length === 0) return;
  const loop: Loop = { header, parent: header.loop };
  const body = dependenciesFirst(latches, (block) => (block === header ? [] : block.predecessors));
  for (const block of body) block.loop = loop;
}
