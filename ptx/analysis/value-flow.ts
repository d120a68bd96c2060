/**
 * Which instructions write and read each register, wherever they stand. Compilers give nearly every
 * value a register of its own, so ignoring the order of instructions loses little.
 */
import { accessesOf } from '../instruction/accesses.js';
import type { Instruction, PtxFunction, Register } from '../syntax/ast.js';

const flows = new WeakMap<PtxFunction, ValueFlow>();

export function valueFlowOf(fn: PtxFunction): ValueFlow {
  let flow = flows.get(fn);
  if (!flow) flows.set(fn, (flow = new ValueFlow(fn)));
  return flow;
}

export class ValueFlow {
  readonly instructions: readonly Instruction[];
  private writers: Instruction[][] | undefined;
  private readers: Instruction[][] | undefined;

  constructor(private readonly fn: PtxFunction) {
    this.instructions = fn.statements.filter((statement) => statement.kind === 'instruction');
  }

  writersOf({ id }: Register): readonly Instruction[] {
    return (this.writers ??= this.byRegister('writes'))[id];
  }

  readersOf({ id }: Register): readonly Instruction[] {
    return (this.readers ??= this.byRegister('reads'))[id];
  }

  private byRegister(access: 'reads' | 'writes'): Instruction[][] {
    const lists = this.fn.registers.map((): Instruction[] => []);
    this.instructions.forEach((instruction) => {
      for (const { id } of accessesOf(instruction)[access]) {
        if (lists[id].at(-1) !== instruction) lists[id].push(instruction);
      }
    });
    return lists;
  }
}
