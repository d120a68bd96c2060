import type { LineRange, PtxFunction } from '../syntax/ast.js';
import { controlFlowOf, type BasicBlock } from './control-flow.js';
import { Dominators } from './dominators.js';

/** A natural loop. Its lines run from its earliest block to its latest, and may hold others. */
export interface Loop extends LineRange {
  /** Index of the statement that every iteration starts at. */
  readonly header: number;
  readonly blocks: ReadonlySet<BasicBlock>;
}

/** Outer loops come first. A cycle with several ways in has no header and is not listed. */
export function findLoops(fn: PtxFunction): Loop[] {
  const flow = controlFlowOf(fn);
  const dominators = new Dominators(flow);
  return flow.reversePostorder.flatMap((header) => {
    const latches = header.predecessors.filter(
      (block) =>
        dominators.positionOf(block) >= dominators.positionOf(header) &&
        dominators.dominates(header.first, block.last),
    );
    if (latches.length === 0) return [];

    const blocks = new Set([header, ...latches]);
    let { first, last } = header;
    for (const block of blocks) {
      first = Math.min(first, block.first);
      last = Math.max(last, block.last);
      if (block === header) continue;
      for (const earlier of block.predecessors) {
        if (dominators.positionOf(earlier) >= 0) blocks.add(earlier);
      }
    }
    const { firstLine } = fn.statements[first];
    return { header: header.first, blocks, firstLine, lastLine: fn.statements[last].lastLine };
  });
}

/** Those of `loops` that hold a statement, outermost first. */
export function loopsAround(fn: PtxFunction, loops: readonly Loop[], index: number): Loop[] {
  const block = controlFlowOf(fn).blockOf(index);
  return loops.filter((loop) => loop.blocks.has(block));
}
