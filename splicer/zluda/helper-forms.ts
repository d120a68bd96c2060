/** The instructions that a call into native-kernels/helpers/ can replace. */
import type { Instruction, Operand } from '../../corpus/syntax/ast.js';
import { elementsOf } from '../../corpus/syntax/operands.js';

/** A function of helpers.hip. */
export interface Helper {
  readonly name: string;
  readonly argumentWords: number;
  readonly resultWords: number;
}

/** A number is passed as a constant word, and a 64-bit register as two words. */
export type HelperArgument = Operand | number;

export interface HelperForm extends Helper {
  readonly mnemonic: RegExp;
  /** Undefined if the operands have a shape that the helper does not take. */
  readonly arguments: (instruction: Instruction) => HelperArgument[] | undefined;
}

const CHANNELS = 4;

function sources({ operands }: Instruction): Operand[] {
  return operands.slice(1).flatMap(elementsOf);
}

function reluAndSources(instruction: Instruction): HelperArgument[] {
  return [Number(instruction.modifiers.includes('relu')), ...sources(instruction)];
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
  const elementBytes = instruction.modifiers.includes('b16') ? 2 : 4;
  return operands && [elementBytes, elementsOf(instruction.operands[1]).length, ...operands];
}

function form(
  mnemonic: RegExp,
  name: string,
  [argumentWords, resultWords]: readonly [number, number],
  argumentsOf: HelperForm['arguments'] = sources,
): HelperForm {
  return { mnemonic, name: `splice_${name}`, argumentWords, resultWords, arguments: argumentsOf };
}

function mma(shape: string, inputs: string): RegExp {
  return new RegExp(
    `^mma\\.sync\\.aligned\\.${shape}\\.row\\.col\\.f16\\.${inputs}\\.${inputs}\\.f16$`,
  );
}

/**
 * Stock ZLUDA does take the conversions from f32 and to f16x2, but gives infinities and NaNs other
 * bits than the patched one, which is the reference.
 */
export const HELPER_FORMS: readonly HelperForm[] = [
  form(
    /^cvt\.rn(\.satfinite|\.relu)+\.e4m3x2\.f16x2$/,
    'e4m3x2_from_f16x2',
    [2, 1],
    reluAndSources,
  ),
  form(/^cvt\.rn(\.satfinite|\.relu)+\.e4m3x2\.f32$/, 'e4m3x2_from_f32', [3, 1], reluAndSources),
  form(/^cvt\.rn(\.relu)?\.f16x2\.e4m3x2$/, 'f16x2_from_e4m3x2', [2, 1], reluAndSources),
  form(/^ex2\.approx\.f16x2$/, 'ex2_f16x2', [1, 1]),
  form(/^lop3\.b32$/, 'lop3', [4, 1]),
  form(/^movmatrix(\.sync|\.aligned|\.trans|\.m8n8)+\.b16$/, 'movmatrix', [1, 1]),
  form(mma('m16n8k8', 'f16'), 'mma_k8_f16', [5, 2]),
  form(mma('m16n8k16', 'f16'), 'mma_k16_f16', [8, 2]),
  form(mma('m16n8k32', 'e4m3'), 'mma_k32_e4m3', [8, 2]),
  form(/^sust\.b\.2d(\.v[24])?\.b(16|32)\.zero$/, 'sust_raw', [10, 0], sizeAndSurfaceOperands),
  form(/^sust\.p\.2d(\.v[24])?\.b32\.zero$/, 'sust_formatted', [8, 0], surfaceOperands),
];
