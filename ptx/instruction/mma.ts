// https://docs.nvidia.com/cuda/parallel-thread-execution/#warp-level-matrix-instructions
import type { Instruction, Operand, Statement } from '../syntax/ast.js';
import { elementsOf } from '../syntax/operands.js';
import type { MatrixShape, Modifiers } from './modifiers.js';

export type MmaRole = 'd' | 'a' | 'b' | 'c';

export interface MmaForm extends MatrixShape, Pick<Modifiers, 'layouts' | 'saturation'> {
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

/** Undefined for any other statement, and for an `mma` that lacks its shape, types or operands. */
export function mmaOf(statement: Statement): Mma | undefined {
  if (statement.kind !== 'instruction') return undefined;
  const form = statement.form.mma;
  if (!form || statement.operands.length < 4) return undefined;
  const [d, a, b, c] = statement.operands.map(elementsOf);
  return { statement, form, d, a, b, c };
}

export function readMmaForm(
  mnemonic: string,
  family: string,
  { shape, types, layouts, saturation, options }: Modifiers,
): MmaForm | undefined {
  if (family !== 'mma' && (family !== 'wmma' || options[0] !== 'mma')) return undefined;
  // The f16 form of wmma.mma names only its accumulators' types.
  const omitsFactors = family === 'wmma' && types.length === 2;
  const [d, a, b, c] = omitsFactors ? types.toSpliced(1, 0, 'f16', 'f16') : types;
  if (!shape || !c) return undefined;
  const sparse = options.some((option) => option.split('::')[0] === 'sp');
  return { mnemonic, family, sparse, ...shape, layouts, saturation, types: { d, a, b, c } };
}
