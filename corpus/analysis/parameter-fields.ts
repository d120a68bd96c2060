import type { Instruction, Operand, PtxFunction, Register, Variable } from '../syntax/ast.js';
import { typeBits } from '../syntax/types.js';
import { accessesOf } from './accesses.js';
import { effectsOf } from './effects.js';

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
  const instructions = entry.statements.filter((statement) => statement.kind === 'instruction');
  const pointers = new BlockPointers(entry, instructions);
  const fields = new Map<string, ParameterField>();
  const untracedLines = new Set<number>();

  for (const instruction of instructions) {
    const offset =
      instruction.opcode === 'ld' ? pointers.offsetOf(instruction.operands.at(1)) : undefined;
    if (offset !== undefined) {
      for (const field of fieldsOf(instruction, offset)) {
        const key = `${field.offset} ${field.size}`;
        if (!fields.has(key)) fields.set(key, field);
      }
    } else if (!pointers.follow(instruction) && pointers.areUsedBy(instruction)) {
      untracedLines.add(instruction.firstLine);
    }
  }
  return {
    blockSize: pointers.blockSize,
    fields: [...fields.values()].sort((a, b) => a.offset - b.offset || a.size - b.size),
    untracedLines: [...untracedLines],
  };
}

function fieldsOf(load: Instruction, offset: number): ParameterField[] {
  const type = load.modifiers.at(-1) ?? '';
  const size = (typeBits(type) ?? 0) / 8;
  const [destination] = load.operands;
  const count = Number(load.modifiers.find((modifier) => /^v[248]$/.test(modifier))?.[1] ?? 1);
  return Array.from({ length: count }, (_, index) => index)
    .filter(
      (index) => destination.kind !== 'vector' || destination.elements[index]?.kind !== 'sink',
    )
    .map((index) => ({ offset: offset + index * size, size, type, line: load.firstLine }));
}

/** The parameters, and registers that are set once to a constant distance from one. */
class BlockPointers {
  readonly blockSize: number;
  private readonly offsets = new Map<Register | Variable | PtxFunction, number>();
  private readonly writeCounts: Int32Array;

  constructor(entry: PtxFunction, instructions: readonly Instruction[]) {
    let end = 0;
    for (const parameter of entry.parameters) {
      const offset = Math.ceil(end / parameter.alignment) * parameter.alignment;
      this.offsets.set(parameter, offset);
      end = offset + parameter.size;
    }
    this.blockSize = end;
    this.writeCounts = new Int32Array(entry.registers.length);
    for (const instruction of instructions) {
      for (const { id } of accessesOf(instruction).writes) this.writeCounts[id]++;
    }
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
    if (opcode === 'mov' || opcode === 'cvta') offset = source;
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
