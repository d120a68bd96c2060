// https://docs.nvidia.com/cuda/parallel-thread-execution/#warp-level-matrix-instructions
import type { Instruction, Operand, Statement } from '../syntax/ast.js';
import { elementsOf } from '../syntax/operands.js';
import { isType } from '../syntax/types.js';

export interface MatrixShape {
  readonly m: number;
  readonly n: number;
  readonly k: number;
}

export type MmaRole = 'd' | 'a' | 'b' | 'c';

export interface MmaForm extends MatrixShape {
  readonly mnemonic: string;
  readonly family: 'mma' | 'wmma';
  readonly sparse: boolean;
  readonly types: Readonly<Record<MmaRole, string>>;
}

/** One `mma` or `wmma.mma`, computing D = A B + C. Each operand is listed by register. */
export interface Mma extends Readonly<Record<MmaRole, readonly Operand[]>> {
  readonly statement: Instruction;
  readonly form: MmaForm;
}

const SHAPE = /^m(\d{1,3})n(\d{1,3})k(\d{1,3})$/;

const formsByModifiers = new WeakMap<readonly string[], MmaForm | undefined>();

/** Undefined for any other statement, and for an `mma` that lacks its shape, types or operands. */
export function mmaOf(statement: Statement): Mma | undefined {
  if (statement.kind !== 'instruction') return undefined;
  const { opcode, modifiers, operands } = statement;
  const isMma = opcode === 'mma' || (opcode === 'wmma' && modifiers[0] === 'mma');
  if (!isMma || operands.length < 4) return undefined;

  if (!formsByModifiers.has(modifiers)) formsByModifiers.set(modifiers, readForm(statement));
  const form = formsByModifiers.get(modifiers);
  const [d, a, b, c] = operands.map(elementsOf);
  return form && { statement, form, d, a, b, c };
}

/** Multiply-adds of one execution by one warp. */
export function multiplyAddsOf({ m, n, k }: MatrixShape): number {
  return m * n * k;
}

function readForm({ mnemonic, opcode, modifiers }: Instruction): MmaForm | undefined {
  const shape = modifiers.map((modifier) => SHAPE.exec(modifier)).find(Boolean);
  const named = modifiers.filter(isType);
  // The f16 form of wmma.mma names only its accumulators' types.
  const types =
    opcode === 'wmma' && named.length === 2 ? named.toSpliced(1, 0, 'f16', 'f16') : named;
  if (!shape || types.length < 4) return undefined;

  const [m, n, k] = shape.slice(1).map(Number);
  const [d, a, b, c] = types;
  const sparse = modifiers.some((modifier) => modifier.split('::')[0] === 'sp');
  const family = opcode === 'mma' ? 'mma' : 'wmma';
  return { mnemonic, family, sparse, m, n, k, types: { d, a, b, c } };
}
