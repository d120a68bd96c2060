import { isCopy } from '../../ptx/instruction/accesses.js';
import { effectsOf } from '../../ptx/instruction/effects.js';
import { mmaOf } from '../../ptx/instruction/mma.js';
import type { Instruction, Statement } from '../../ptx/syntax/ast.js';

/** Counts by class, such as `global load`, `barrier` or `arithmetic`, commonest first. */
export type InstructionMix = Readonly<Record<string, number>>;

export function instructionMix(statements: readonly Statement[]): InstructionMix {
  const counts = new Map<string, number>();
  for (const statement of statements) {
    if (statement.kind !== 'instruction') continue;
    const name = classOf(statement);
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return Object.fromEntries([...counts].sort(([, first], [, second]) => second - first));
}

export function classOf(instruction: Instruction): string {
  const { unknown, barrier, control, crossLane, reads, writes } = effectsOf(instruction);
  if (unknown) return `unknown ${instruction.opcode}`;
  if (mmaOf(instruction)) return 'mma';
  if (barrier) return 'barrier';
  if (control) return control;
  if (instruction.opcode === 'cp') return 'async copy';
  if (reads.length > 0 && writes.length > 0) return `${writes[0]} atomic`;
  if (reads.length > 0) return `${reads[0]} load`;
  if (writes.length > 0) return `${writes[0]} store`;
  if (crossLane) return 'cross-lane';
  if (instruction.opcode === 'fence' || instruction.opcode === 'membar') return 'fence';
  return isCopy(instruction) ? 'mov' : 'arithmetic';
}
