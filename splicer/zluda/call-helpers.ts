/**
 * A pass that makes stock ZLUDA do what d4r's does. It replaces instructions by calls to helpers, or
 * by other PTX. Every line keeps its number.
 */
import type { Instruction, PtxFunction, PtxModule } from '../../ptx/syntax/ast.js';
import { textOf } from '../../ptx/syntax/location.js';
import { elementsOf } from '../../ptx/syntax/operands.js';
import { chooseModes } from '../../ptx/zluda/denormal-modes.js';
import { PtxBlock } from '../cut/ptx-block.js';
import { widthOf, wordsOf } from '../cut/words.js';
import { insertion, type TextEdit } from '../edits.js';
import { helperFor, type Helper, type HelperArgument } from '../../ptx/zluda/helper-forms.js';
import { instructionsOf, replaceKeepingLines } from './kernel-text.js';
import { respell } from './respell.js';

export interface HelperCalls {
  readonly edits: readonly TextEdit[];
  readonly helpers: readonly Helper[];
}

interface HelperCall {
  readonly instruction: Instruction;
  readonly helper: Helper;
  readonly statements: readonly string[];
}

const PREFIX = 'splice_helper';
const ARGUMENTS = `${PREFIX}_arguments`;
const RESULTS = `${PREFIX}_results`;

/** Covers the entry and all that it calls. */
export function callHelpers(module: PtxModule, entry: PtxFunction): HelperCalls {
  const instructions = instructionsOf(entry);
  const calls = instructions.flatMap((instruction) => callFor(module, instruction) ?? []);
  const replaced = new Set(calls.map(({ instruction }) => instruction));
  const remaining = instructions.filter((instruction) => !replaced.has(instruction));
  // As with a cut, the last demand for subnormals must not go with the instructions.
  const { pins } = chooseModes([...replaced], remaining, false);

  const helpers = [...new Set(calls.map(({ helper }) => helper))];
  const prototypes = helpers.map((helper) => ` ${prototypeOf(helper)}`).join('');
  const replacements = calls.map(({ instruction, statements }) =>
    replaceKeepingLines(module, instruction, `{ ${[...pins, ...statements].join(' ')} }`),
  );
  const declarations = helpers.length > 0 ? [insertion(module.headerEnd, prototypes)] : [];
  return { edits: [...declarations, ...replacements, ...respell(module, remaining)], helpers };
}

function wordArray(name: string, words: number): string {
  return `.param .align 4 .b8 ${name}[${4 * words}]`;
}

function prototypeOf({ name, argumentWords, resultWords }: Helper): string {
  const returned = resultWords > 0 ? `(${wordArray(RESULTS, resultWords)}) ` : '';
  return `.extern .func ${returned}${name}(${wordArray(ARGUMENTS, argumentWords)});`;
}

/** An instruction with unusual operands stays as it is, for ZLUDA to take or refuse. */
function callFor(module: PtxModule, instruction: Instruction): HelperCall | undefined {
  const helper = helperFor(instruction);
  const inputs = helper?.arguments(instruction);
  if (!helper || !inputs) return undefined;
  const { name, argumentWords, resultWords } = helper;
  const outputs = resultWords > 0 ? instruction.operands.slice(0, 1).flatMap(elementsOf) : [];
  const targets = outputs.filter((operand) => operand.kind === 'register');
  if (![...inputs, ...outputs].every(fitsWords)) return undefined;

  const block = new PtxBlock(PREFIX);
  block.add(`${wordArray(ARGUMENTS, argumentWords)};`);
  if (resultWords > 0) block.add(`${wordArray(RESULTS, resultWords)};`);
  const { guard } = instruction;
  const skip = `$${PREFIX}_skip_${instruction.index}`;
  if (guard) block.add(`@${guard.negated ? '' : '!'}${guard.register.name} bra ${skip};`);

  const words = inputs.flatMap((input) => loadWords(module, block, input));
  const takesWords = targets.every(({ register }) => wordsOf(register) === 1);
  const fits = takesWords && targets.length === outputs.length && targets.length <= resultWords;
  if (words.length !== argumentWords || !fits) return undefined;
  words.forEach((word, index) => block.add(`st.param.b32 [${ARGUMENTS}+${4 * index}], ${word};`));
  block.add(`call ${resultWords > 0 ? `(${RESULTS}), ` : ''}${name}, (${ARGUMENTS});`);
  targets.forEach(({ register }, index) => {
    const word = block.value('b32', 'ld.param.b32', `[${RESULTS}+${4 * index}]`);
    block.copy(register, register.name, block.fromWords(register, [word]));
  });
  if (guard) block.add(`${skip}:`);
  return { instruction, helper, statements: block.lines() };
}

function fitsWords(operand: HelperArgument): boolean {
  if (typeof operand === 'number') return true;
  if (operand.kind === 'register') return widthOf(operand.register) !== undefined;
  return operand.kind === 'integer' || operand.kind === 'float';
}

function loadWords(module: PtxModule, block: PtxBlock, input: HelperArgument): string[] {
  if (typeof input === 'number') return [block.value('b32', 'mov.b32', `${input}`)];
  const text = textOf(module, input);
  if (input.kind !== 'register') {
    return [block.value('b32', input.kind === 'float' ? 'mov.f32' : 'mov.b32', text)];
  }
  const width = widthOf(input.register);
  return width === 32 ? [block.value('b32', 'mov.b32', text)] : block.toWords(text, width);
}
