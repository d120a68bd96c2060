import type { Instruction, Operand, PtxFunction, Register, Variable } from '../syntax/ast.js';
import { typeBits } from '../syntax/types.js';
import { countWrites, isCopy } from '../instruction/accesses.js';
import { effectsOf } from '../instruction/effects.js';
import { pack } from './packing.js';

/** A value that an entry loads from its parameter block. A vector load gives one per element. */
export interface ParameterField {
  /** From the start of the block. */
  readonly offset: number;
  readonly size: number;
  readonly type: string;
  /** Where it is first loaded. */
  readonly line: number;
}

export interface ParameterUse {
  readonly blockSize: number;
  /** By offset. */
  readonly fields: readonly ParameterField[];
  /** Lines that use the block's address in a way that cannot be followed, so may read more. */
  readonly untracedLines: readonly number[];
}

export function findParameterUse(entry: PtxFunction): ParameterUse {
  const { blockSize, loads, untracedLines } = traceParameters(entry);
  const fields = new Map<string, ParameterField>();
  for (const field of [...loads.values()].flat()) {
    const key = `${field?.offset} ${field?.size}`;
    if (field && !fields.has(key)) fields.set(key, field);
  }
  return {
    blockSize,
    fields: [...fields.values()].sort((a, b) => a.offset - b.offset || a.size - b.size),
    untracedLines: [...untracedLines],
  };
}

/** For each load from the parameter block, the field of each element. A sink has none. */
export type ParameterLoads = Map<Instruction, (ParameterField | undefined)[]>;

export function traceParameters(entry: PtxFunction): {
  readonly blockSize: number;
  readonly loads: ParameterLoads;
  readonly untracedLines: ReadonlySet<number>;
} {
  const pointers = new BlockPointers(entry);
  const loads: ParameterLoads = new Map();
  const untracedLines = new Set<number>();
  for (const instruction of entry.statements.filter((each) => each.kind === 'instruction')) {
    const offset =
      instruction.opcode === 'ld' ? pointers.offsetOf(instruction.operands.at(1)) : undefined;
    if (offset !== undefined) loads.set(instruction, fieldsOf(instruction, offset));
    else if (!pointers.follow(instruction) && pointers.areUsedBy(instruction)) {
      untracedLines.add(instruction.firstLine);
    }
  }
  return { blockSize: pointers.blockSize, loads, untracedLines };
}

function fieldsOf(load: Instruction, offset: number): (ParameterField | undefined)[] {
  const type = load.form.types.at(0) ?? '';
  const size = (typeBits(type) ?? 0) / 8;
  const [destination] = load.operands;
  return Array.from({ length: load.form.vectorSize }, (_, index) => {
    const isDropped = destination.kind === 'vector' && destination.elements[index]?.kind === 'sink';
    return isDropped
      ? undefined
      : { offset: offset + index * size, size, type, line: load.firstLine };
  });
}

/** The parameters, and registers that are set once to a constant distance from one. */
class BlockPointers {
  readonly blockSize: number;
  private readonly offsets: Map<Register | Variable | PtxFunction, number>;
  private readonly writeCounts: Int32Array;

  constructor(entry: PtxFunction) {
    const { offsets, bytes } = pack(entry.parameters);
    this.offsets = new Map(offsets);
    this.blockSize = bytes;
    this.writeCounts = countWrites(entry);
  }

  offsetOf(operand: Operand | undefined): number | undefined {
    if (operand?.kind === 'register') return this.offsets.get(operand.register);
    if (operand?.kind === 'symbol') return plus(this.offsets.get(operand.symbol), operand.offset);
    if (operand?.kind === 'address') return plus(this.offsetOf(operand.base), operand.offset);
    return undefined;
  }

  /** Records a copy of a pointer or a constant step from it, and says whether this was one. */
  follow(instruction: Instruction): boolean {
    const { opcode, operands } = instruction;
    const destination = operands.at(0);
    if (destination?.kind !== 'register' || !effectsOf(instruction).pure) return false;
    if (this.writeCounts[destination.register.id] !== 1) return false;

    const source = this.offsetOf(operands.at(1));
    const step = operands.at(2);
    let offset: number | undefined;
    if (isCopy(instruction) || opcode === 'cvta') offset = source;
    if (opcode === 'add' && step?.kind === 'integer') offset = plus(source, step.value);
    if (offset !== undefined) this.offsets.set(destination.register, offset);
    return offset !== undefined;
  }

  areUsedBy({ operands }: Instruction): boolean {
    return operands.some((operand) => this.offsetOf(operand) !== undefined);
  }
}

function plus(offset: number | undefined, step: number | bigint): number | undefined {
  return offset === undefined ? undefined : offset + Number(BigInt.asIntN(64, BigInt(step)));
}
