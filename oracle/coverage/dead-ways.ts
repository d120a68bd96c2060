/**
 * Proves that a guard can go one way only. A compiler turns a `switch` into a tree of comparisons,
 * and leaves in those that earlier ones have decided: after `x > 3`, `x <= 5` and `x != 4`, it still
 * tests `x == 5`.
 */
import {
  controlFlowOf,
  type BasicBlock,
  type ControlFlow,
} from '../../ptx/analysis/control-flow.js';
import { Dominators } from '../../ptx/analysis/dominators.js';
import { valueFlowOf, type ValueFlow } from '../../ptx/analysis/value-flow.js';
import type { Instruction, PtxFunction, Register } from '../../ptx/syntax/ast.js';
import { LARGEST_SIGNED, leastIndex } from './index-bounds.js';
import { Obligation, type Obligations } from './obligations.js';

const INTEGER_COMPARISON = /^setp\.(\w\w)\.([bsu])(16|32|64)$/;

const RELATIONS: Readonly<Record<string, (a: bigint, b: bigint) => boolean>> = {
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
};

/** A guard that compares a register with a constant. */
interface Test {
  readonly register: Register;
  readonly bits: number;
  readonly constant: bigint;
  readonly holds: (value: bigint) => boolean;
}

export class DeadWays {
  private readonly flow: ControlFlow;
  private readonly values: ValueFlow;
  private readonly dominators: Dominators;

  constructor(fn: PtxFunction) {
    this.flow = controlFlowOf(fn);
    this.values = valueFlowOf(fn);
    this.dominators = new Dominators(this.flow);
  }

  /** The ways that the instruction's guard cannot go, whatever the inputs. */
  of(instruction: Instruction): Obligations {
    return this.deadAmong(instruction, instruction.guard, [
      Obligation.guardTrue,
      Obligation.guardFalse,
    ]);
  }

  /** The same for the choice of a `selp`. */
  ofSelect(instruction: Instruction): Obligations {
    const chooser = instruction.opcode === 'selp' ? instruction.operands.at(3) : undefined;
    if (chooser?.kind !== 'register') return 0;
    return this.deadAmong(instruction, chooser, [
      Obligation.selectsFirst,
      Obligation.selectsSecond,
    ]);
  }

  private deadAmong(
    instruction: Instruction,
    predicate: Instruction['guard'],
    [ifTrue, ifFalse]: readonly Obligations[],
  ): Obligations {
    const test = this.testOf(instruction, predicate);
    if (!test) return 0;
    const { register, bits } = test;
    const known = this.passedTests(this.flow.blockOf(instruction.index), register);
    const [writer] = this.values.writersOf(register);
    const index = leastIndex(writer, (each, reader) => this.onlyWriter(each, reader));
    const least = index ?? 0n;
    const largest = index === undefined ? largestResult(writer, bits) : LARGEST_SIGNED;

    // Outcomes change only next to a constant, or where the sign does.
    const edges = [least, 1n << BigInt(bits - 1), largest, test.constant];
    const possible = [...edges, ...known.map(({ constant }) => constant)]
      .flatMap((edge) => [edge - 1n, edge, edge + 1n])
      .map((value) => BigInt.asUintN(bits, value))
      .filter((value) => value >= least && value <= largest)
      .filter((value) => known.every(({ holds }) => holds(value)));
    const outcomes = new Set(possible.map(test.holds));
    return (outcomes.has(true) ? 0 : ifTrue) | (outcomes.has(false) ? 0 : ifFalse);
  }

  /** What the branches on every path to this block have found out about the register. */
  private passedTests(block: BasicBlock, register: Register): Test[] {
    const passed: Test[] = [];
    for (let at = block, above; (above = this.dominators.parentOf(at)); at = above) {
      const branch = this.flow.lastStatementOf(above);
      const isOneOfTwo = at.predecessors.length === 1 && above.successors.length === 2;
      if (!isOneOfTwo || branch.kind !== 'instruction' || branch.opcode !== 'bra') continue;
      const test = this.testOf(branch, branch.guard);
      if (test?.register !== register) continue;
      const wasTaken = at.first !== branch.index + 1;
      passed.push({ ...test, holds: (value) => test.holds(value) === wasTaken });
    }
    return passed;
  }

  private testOf(guarded: Instruction, guard: Instruction['guard']): Test | undefined {
    const comparison = guard && this.onlyWriter(guard.register, guarded);
    const parts = comparison && INTEGER_COMPARISON.exec(comparison.mnemonic);
    if (!parts || !(parts[1] in RELATIONS)) return undefined;
    const [result, compared, constant] = comparison.operands;
    if (result.kind !== 'register' || constant.kind !== 'integer') return undefined;
    if (compared.kind !== 'register' || compared.element) return undefined;
    if (!this.onlyWriter(compared.register, comparison)) return undefined;

    const [, relation, sign, width] = parts;
    const bits = Number(width);
    const read = (value: bigint): bigint =>
      sign === 's' ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value);
    const holds = (value: bigint): boolean =>
      RELATIONS[relation](read(value), read(constant.value)) !== guard.negated;
    return { register: compared.register, bits, constant: constant.value, holds };
  }

  /** With several writers, or one that may be skipped, two tests could see different values. */
  private onlyWriter(register: Register, reader: Instruction): Instruction | undefined {
    const writers = this.values.writersOf(register);
    const writer = writers.length === 1 ? writers[0] : undefined;
    if (!writer || writer.guard) return undefined;
    return this.dominators.dominates(writer.index, reader.index) ? writer : undefined;
  }
}

/** As an unsigned number. */
function largestResult({ mnemonic, operands }: Instruction, bits: number): bigint {
  const any = (1n << BigInt(bits)) - 1n;
  const operand = operands.at(2);
  if (operand?.kind !== 'integer') return any;
  const constant = BigInt.asUintN(bits, operand.value);
  if (mnemonic === `and.b${bits}`) return constant;
  if (mnemonic === `shr.u${bits}` && constant < bits) return any >> constant;
  return mnemonic === `rem.u${bits}` && constant > 0n ? constant - 1n : any;
}
