/** Works out which code must run and go both ways, and what of it has not. */
import { controlFlowOf, type BasicBlock } from '../../ptx/analysis/control-flow.js';
import { dependsOnInput, Origin, type Origins } from '../../ptx/analysis/origins.js';
import type { Instruction, Operand } from '../../ptx/syntax/ast.js';
import { callParts } from '../../ptx/syntax/operands.js';
import type { Coverage, CoveredFunction, Site } from './coverage.js';
import { bypassesDivision } from './division-bypass.js';
import { GUARD_WAYS, Obligation, SELECT_WAYS, type Obligations } from './obligations.js';

/** A guard or select that depends on the inputs. */
export interface Condition {
  readonly site: Site;
  readonly operand: Operand;
  readonly origins: Origins;
  /** The ways that it has not gone. */
  readonly missing: Obligations;
  /** Whether the missing way is all that keeps some code from running. */
  readonly hidesCode: boolean;
}

/** A `brx` that has run, and has targets that have not. */
export interface Jump {
  /** Of its index. */
  readonly origins: Origins;
  readonly targets: number;
}

export interface Requirements {
  readonly reached: Instruction[];
  /** Runs of instructions that some input might reach, and none did. */
  readonly unreached: Instruction[][];
  /** Those that were reached. */
  readonly conditions: Condition[];
  readonly jumps: Jump[];
}

export function requirementsOf(coverage: Coverage): Requirements {
  const all: Requirements = { reached: [], unreached: [], conditions: [], jumps: [] };
  for (const [number, covered] of coverage.functions.entries()) {
    const walk = new Walk(covered, coverage.sites);
    // The call of a function that never ran is among the unreached code already.
    if (number === 0 || walk.hasStarted) walk.addTo(all);
  }
  return all;
}

/** No launch that runs this ends without a fault, so none can be asked to. */
function endsLaunch(instruction: Instruction): boolean {
  if (instruction.opcode !== 'call') return instruction.opcode === 'trap';
  const { callee } = callParts(instruction);
  return callee?.kind === 'symbol' && callee.symbol.name === '__assertfail';
}

class Walk {
  private readonly flow;
  private readonly instructionsOf = new Map<BasicBlock, Instruction[]>();
  /** Every path from these blocks ends the launch with a fault. */
  private readonly doomed = new Set<BasicBlock>();

  constructor(
    private readonly covered: CoveredFunction,
    private readonly sites: ReadonlyMap<Instruction, Site>,
  ) {
    this.flow = controlFlowOf(covered.definition);
    for (const instruction of covered.instructions) {
      const block = this.flow.blockOf(instruction.index);
      const earlier = this.instructionsOf.get(block);
      if (earlier) earlier.push(instruction);
      else this.instructionsOf.set(block, [instruction]);
      if (!instruction.guard && endsLaunch(instruction)) this.doomed.add(block);
    }
    for (const { predecessors } of this.doomed) {
      for (const block of predecessors) {
        const mayReturn = this.flow.successorsOf(block.last).includes(this.flow.exit);
        const isDoomed = !mayReturn && block.successors.every((next) => this.doomed.has(next));
        if (isDoomed) this.doomed.add(block);
      }
    }
  }

  get hasStarted(): boolean {
    return [...this.instructionsOf.keys()].some((block) => this.hasRun(block));
  }

  addTo({ reached, unreached, conditions, jumps }: Requirements): void {
    const possible = this.possibleBlocks();
    let run: Instruction[] | undefined;
    for (const [block, instructions] of this.instructionsOf) {
      if (this.hasRun(block)) {
        run = undefined;
        for (const instruction of instructions) {
          reached.push(instruction);
          conditions.push(...this.conditionsOf(instruction));
          if (instruction.opcode === 'brx') jumps.push(...this.openJump(instruction, possible));
        }
      } else if (possible.has(block)) {
        if (!run) unreached.push((run = []));
        for (const instruction of instructions) run.push(instruction);
      }
    }
  }

