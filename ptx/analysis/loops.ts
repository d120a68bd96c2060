import { remembered } from '../../support/lazy.js';
import type { LineRange, PtxFunction } from '../syntax/ast.js';
import { controlFlowOf, type BasicBlock } from './control-flow.js';
import { Dominators } from './dominators.js';

/** A natural loop. Its lines run from its earliest block to its latest, and may hold others. */
export interface Loop extends LineRange {
  /** Index of the statement that every iteration starts at. */
  readonly header: number;
  /** The innermost loop around this one. */
  readonly parent: Loop | undefined;
}

interface GrowingLoop extends Loop {
  firstLine: number;
  lastLine: number;
  parent: Loop | undefined;
}

const forests = new WeakMap<PtxFunction, LoopForest>();

function forestOf(fn: PtxFunction): LoopForest {
  return remembered(forests, fn, () => new LoopForest(fn));
}

/** Outer loops come first. A cycle with several ways in has no header and is not listed. */
export function findLoops(fn: PtxFunction): readonly Loop[] {
  return forestOf(fn).loops;
}

export function innermostLoop(fn: PtxFunction, statement: number): Loop | undefined {
  return forestOf(fn).innermost[controlFlowOf(fn).blockOf(statement).id];
}

/** Outermost first. */
export function loopsAround(fn: PtxFunction, statement: number): Loop[] {
  const loops: Loop[] = [];
  for (let loop = innermostLoop(fn, statement); loop; loop = loop.parent) loops.push(loop);
  return loops.reverse();
}

/**
 * Finds inner loops first, and lets each one's header stand for all its blocks from then on. So
 * every block is visited once, however deeply the loops nest.
 */
class LoopForest {
  readonly loops: Loop[] = [];
  /** By block id. */
  readonly innermost: (GrowingLoop | undefined)[];
  /** By block id: the block itself, or the header of a loop around it. */
  private readonly enclosing: BasicBlock[];
  private readonly dominators: Dominators;

  constructor(private readonly fn: PtxFunction) {
    const flow = controlFlowOf(fn);
    this.dominators = new Dominators(flow);
    this.innermost = flow.blocks.map(() => undefined);
    this.enclosing = [...flow.blocks];
    for (const header of flow.reversePostorder.toReversed()) {
      const latches = header.predecessors.filter(({ last }) =>
        this.dominators.dominates(header.first, last),
      );
      if (latches.length > 0) this.addLoop(header, latches);
    }
    this.loops.reverse();
  }

  private addLoop(header: BasicBlock, latches: readonly BasicBlock[]): void {
    const loop: GrowingLoop = { header: header.first, parent: undefined, ...this.linesOf(header) };
    this.loops.push(loop);
    this.innermost[header.id] = loop;
    const pending = [...latches];
    for (const next of pending) {
      const block = this.outermostHeader(next);
      if (block === header || this.dominators.positionOf(block) < 0) continue;
      this.enclosing[block.id] = header;
      const inner = this.innermost[block.id];
      if (inner) inner.parent = loop;
      else this.innermost[block.id] = loop;
      const { firstLine, lastLine } = inner ?? this.linesOf(block);
      loop.firstLine = Math.min(loop.firstLine, firstLine);
      loop.lastLine = Math.max(loop.lastLine, lastLine);
      for (const earlier of block.predecessors) pending.push(earlier);
    }
  }

  /** Of the loops found so far. It halves the way there for the next call. */
  private outermostHeader(start: BasicBlock): BasicBlock {
    const { enclosing } = this;
    let block = start;
    while (enclosing[block.id] !== block) {
      enclosing[block.id] = enclosing[enclosing[block.id].id];
      block = enclosing[block.id];
    }
    return block;
  }

  private linesOf({ first, last }: BasicBlock): LineRange {
    const { statements } = this.fn;
    return { firstLine: statements[first].firstLine, lastLine: statements[last].lastLine };
  }
}
