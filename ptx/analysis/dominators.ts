import type { BasicBlock, ControlFlow } from './control-flow.js';

const UNREACHED = -1;

/** Cooper, Harvey and Kennedy's iteration, over positions in reverse postorder. */
export class Dominators {
  private readonly positions: Int32Array;
  private readonly parents: Int32Array;
  /** In a walk down the tree, a block is at `starts`, and those that it dominates follow up to `ends`. */
  private readonly starts: Int32Array;
  private readonly ends: Int32Array;

  constructor(private readonly flow: Pick<ControlFlow, 'blocks' | 'reversePostorder' | 'blockOf'>) {
    const order = flow.reversePostorder;
    this.positions = new Int32Array(flow.blocks.length).fill(UNREACHED);
    order.forEach((block, position) => (this.positions[block.id] = position));
    this.parents = new Int32Array(order.length).fill(UNREACHED, 1);

    for (let changed = true; changed;) {
      changed = false;
      for (let position = 1; position < order.length; position++) {
        const parent = this.commonDominator(order[position].predecessors);
        changed ||= parent !== this.parents[position];
        this.parents[position] = parent;
      }
    }
    [this.starts, this.ends] = numberSubtrees(this.parents);
  }

  /** Whether every path from the start to statement `later` runs `earlier`, or they are one. */
  dominates(earlier: number, later: number): boolean {
    const upper = this.positions[this.flow.blockOf(earlier).id];
    const lower = this.positions[this.flow.blockOf(later).id];
    if (upper === UNREACHED || lower === UNREACHED) return false;
    if (upper === lower) return earlier <= later;
    return this.starts[upper] < this.starts[lower] && this.starts[lower] < this.ends[upper];
  }

  /** The block's place in reverse postorder, or -1 if it never runs. */
  positionOf(block: BasicBlock): number {
    return this.positions[block.id];
  }

  /** The last block before this one that every path to it passes. The first block has none. */
  parentOf(block: BasicBlock): BasicBlock | undefined {
    const position = this.positions[block.id];
    return position > 0 ? this.flow.reversePostorder[this.parents[position]] : undefined;
  }

  /** The last block that every path to any of these passes. It may be one of them. */
  nearestOf(blocks: readonly BasicBlock[]): BasicBlock | undefined {
    return this.flow.reversePostorder[this.commonDominator(blocks)];
  }

  private commonDominator(blocks: readonly BasicBlock[]): number {
    let common = UNREACHED;
    // Latest first: many branches to one exit then cost one walk up the tree, not one each.
    for (const block of blocks.toReversed()) {
      let other = this.positions[block.id];
      if (other === UNREACHED || this.parents[other] === UNREACHED) continue;
      if (common === UNREACHED) common = other;
      while (common !== other) {
        if (common > other) common = this.parents[common];
        else other = this.parents[other];
      }
    }
    return common;
  }
}

/** Every parent comes before its children, so two passes do without a walk. */
function numberSubtrees(parents: Int32Array): [starts: Int32Array, ends: Int32Array] {
  const sizes = new Int32Array(parents.length).fill(1);
  for (let node = parents.length - 1; node > 0; node--) sizes[parents[node]] += sizes[node];
  const starts = new Int32Array(parents.length);
  const ends = new Int32Array(parents.length).fill(1);
  for (let node = 1; node < parents.length; node++) {
    starts[node] = ends[parents[node]];
    ends[parents[node]] += sizes[node];
    ends[node] = starts[node] + 1;
  }
  return [starts, ends];
}