  private openJump(jump: Instruction, possible: ReadonlySet<BasicBlock>): Jump[] {
    const targets = this.flow.targetsOf(jump).map((at) => this.flow.blockOf(at));
    const isMissed = (to: BasicBlock): boolean =>
      possible.has(to) && this.instructionsOf.has(to) && !this.hasRun(to);
    const origins = this.covered.origins.influencesOn(jump.operands[0]);
    return targets.some(isMissed) ? [{ origins, targets: targets.length }] : [];
  }

  /** Whether a guard that has run has nothing more to show, though it went one way only. */
  private isExhausted(instruction: Instruction): boolean {
    const missing = GUARD_WAYS & ~(this.sites.get(instruction)?.met ?? 0);
    if (!instruction.guard || missing === 0) return false;
    const { definition, deadWays } = this.covered;
    return deadWays.of(instruction) === missing || bypassesDivision(instruction, definition);
  }

  private hasRun(block: BasicBlock): boolean {
    const first = this.instructionsOf.get(block)?.[0];
    return first !== undefined && ((this.sites.get(first)?.met ?? 0) & Obligation.ran) !== 0;
  }

  /** All that the start of a range leads to, but for what no input can turn a branch to. */
  private possibleBlocks(): Set<BasicBlock> {
    const { ranges } = this.covered;
    const isInside = ({ first, last }: BasicBlock): boolean =>
      ranges.some((range) => first <= range.last && last >= range.first);
    const possible = new Set(ranges.map(({ first }) => this.flow.blockOf(first)));
    for (const block of possible) {
      const last = this.instructionsOf.get(block)?.at(-1);
      const hasEnded = last?.index === block.last && this.hasRun(block);
      const isSettled = hasEnded && (!this.isOpen(last) || this.isExhausted(last));
      const shut = isSettled ? this.waysNotTaken(last) : [];
      for (const next of block.successors) {
        if (isInside(next) && !this.doomed.has(next) && !shut.includes(next)) possible.add(next);
      }
    }
    return possible;
  }

  /** Whether other inputs, or a block of another size, could make the last instruction of a block go another way. */
  private isOpen({ guard, opcode, operands }: Instruction): boolean {
    const choosers = [guard, opcode === 'brx' ? operands[0] : undefined];
    const { origins } = this.covered;
    return choosers.some(
      (operand) => operand && origins.influencesOn(operand) & ~Origin.threadIndex,
    );
  }

  /** The blocks that a branch can lead to, and has not. */
  private waysNotTaken(instruction: Instruction): BasicBlock[] {
    const { control } = instruction.form.effects;
    if (!instruction.guard || !control || control === 'call') return [];
    const met = this.sites.get(instruction)?.met ?? 0;
    const targets = [
      ...(met & Obligation.guardTrue ? [] : this.flow.targetsOf(instruction)),
      ...(met & Obligation.guardFalse ? [] : [instruction.index + 1]),
    ];
    return targets.filter((at) => at < this.flow.exit).map((at) => this.flow.blockOf(at));
  }

  /** None for a select that has gone the only way that it can. */
  private openSelects(instruction: Instruction, { obligations, met }: Site): Obligations {
    const ways = obligations & SELECT_WAYS;
    const missing = ways & ~met;
    return missing !== 0 && this.covered.deadWays.ofSelect(instruction) === missing ? 0 : ways;
  }

  private conditionsOf(instruction: Instruction): Condition[] {
    const site = this.sites.get(instruction);
    if (!site) return [];
    const notTaken = this.waysNotTaken(instruction);
    const guardsFault = endsLaunch(instruction) || notTaken.some((block) => this.doomed.has(block));
    const hidesCode = notTaken.some((to) => this.instructionsOf.has(to) && !this.hasRun(to));
    const isExempt = guardsFault || this.isExhausted(instruction);
    const choices = [
      { operand: isExempt ? undefined : instruction.guard, ways: GUARD_WAYS },
      { operand: instruction.operands.at(3), ways: this.openSelects(instruction, site) },
    ];
    return choices.flatMap(({ operand, ways }) => {
      const origins = operand && ways ? site.origins.influencesOn(operand) : 0n;
      if (!operand || !dependsOnInput(origins)) return [];
      return { site, operand, origins, missing: ways & ~site.met, hidesCode };
    });
  }
}
