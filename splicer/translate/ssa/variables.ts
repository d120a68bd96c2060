/**
 * The value that each register has at each point. A phi is made only where a read needs one, and
 * only at a join of different writes, so no later pass has to clear away those that change nothing.
 */
import { remembered } from '../../../support/lazy.js';
import type { Builder } from '../ir/builder.js';
import type { Block, Value } from '../ir/graph.js';
import { phi } from '../ir/operations.js';
import type { ValueType } from '../ir/types.js';

/** A register, a parameter of a call, or any other object that stands for state of a thread. */
export type Storage = object;

/** A storage, or one element or word of it. */
export interface Cell {
  readonly storage: Storage;
  readonly type: ValueType;
  readonly label: string;
  /** At the end of each block, as far as it is known. */
  readonly values: Map<Block, Value>;
}

export class Variables {
  private readonly cells = new Map<Storage, Cell[]>();
  private readonly joins = new Map<Storage, Set<Block>>();
  private readonly frontiers: Map<Block, Set<Block>>;
  private readonly unfinished: { cell: Cell; value: Value }[] = [];

  /** @param writers The blocks that write each storage. */
  constructor(
    private readonly build: Builder,
    blocks: readonly Block[],
    private readonly writers: ReadonlyMap<Storage, ReadonlySet<Block>>,
  ) {
    this.frontiers = dominanceFrontiers(blocks);
  }

  cell(storage: Storage, part: number, type: ValueType, label: string): Cell {
    const parts = remembered(this.cells, storage, () => []);
    return (parts[part] ??= { storage, type, label, values: new Map() });
  }

  write(cell: Cell, value: Value): void {
    if (value.bits === undefined) value.label ??= cell.label;
    cell.values.set(this.build.block, value);
  }

  /** Blocks must be built in reverse postorder, so that all dominators of this one are complete. */
  read(cell: Cell, from = this.build.block): Value {
    return remembered(cell.values, from, () => {
      for (let block: Block | undefined = from; block; block = block.dominator) {
        const known = cell.values.get(block);
        if (known) return known;
        if (block.predecessors.length > 1 && this.joinsOf(cell.storage).has(block)) {
          return this.startPhi(cell, block);
        }
      }
      // PTX leaves a register that nothing wrote undefined.
      return this.build.constant(cell.type.bits, 0);
    });
  }

  /** Call this once every block is built. */
  finishPhis(): void {
    for (const { cell, value } of this.unfinished) {
      value.args = value.block.predecessors.map((block) => this.read(cell, block));
    }
  }

  private startPhi(cell: Cell, block: Block): Value {
    const value = this.build.within(block, block.line, () => this.build.make(phi(cell.type), []));
    value.label = cell.label;
    cell.values.set(block, value);
    this.unfinished.push({ cell, value });
    return value;
  }

  private joinsOf(storage: Storage): Set<Block> {
    return remembered(this.joins, storage, () => {
      const joins = new Set<Block>();
      const writers = new Set(this.writers.get(storage));
      for (const writer of writers) {
        for (const join of this.frontiers.get(writer) ?? []) {
          joins.add(join);
          writers.add(join);
        }
      }
      return joins;
    });
  }
}

/** For each block, the joins at which its rule over what follows ends. */
function dominanceFrontiers(blocks: readonly Block[]): Map<Block, Set<Block>> {
  const frontiers = new Map<Block, Set<Block>>();
  for (const join of blocks) {
    for (const predecessor of join.predecessors) {
      let block: Block | undefined = predecessor;
      for (; block && block !== join.dominator; block = block.dominator) {
        const frontier = remembered(frontiers, block, () => new Set<Block>());
        if (frontier.has(join)) break;
        frontier.add(join);
      }
    }
  }
  return frontiers;
}
