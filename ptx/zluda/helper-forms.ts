/** The instructions that stock ZLUDA lacks, and the functions in native-kernels/helpers/ for them. */
import { allows } from '../instruction/notation.js';
import type { Instruction, Operand } from '../syntax/ast.js';
import { elementsOf } from '../syntax/operands.js';
import { typeBits } from '../syntax/types.js';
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
  readonly syntax: readonly string[];
  /** Undefined if the operands have a shape that the helper does not take. */
  readonly arguments: (instruction: Instruction) => HelperArgument[] | undefined;
}

const CHANNELS = 4;

/** A helper is told one of these by its place in the list. */
const OUTSIDE_RULES = ['zero', 'clamp', 'trap'];
const TEXTURE_RESULTS = ['words', 'f16', 'f16x2'];
const TEXTURE_READS = ['fetch', 'sample', 'level', 'r', 'g', 'b', 'a'];

function sources({ operands }: Instruction): Operand[] {
  return operands.slice(1).flatMap(elementsOf);
}

function reluAndSources(instruction: Instruction): HelperArgument[] {
  return [Number(instruction.form.relu), ...sources(instruction)];
}

/** An f16 `wmma` has eight registers for A and for B, of which the last four repeat the others. */
function wmmaSources({ operands }: Instruction): HelperArgument[] {
  return operands.slice(1).flatMap((fragment) => elementsOf(fragment).slice(0, 4));
}

/** The handle, x and y. */
function placeIn(image: Operand | undefined): Operand[] | undefined {
  const isHandle = image?.kind === 'image' && image.handle.kind === 'register' && !image.sampler;
  return isHandle ? [image.handle, ...image.coordinates] : undefined;
}

/** The rule for the outside; for the raw forms the size and number of elements; the place; any data. */
function surfaceOperands({ opcode, form, operands }: Instruction): HelperArgument[] | undefined {
  const stores = opcode === 'sust';
  const place = placeIn(operands.at(stores ? 0 : 1));
  if (!place || operands.length !== 2) return undefined;
  const rule = OUTSIDE_RULES.findIndex((each) => form.options.includes(each));
  const sizes = form.options.includes('b')
    ? [(typeBits(form.types[0]) ?? 0) / 8, form.vectorSize]
    : [];
  const elements = elementsOf(operands[1]);
  const data = Array.from({ length: stores ? CHANNELS : 0 }, (_, index) => elements.at(index) ?? 0);
  return [rule, ...sizes, ...place, ...data];
}

/** The kinds of result and of read, the place, and the level. No helper takes a texel offset. */
function textureOperands({ form, operands }: Instruction): HelperArgument[] | undefined {
  const { types, options } = form;
  const place = placeIn(operands.at(1));
  if (!place || operands.length !== (options.includes('level') ? 3 : 2)) return undefined;
  const sampling = TEXTURE_READS.find((each) => options.includes(each)) ?? 'sample';
  const read = TEXTURE_READS.indexOf(types[1] === 's32' ? 'fetch' : sampling);
  return [Math.max(TEXTURE_RESULTS.indexOf(types[0]), 0), read, ...place, operands.at(2) ?? 0];
}

function form(
  name: string,
  lines: string | readonly string[],
  [argumentWords, resultWords]: readonly [number, number],
  argumentsOf: HelperForm['arguments'] = sources,
): HelperForm {
  const syntax = [lines].flat();
  return { syntax, name: `splice_${name}`, argumentWords, resultWords, arguments: argumentsOf };
}

const TEXTURE_SYNTAX = [
  'tex{.base|level}.2d.v4.u32|s32|f16|f32.s32|f32',
  'tex{.base|level}.2d.v2.f16x2.s32|f32',
  'tld4.r|g|b|a.2d.v4.u32|s32|f32.f32',
];
const RAW = '{.v2|v4}.b8|b16|b32.zero|clamp|trap';

/**
 * Stock ZLUDA does take some of these, but the patched one is the reference. Stock gives other bits
 * for infinities and NaNs in the e4m3 conversions, sends `tex` with integer coordinates through the
 * sampler, and faults on the texture handle 0.
 */
export const HELPER_FORMS: readonly HelperForm[] = [
  form('e4m3x2_from_f16x2', 'cvt.rn.satfinite{.relu}.e4m3x2.f16x2', [2, 1], reluAndSources),
  form('e4m3x2_from_f32', 'cvt.rn.satfinite{.relu}.e4m3x2.f32', [3, 1], reluAndSources),
  form('f16x2_from_e4m3x2', 'cvt.rn{.relu}.f16x2.e4m3x2', [2, 1], reluAndSources),
  form('finite_f16_from_f32', 'cvt.rn.satfinite.f16.f32', [1, 1]),
  form('ex2_f16', 'ex2.approx.f16', [1, 1]),
  form('ex2_f16x2', 'ex2.approx.f16x2', [1, 1]),
  form('lop3', 'lop3.b32', [4, 1]),
  form('movmatrix', 'movmatrix.sync.aligned.m8n8.trans.b16', [1, 1]),
  form('mma_k8_f16', 'mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16', [5, 2]),
  form('mma_k16_f16', 'mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16', [8, 2]),
  form('mma_k32_e4m3', 'mma.sync.aligned.m16n8k32.row.col.f16.e4m3.e4m3.f16', [8, 2]),
  form('wmma_f16', 'wmma.mma.sync{.aligned}.row.col.m16n16k16.f16.f16', [12, 4], wmmaSources),
  form('sust_raw', `sust.b.2d{.wb|cg|cs|wt}${RAW}`, [11, 0], surfaceOperands),
  form('sust_formatted', 'sust.p.2d{.v2|v4}.b32.zero|clamp|trap', [9, 0], surfaceOperands),
  form('suld', `suld.b.2d{.ca|cg|cs|cv}${RAW}`, [7, 4], surfaceOperands),
  form('tex', TEXTURE_SYNTAX, [7, 4], textureOperands),
];

export function helperFor({
  mnemonic,
  opcode,
  form: { mma },
}: Instruction): HelperForm | undefined {
  // A line of syntax does not tell `.row.col` from `.col.row`.
  if (mma && !loweringOf(mma)) return undefined;
  return HELPER_FORMS.find(({ syntax }) =>
    syntax.some((line) => line.startsWith(opcode) && allows(line, mnemonic)),
  );
}
