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
  private readonly writers: Instruction[][];
  private readonly readers: Instruction[][];

  constructor({ statements, registers }: PtxFunction) {
    this.instructions = statements.filter((statement) => statement.kind === 'instruction');
    this.writers = registers.map(() => []);
    this.readers = registers.map(() => []);
    for (const instruction of this.instructions) {
      const { reads, writes } = accessesOf(instruction);
      for (const { id } of new Set(reads)) this.readers[id].push(instruction);
      for (const { id } of new Set(writes)) this.writers[id].push(instruction);
    }
  }

  writersOf({ id }: Register): readonly Instruction[] {
    return this.writers[id];
  }

  readersOf({ id }: Register): readonly Instruction[] {
    return this.readers[id];
  }
}
