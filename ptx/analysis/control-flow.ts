import type { Instruction, PtxFunction, Statement } from '../syntax/ast.js';
import { effectsOf } from '../instruction/effects.js';

/** Statements `first` to `last`, which run one after the other. */
export interface BasicBlock {
  readonly id: number;
  readonly first: number;
  readonly last: number;
  readonly successors: readonly BasicBlock[];
  readonly predecessors: readonly BasicBlock[];
}

interface GrowingBlock extends BasicBlock {
  last: number;
  readonly successors: BasicBlock[];
  readonly predecessors: BasicBlock[];
}

const graphs = new WeakMap<PtxFunction, ControlFlow>();

export function controlFlowOf(fn: PtxFunction): ControlFlow {
  let graph = graphs.get(fn);
  if (!graph) graphs.set(fn, (graph = new ControlFlow(fn)));
  return graph;
}

/** The control-flow graph of one function. Statements are named by their index. */
export class ControlFlow {
  /** In the order of the text. */
  readonly blocks: readonly BasicBlock[];
  /** The blocks that the start can reach, each ahead of its successors except along back edges. */
  readonly reversePostorder: readonly BasicBlock[];
  /** Stands for leaving the function: one past the last statement. */
  readonly exit: number;
  private readonly statements: readonly Statement[];
  private readonly branchesByTarget = new Map<number, Instruction[]>();
  private readonly blockIds: Int32Array;

  constructor({ statements }: PtxFunction) {
    this.statements = statements;
    this.exit = statements.length;
    this.blockIds = new Int32Array(statements.length);
    this.collectBranches();
    this.blocks = this.buildBlocks();
    this.reversePostorder = postorder(this.blocks).reverse();
  }

  /** What can run next. `ret`, `exit`, `trap` and running off the end lead to `exit`. */
  successorsOf(index: number): number[] {
    const statement = this.statements[index];
    if (!endsBlock(statement)) return [index + 1];
    const isBranch = effectsOf(statement).control === 'branch';
    const targets = isBranch ? this.targetsOf(statement) : [this.exit];
    return [...new Set(statement.guard ? [index + 1, ...targets] : targets)];
  }

  /** The label statements that a `bra` or `brx.idx` can jump to. */
  targetsOf(branch: Instruction): number[] {
    const operand = branch.operands.at(-1);
    if (operand?.kind !== 'label') return [];
    const target = this.statements[operand.label.index];
    if (target.kind !== 'directive') return [target.index];
    return target.operands.flatMap((listed) => (listed.kind === 'label' ? listed.label.index : []));
  }

  /** The branches that can jump to this statement. Labels for debuggers have none. */
  branchesTo(index: number): readonly Instruction[] {
    return this.branchesByTarget.get(index) ?? [];
  }

  blockOf(index: number): BasicBlock {
    return this.blocks[this.blockIds[index]];
  }

  lastStatementOf({ last }: BasicBlock): Statement {
    return this.statements[last];
  }

  private collectBranches(): void {
    for (const statement of this.statements) {
      if (statement.kind !== 'instruction' || effectsOf(statement).control !== 'branch') continue;
      for (const target of new Set(this.targetsOf(statement))) {
        const branches = this.branchesByTarget.get(target);
        if (branches) branches.push(statement);
        else this.branchesByTarget.set(target, [statement]);
      }
    }
  }

  private buildBlocks(): BasicBlock[] {
    const blocks: GrowingBlock[] = [];
    for (let index = 0; index < this.exit; index++) {
      if (
        index === 0 ||
        this.branchesByTarget.has(index) ||
        endsBlock(this.statements[index - 1])
      ) {
        const id = blocks.length;
        blocks.push({ id, first: index, last: index, successors: [], predecessors: [] });
      }
      blocks[blocks.length - 1].last = index;
      this.blockIds[index] = blocks.length - 1;
    }
    for (const block of blocks) {
      for (const next of this.successorsOf(block.last)) {
        if (next === this.exit) continue;
        const successor = blocks[this.blockIds[next]];
        block.successors.push(successor);
        successor.predecessors.push(block);
      }
    }
    return blocks;
  }
}

function endsBlock(statement: Statement): statement is Instruction {
  if (statement.kind !== 'instruction') return false;
  const { control } = effectsOf(statement);
  return control !== undefined && control !== 'call';
}

/** Of all that the first block leads to. It has a stack of its own, because a kernel can chain more blocks than the call stack holds. */
export function postorder(blocks: readonly BasicBlock[]): BasicBlock[] {
  if (blocks.length === 0) return [];
  const order: BasicBlock[] = [];
  const seen = new Set([blocks[0]]);
  const path = [{ block: blocks[0], next: 0 }];
  while (path.length > 0) {
    const step = path[path.length - 1];
    const successor = step.block.successors.at(step.next++);
    if (!successor) {
      order.push(step.block);
      path.pop();
    } else if (!seen.has(successor)) {
      seen.add(successor);
      path.push({ block: successor, next: 0 });
    }
  }
  return order;
}
