import type { InstructionClass, MemoryAccess } from './effects.js';
import type { Instruction } from './instruction.js';
import type { ControlAction, Action } from './action.js';

/** Makes the action of one instruction, and notes its effects on `instruction` as it goes. */
export type Compiler = (instruction: Instruction) => Action | ControlAction;
export type CompilerTable = Readonly<Record<string, Compiler>>;

/** All that follows from a mnemonic alone. */
export interface Opcode {
  readonly class: InstructionClass;
  readonly access?: MemoryAccess;
  readonly compile: Compiler;
}
export type OpcodeTable = Readonly<Record<string, Opcode>>;

const PER_LANE = new Set<InstructionClass>(['wmma', 'vector', 'lds', 'global', 'scratch']);

/** Whether the class works on vector registers, and so as a rule on the lanes that EXEC enables. */
export function isPerLane(name: InstructionClass): boolean {
  return PER_LANE.has(name);
}

const CLASS_OF_PATH = {
  global: 'global',
  flat: 'global',
  buffer: 'global',
  image: 'global',
  scratch: 'scratch',
  lds: 'lds',
  scalar: 'scalarLoad',
} as const;

export function memoryOpcode(access: MemoryAccess, compile: Compiler): Opcode {
  return { class: CLASS_OF_PATH[access.path], access, compile };
}

export function inClass(name: InstructionClass, compilers: CompilerTable): OpcodeTable {
  return derive(compilers, (compile) => ({ class: name, compile }));
}

export function runningLast(compile: Compiler): Compiler {
  return (instruction) => {
    instruction.runsLast = true;
    return compile(instruction);
  };
}

/** A table with one entry for each of another's. A pattern for its name has `*` for the old name. */
export function derive<From, To>(
  table: Readonly<Record<string, From>>,
  convert: (entry: From, name: string) => To,
  naming: string | ((name: string) => string) = '*',
): Record<string, To> {
  const rename = typeof naming === 'string' ? (name: string) => naming.replace('*', name) : naming;
  // Without a prototype it is a plain dictionary from the start, which is faster to fill.
  const derived = Object.create(null) as Record<string, To>;
  for (const name in table) derived[rename(name)] = convert(table[name], name);
  return derived;
}
