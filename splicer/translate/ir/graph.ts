/** The translator's form of a kernel: blocks of values in static single assignment. */
import type { Phase } from '../../../ptx/analysis/phases.js';
import type { MmaForm } from '../../../ptx/instruction/mma.js';
import type { BasicBlock } from '../../../ptx/analysis/control-flow.js';
import { allOnes, type ValueType } from './types.js';

export type Space = 'global' | 'shared' | 'local' | 'generic' | 'constant' | 'image';

export type OperationKind =
  | 'constant'
  /** Given from outside, such as a thread's index. */
  | 'input'
  /** Reads only its own lane's arguments, and may be computed anywhere. */
  | 'pure'
  /** Reads other lanes, so it depends on which of them are active. */
  | 'exchange'
  | 'load'
  | 'effect'
  /** Reports to the check. The release build has none. */
  | 'tap'
  | 'phi';

export interface Operation {
  readonly kind: OperationKind;
  /** A C++ expression, in which `$0`, `$1` and so on are the arguments. */
  readonly text: string;
  readonly takes: readonly ValueType[];
  readonly gives: ValueType;
  /** Set on those that a pass looks for. */
  readonly name?: string;
  readonly commutes?: boolean;
  /** Whether the result differs between lanes, where that does not follow from the arguments. */
  readonly lanes?: 'differ' | 'agree';
  /** What a load reads or an effect writes. An effect without one orders all memory. */
  readonly space?: Space;
  /** Of a load: the kernel promises not to write what it reads. */
  readonly isReadOnly?: boolean;
  /** A constant that is part of it: an element's index, a lane mask, or a load's alignment. */
  readonly immediate?: number;
  /** Of a matrix product. */
  readonly mma?: MmaForm;
  /** Of an operand of one, such as `e4m3`. */
  readonly factor?: string;
  /** Of a tap: where its first value lies in the stage, which has this many columns. */
  readonly place?: { readonly row: number; readonly column: number; readonly columns: number };
}

export class Value {
  /** Set for a constant. */
  bits: bigint | undefined;
  /** Every other bit is known to be zero. */
  mayBeSet: bigint;
  /** Known to be the same in all lanes of a warp. */
  isUniform = false;
  /** What the source calls it, if it came from a register or has a role. */
  label: string | undefined;
  /** The phase that a product or its tap belongs to. */
  phase: Phase | undefined;
  /** The effects of its block that a load or an effect must stay after, and a load before. */
  follows: Value | undefined;
  precedes: Value | undefined;

  constructor(
    readonly id: number,
    public operation: Operation,
    /** A phi has one for each predecessor of its block. */
    public args: Value[],
    public block: Block,
    /** Of the PTX. */
    readonly line: number,
  ) {
    this.mayBeSet = allOnes(Math.min(operation.gives.bits, 64));
  }

  get type(): ValueType {
    return this.operation.gives;
  }

  get kind(): OperationKind {
    return this.operation.kind;
  }

  is(name: string): boolean {
    return this.operation.name === name;
  }
}

export interface Loop {
  readonly header: Block;
  readonly parent: Loop | undefined;
}

/** It has the shape that the analyses of PTX take, with its id in the place of a statement's index. */
export class Block implements BasicBlock {
  /** Its place in reverse postorder. */
  id = 0;
  /** With a condition, the first is taken if that holds. Such a successor has no other way in. */
  successors: Block[] = [];
  predecessors: Block[] = [];
  condition: Value | undefined;
  /** The C++ statement that ends a block without successors. */
  exit = 'return;';
  /** False if the PTX goes on after that exit. */
  endsThread = true;
  /** Its loads, effects and taps, in the order of the PTX. */
  sequence: Value[] = [];

  dominator: Block | undefined;
  /** In the tree of dominators. */
  depth = 0;
  /** The innermost one around it. */
  loop: Loop | undefined;

  /** It holds an instruction that PTX allows only for all 32 lanes together. */
  needsWholeWarp = false;
  /** All lanes of a warp run it together, or none does. */
  isWhole = false;
  /** They also come in by the same edge. */
  hasWholeEdges = false;

  constructor(
    /** The PTX line that it starts on. */
    readonly line: number,
  ) {}

  get first(): number {
    return this.id;
  }

  get last(): number {
    return this.id;
  }
}

export const TRAP = 'trap();';

export function dominates(upper: Block, lower: Block): boolean {
  let block: Block | undefined = lower;
  while (block && block.depth > upper.depth) block = block.dominator;
  return block === upper;
}

export function commonDominator(first: Block, second: Block): Block {
  let [deeper, other] = [first, second];
  while (deeper !== other) {
    if (deeper.depth < other.depth) [deeper, other] = [other, deeper];
    deeper = deeper.dominator ?? other;
  }
  return deeper;
}

export function isInLoop(block: Block, loop: Loop): boolean {
  let around = block.loop;
  while (around && around !== loop) around = around.parent;
  return around === loop;
}
