import {
  argumentWords,
  resultWords,
  type CallParameter,
  type CallSignature,
} from './call-signature.js';
import { IrBuilder, wordArrayType, type IrDefinition, type IrParameter } from './ir-text.js';

/** The adapter takes the callee's name, and the user's function this one. */
export function bodyName(callee: string): string {
  return `${callee}.body`;
}

export function adapterReturnType(signature: CallSignature): string {
  const words = resultWords(signature);
  return words > 0 ? wordArrayType(words) : 'void';
}

/** Marks the place of the adapter's attributes that depend on where it is used. */
export const ADAPTER_ATTRIBUTES = 'alwaysinline "splice-adapter"';

/** What a result holds if the callee never sets it; `undef` could fold to the right value. */
const UNSET_RESULT = 0x7fc5a5a5;

/**
 * ZLUDA lowers the PTX call to `[n x i32] callee([m x i32])`, which clang cannot spell. This is
 * that function: it unpacks the words, calls the user's body and packs its results. Once the body
 * is inlined, the stack slots here become registers.
 *
 * @param debugScope The metadata id of a subprogram, without which the body would lose its lines.
 */
export function adapterDefinition(
  signature: CallSignature,
  body: IrDefinition,
  debugScope: string,
): string {
  const ir = new IrBuilder();
  const inputWords = argumentWords(signature);
  const inputType = wordArrayType(inputWords);
  const unread = Array.from({ length: inputWords }, (_, index) =>
    ir.value(`extractvalue ${inputType} %arguments, ${index}`),
  );

  const passed = signature.arguments.map((parameter, index) =>
    passArgument(ir, parameter, body.parameters[index], unread.splice(0, parameter.words)),
  );
  const slots = signature.results.map(({ words }) =>
    stackSlot(ir, Array<string>(words).fill(String(UNSET_RESULT))),
  );
  const operands = [...passed, ...slots.map((slot) => `ptr ${flatPointer(ir, slot.base)}`)];
  const call =
    `call ${body.returnType} @${bodyName(signature.callee)}(${operands.join(', ')}) alwaysinline, ` +
    `!dbg !DILocation(line: 1, scope: ${debugScope})`;
  const exitCodes: string[] = [];
  if (body.returnType === 'void') ir.add(call);
  else exitCodes.push(ir.value(call));

  const outputs = slots
    .flatMap((slot) => slot.words)
    .map((word) => ir.value(`load i32, ptr addrspace(5) ${word}`));
  returnWords(ir, [...outputs, ...exitCodes]);

  const parameters = inputWords > 0 ? `${inputType} %arguments` : '';
  const attributes = `convergent nounwind ${ADAPTER_ATTRIBUTES} "denormal-fp-math"="dynamic,dynamic"`;
  const head = `define hidden ${adapterReturnType(signature)} @${signature.callee}(${parameters})`;
  return [`${head} ${attributes} !dbg ${debugScope} {`, ...ir.lines, '}'].join('\n');
}

function passArgument(
  ir: IrBuilder,
  { shape }: CallParameter,
  { type, extension }: IrParameter,
  words: string[],
): string {
  const value =
    shape.kind === 'scalar'
      ? scalarFromWords(ir, type, words)
      : flatPointer(ir, stackSlot(ir, words).base);
  return [type, extension, value].filter(Boolean).join(' ');
}

function scalarFromWords(ir: IrBuilder, type: string, [low, high]: string[]): string {
  if (type === 'i32') return low;
  if (type === 'i16') return ir.value(`trunc i32 ${low} to i16`);
  if (type === 'float') return ir.value(`bitcast i32 ${low} to float`);
  if (type === 'ptr addrspace(3)') return ir.value(`inttoptr i32 ${low} to ${type}`);

  const half = ir.value(`insertelement <2 x i32> poison, i32 ${low}, i32 0`);
  const pair = ir.value(`insertelement <2 x i32> ${half}, i32 ${high}, i32 1`);
  const integer = ir.value(`bitcast <2 x i32> ${pair} to i64`);
  if (type === 'i64') return integer;
  if (type !== 'ptr') return ir.value(`inttoptr i64 ${integer} to ${type}`);
  // Going through the global space lets LLVM use global loads instead of slower flat ones.
  const global = ir.value(`inttoptr i64 ${integer} to ptr addrspace(1)`);
  return ir.value(`addrspacecast ptr addrspace(1) ${global} to ptr`);
}

function stackSlot(ir: IrBuilder, contents: readonly string[]): { base: string; words: string[] } {
  const type = wordArrayType(Math.max(contents.length, 1));
  const base = ir.value(`alloca ${type}, align 16, addrspace(5)`);
  const words = contents.map((content, index) => {
    const word = ir.value(`getelementptr i32, ptr addrspace(5) ${base}, i32 ${index}`);
    ir.add(`store i32 ${content}, ptr addrspace(5) ${word}`);
    return word;
  });
  return { base, words };
}

function flatPointer(ir: IrBuilder, stackPointer: string): string {
  return ir.value(`addrspacecast ptr addrspace(5) ${stackPointer} to ptr`);
}

/** Returns the name of a `[n x i32]` that holds `words`. */
export function packWords(ir: IrBuilder, words: readonly string[]): string {
  const type = wordArrayType(words.length);
  return words.reduce(
    (array, word, index) => ir.value(`insertvalue ${type} ${array}, i32 ${word}, ${index}`),
    'poison',
  );
}

function returnWords(ir: IrBuilder, words: readonly string[]): void {
  if (words.length === 0) ir.add('ret void');
  else ir.add(`ret ${wordArrayType(words.length)} ${packWords(ir, words)}`);
}
