/** The instructions that stock ZLUDA lacks, and the functions in native-kernels/helpers/ for them. */
import { allows } from '../instruction/notation.js';
import type { Instruction, Operand } from '../syntax/ast.js';
import { elementsOf } from '../syntax/operands.js';
import { loweringOf } from './matrix-forms.js';

/** A function of helpers.hip. */
export interface Helper {
  readonly name: string;
  readonly argumentWords: number;
  readonly resultWords: number;
}

/** A number is passed as a constant word, and a 64-bit register as two words. */
export type HelperArgument = Operand | number;

export interface HelperForm extends Helper {
  readonly syntax: string;
  /** Undefined if the operands have a shape that the helper does not take. */
  readonly arguments: (instruction: Instruction) => HelperArgument[] | undefined;
}

const CHANNELS = 4;

function sources({ operands }: Instruction): Operand[] {
  return operands.slice(1).flatMap(elementsOf);
}

function reluAndSources(instruction: Instruction): HelperArgument[] {
  return [Number(instruction.form.relu), ...sources(instruction)];
}

/** The handle, x, y and four elements. */
function surfaceOperands({ operands: [image, data] }: Instruction): HelperArgument[] | undefined {
  const isHandle = image?.kind === 'image' && image.handle.kind === 'register';
  if (!isHandle || !data) return undefined;
  const elements = elementsOf(data);
  const padded = Array.from({ length: CHANNELS }, (_, index) => elements.at(index) ?? 0);
  return [image.handle, ...image.coordinates, ...padded];
}

function sizeAndSurfaceOperands(instruction: Instruction): HelperArgument[] | undefined {
  const operands = surfaceOperands(instruction);
  const elementBytes = instruction.form.types[0] === 'b16' ? 2 : 4;
  return operands && [elementBytes, elementsOf(instruction.operands[1]).length, ...operands];
}

function form(
  name: string,
  syntax: string,
  [argumentWords, resultWords]: readonly [number, number],
  argumentsOf: HelperForm['arguments'] = sources,
): HelperForm {
  return { syntax, name: `splice_${name}`, argumentWords, resultWords, arguments: argumentsOf };
}

/**
 * Stock ZLUDA does take the conversions from f32 and to f16x2, but gives infinities and NaNs other
 * bits than the patched one, which is the reference.
 */
export const HELPER_FORMS: readonly HelperForm[] = [
  form('e4m3x2_from_f16x2', 'cvt.rn.satfinite{.relu}.e4m3x2.f16x2', [2, 1], reluAndSources),
  form('e4m3x2_from_f32', 'cvt.rn.satfinite{.relu}.e4m3x2.f32', [3, 1], reluAndSources),
  form('f16x2_from_e4m3x2', 'cvt.rn{.relu}.f16x2.e4m3x2', [2, 1], reluAndSources),
  form('ex2_f16x2', 'ex2.approx.f16x2', [1, 1]),
  form('lop3', 'lop3.b32', [4, 1]),
  form('movmatrix', 'movmatrix.sync.aligned.m8n8.trans.b16', [1, 1]),
  form('mma_k8_f16', 'mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16', [5, 2]),
  form('mma_k16_f16', 'mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16', [8, 2]),
  form('mma_k32_e4m3', 'mma.sync.aligned.m16n8k32.row.col.f16.e4m3.e4m3.f16', [8, 2]),
  form('sust_raw', 'sust.b.2d{.v2|v4}.b16|b32.zero', [10, 0], sizeAndSurfaceOperands),
  form('sust_formatted', 'sust.p.2d{.v2|v4}.b32.zero', [8, 0], surfaceOperands),
];

export function helperFor({
  mnemonic,
  opcode,
  form: { mma },
}: Instruction): HelperForm | undefined {
  // A line of syntax does not tell `.row.col` from `.col.row`.
  if (mma && !loweringOf(mma)) return undefined;
  return HELPER_FORMS.find(({ syntax }) => syntax.startsWith(opcode) && allows(syntax, mnemonic));
}
