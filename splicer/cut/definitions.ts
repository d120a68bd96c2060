import { accessesOf } from '../../ptx/instruction/accesses.js';
import {
  controlFlowOf,
  type BasicBlock,
  type ControlFlow,
} from '../../ptx/analysis/control-flow.js';
import type { Instruction, Register } from '../../ptx/syntax/ast.js';
import { contains, leadingStatements, type Region } from './region.js';

/** A place in a region: just before statement `end`, or after the block if that is past it. */
export interface Point {
  readonly block: BasicBlock;
  readonly end: number;
}

export interface Reaching {
  /** The instructions of the region that may have been the last to write the register. */
  readonly definitions: ReadonlySet<Instruction>;
  /** Whether it may still hold what it held when the region was entered. */
  readonly fromEntry: boolean;
}

/** Which instructions of a region give a register its value, and where. */
export class Definitions {
  private readonly flow: ControlFlow;
  private readonly inside = new Map<Register, Instruction[]>();
  private readonly writtenOutside = new Set<Register>();
  private readonly laterBlocks = new Map<BasicBlock, Set<BasicBlock>>();
  private readonly isInLoop: boolean;

  constructor(private readonly region: Region) {
    const { entry } = region.kernel;
    this.flow = controlFlowOf(entry);
    for (const statement of entry.statements) {
      if (statement.kind !== 'instruction') continue;
      for (const register of new Set(accessesOf(statement).writes)) {
        if (!contains(region, statement.index)) this.writtenOutside.add(register);
        else if (this.inside.has(register)) this.inside.get(register)?.push(statement);
        else this.inside.set(register, [statement]);
      }
    }
    const top = this.flow.blockOf(region.first + leadingStatements(region).length);
    this.isInLoop = reachableFrom(top, () => true).has(top);
  }

  of(register: Register): readonly Instruction[] {
    return this.inside.get(register) ?? [];
  }

  /** False if nothing can have written the register by the time the region is entered. */
  hasValueAtEntry(register: Register): boolean {
    if (contains(this.region, register.scope.open)) return false;
    return this.isInLoop || this.writtenOutside.has(register);
  }

  before(index: number): Point {
    return { block: this.flow.blockOf(index), end: index };
  }

  after(index: number): Point {
    return { block: this.flow.blockOf(index), end: index + 1 };
  }

  reaching(register: Register, points: readonly Point[]): Reaching {
    const { region } = this;
    const candidates = this.of(register);
    const definitions = new Set<Instruction>();
    if (candidates.length === 0) return { definitions, fromEntry: true };

    let fromEntry = false;
    const pending = [...points];
    const seen = new Set<BasicBlock>();
    for (const { block, end } of pending) {
      const latest = candidates.findLast(({ index }) => index >= block.first && index < end);
      if (latest) {
        definitions.add(latest);
        continue;
      }
      if (block.first <= region.first) fromEntry = true;
      if (block.first < region.first) continue;
      for (const earlier of block.predecessors) {
        if (!contains(region, earlier.last) || seen.has(earlier)) continue;
        seen.add(earlier);
        pending.push(this.after(earlier.last));
      }
    }
    return { definitions, fromEntry };
  }

  /** The writes of a register that can still run, from statement `index` until the region is left. */
  stillToCome(register: Register, index: number): Instruction[] {
    const block = this.flow.blockOf(index);
    const staysInside = (from: BasicBlock, to: BasicBlock): boolean =>
      contains(this.region, from.last) && contains(this.region, to.first);
    const later = this.laterBlocks.get(block) ?? reachableFrom(block, staysInside);
    this.laterBlocks.set(block, later);
    return this.of(register).filter((definition) => {
      const home = this.flow.blockOf(definition.index);
      return later.has(home) || (home === block && definition.index >= index);
    });
  }
}

/** The blocks that can run after `start`, which is among them only if it lies on a cycle. */
function reachableFrom(
  start: BasicBlock,
  follows: (from: BasicBlock, to: BasicBlock) => boolean,
): Set<BasicBlock> {
  const reached = new Set(start.successors.filter((next) => follows(start, next)));
  for (const block of reached) {
    for (const next of block.successors) if (follows(block, next)) reached.add(next);
  }
  return reached;
}
