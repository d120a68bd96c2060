/** What the value of each register can depend on: memory, indices, and fields of the parameters. */
import { accessesOf } from '../instruction/accesses.js';
import { effectsOf } from '../instruction/effects.js';
import type { Instruction, Operand, PtxFunction, Register } from '../syntax/ast.js';
import { elementsOf, forEachOperand } from '../syntax/operands.js';
import { controllersOf } from './control-dependence.js';
import { controlFlowOf, type BasicBlock, type ControlFlow } from './control-flow.js';
import { Dominators } from './dominators.js';
import { traceParameters, type ParameterField } from './parameter-fields.js';
import { valueFlowOf, type ValueFlow } from './value-flow.js';

/** A set of origins, with a bit for each. */
export type Origins = bigint;

export const Origin = {
  threadIndex: 1n,
  /** Also stands for whatever else cannot be followed, such as a function's arguments. */
  memory: 2n,
  gridSize: 4n,
  blockSize: 64n,
  /** Along x, y and z. */
  blockIndex: [8n, 16n, 32n],
} as const;
const FIRST_FIELD_BIT = 7;

/** Whether another launch with the same block could give a thread another value. */
export function dependsOnInput(origins: Origins): boolean {
  return (origins & ~(Origin.threadIndex | Origin.blockSize)) !== 0n;
}

export interface LoadedField extends ParameterField {
  readonly origin: Origins;
  /** Those that it is loaded into. */
  readonly registers: Register[];
}

/** 0 for any other kind of operand. */
export function originOfSpecial(operand: Operand): Origins {
  if (operand.kind !== 'special') return 0n;
  const { name, element } = operand;
  if (name === '%ctaid') return Origin.blockIndex['xyz'.indexOf(element ?? 'x')] ?? Origin.memory;
  if (name === '%nctaid') return Origin.gridSize;
  if (/^%(tid|laneid|warpid|lanemask)/.test(name)) return Origin.threadIndex;
  return name === '%ntid' ? Origin.blockSize : Origin.memory;
}

export class OriginAnalysis {
  /** Empty unless the function is an entry. */
  readonly fields: LoadedField[] = [];
  private readonly values: ValueFlow;
  private readonly flow: ControlFlow;
  private readonly computed: Origins[];
  private readonly decided: Origins[];

  constructor(fn: PtxFunction) {
    this.values = valueFlowOf(fn);
    this.flow = controlFlowOf(fn);
    this.computed = fn.registers.map(({ declaredAt }) => (declaredAt < 0 ? Origin.memory : 0n));
    const loads = fn.kind === 'entry' ? traceParameters(fn).loads : undefined;
    const dependents = fn.registers.map((): Register[] => []);
    for (const instruction of this.values.instructions) {
      const fields = loads?.get(instruction);
      if (fields) this.addFields(instruction, fields);
      else this.addInstruction(instruction, dependents);
    }
    spread(this.computed, dependents);

    this.decided = [...this.computed];
    this.addBranches(fn.registers, dependents);
    spread(this.decided, dependents);
  }

  /** What the operand's value is computed from. */
  sourcesOf(operand: Operand): Origins {
    return originsIn(operand, this.computed);
  }

  /** That, and what decides which of several assignments it holds, such as a loop's bound. */
  influencesOn(operand: Operand): Origins {
    return originsIn(operand, this.decided);
  }

  private addFields(load: Instruction, fields: readonly (ParameterField | undefined)[]): void {
    elementsOf(load.operands[0]).forEach((element, index) => {
      const field = fields[index];
      if (!field || element.kind !== 'register') return;
      let known = this.fields.find((f) => f.offset === field.offset && f.size === field.size);
      if (!known) {
        const origin = 1n << BigInt(FIRST_FIELD_BIT + this.fields.length);
        this.fields.push((known = { ...field, origin, registers: [] }));
      }
      known.registers.push(element.register);
      this.computed[element.register.id] |= known.origin;
    });
  }

  private addInstruction(instruction: Instruction, dependents: Register[][]): void {
    const { reads, writes } = accessesOf(instruction);
    const { pure, crossLane, readsCarry, reads: spaces } = effectsOf(instruction);
    const isComputed = spaces.length === 0 && (pure || crossLane || instruction.form.writesCarry);
    let own = isComputed && !readsCarry ? 0n : Origin.memory;
    for (const operand of instruction.operands) own |= originOfSpecial(operand);
    for (const written of writes) {
      this.computed[written.id] |= own;
      // What is loaded counts as memory alone, whatever chose its address.
      if (spaces.length === 0) for (const { id } of reads) dependents[id].push(written);
    }
  }

  /** A register that is assigned in several blocks depends on the branches between them. */
  private addBranches(registers: readonly Register[], dependents: Register[][]): void {
    const dominators = new Dominators(this.flow);
    const controllers = controllersOf(this.flow);
    const conditionsByBlocks = new Map<string, Register[]>();
    for (const register of registers) {
      const writers = this.values.writersOf(register);
      const blocks = [...new Set(writers.map(({ index }) => this.flow.blockOf(index)))];
      if (blocks.length < 2) continue;
      const key = blocks.map(({ id }) => id).join();
      const conditions =
        conditionsByBlocks.get(key) ??
        this.conditionsOf(blocks, dominators.nearestOf(blocks), controllers);
      conditionsByBlocks.set(key, conditions);
      for (const { id } of conditions) dependents[id].push(register);
    }
  }

  /** What decides whether these blocks run, once `top`, which all paths to them pass, is reached. */
  private conditionsOf(
    blocks: readonly BasicBlock[],
    top: BasicBlock | undefined,
    controllers: readonly (readonly BasicBlock[])[],
  ): Register[] {
    const between = new Set(blocks.flatMap((block) => (block === top ? [] : block.predecessors)));
    for (const block of between) {
      if (block !== top) for (const earlier of block.predecessors) between.add(earlier);
    }
    const inBetween = ({ id }: BasicBlock): BasicBlock[] =>
      controllers[id].filter((branch) => between.has(branch));
    const branches = new Set(blocks.flatMap((block) => (block === top ? [] : inBetween(block))));
    for (const branch of branches) for (const outer of inBetween(branch)) branches.add(outer);
    return [...branches].flatMap((block) => {
      const last = this.flow.lastStatementOf(block);
      return last.kind === 'instruction' ? accessesOf(last).reads : [];
    });
  }
}

function originsIn(operand: Operand, byRegister: readonly Origins[]): Origins {
  let origins = 0n;
  forEachOperand(operand, (inner) => {
    origins |= inner.kind === 'register' ? byRegister[inner.register.id] : originOfSpecial(inner);
  });
  return origins;
}

/** Passes each register's origins on to those that depend on it, until nothing changes. */
function spread(origins: Origins[], dependents: readonly (readonly Register[])[]): void {
  const changed = new Set(origins.keys());
  for (const source of changed) {
    changed.delete(source);
    for (const { id } of dependents[source]) {
      const joined = origins[id] | origins[source];
      if (joined !== origins[id]) changed.add(id);
      origins[id] = joined;
    }
  }
}
