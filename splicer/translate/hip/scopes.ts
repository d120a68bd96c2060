/** Where each block's code goes, and which values must be declared ahead of their definitions. */
import { remembered } from '../../../support/lazy.js';
import { isInLoop, type Block, type Loop, type Value } from '../ir/graph.js';

/** The outermost loop that holds the first block and not the second. */
function loopLeft(from: Block, to: Block): Loop | undefined {
  let left: Loop | undefined;
  for (let loop = from.loop; loop && !isInLoop(to, loop); loop = loop.parent) left = loop;
  return left;
}

export class Scopes {
  private readonly followers = new Map<Block | Loop, Block[]>();
  private readonly inlined = new Set<Block>();
  private readonly sizes = new Map<Block, number>();
  private readonly escaping = new Map<Loop, Set<Value>>();

  constructor(blocks: readonly Block[]) {
    for (const block of blocks) {
      const { dominator, predecessors, loop } = block;
      if (!dominator) continue;
      const waysIn = predecessors.filter(
        (from) => !(loop?.header === block && isInLoop(from, loop)),
      );
      const left = loopLeft(dominator, block);
      if (!left && waysIn.length === 1) this.inlined.add(block);
      else remembered(this.followers, left ?? dominator, () => []).push(block);
    }
    for (const block of blocks.toReversed()) {
      const size = 1 + (this.sizes.get(block) ?? 0);
      this.sizes.set(block, size);
      if (block.dominator)
        this.sizes.set(block.dominator, size + (this.sizes.get(block.dominator) ?? 0));
    }
  }

  /** Whether its code goes where the only edge into it is, loops aside. */
  isInlined(block: Block): boolean {
    return this.inlined.has(block);
  }

  /** The blocks that come after this one's branch, or after this loop, each with a label. */
  followersOf(owner: Block | Loop): readonly Block[] {
    return this.followers.get(owner) ?? [];
  }

  /** How many blocks would be written where a branch goes to this one. */
  sizeOf(block: Block): number {
    return this.isInlined(block) ? (this.sizes.get(block) ?? 0) : 0;
  }

  noteUse(value: Value, from: Block): void {
    const left = loopLeft(value.block, from);
    if (left) remembered(this.escaping, left, () => new Set<Value>()).add(value);
  }

  /** The values of a loop that are used after it. */
  escapingFrom(loop: Loop): Value[] {
    return [...(this.escaping.get(loop) ?? [])];
  }
}
