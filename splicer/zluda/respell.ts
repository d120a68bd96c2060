/** Instructions that stock ZLUDA refuses or gets wrong, in other PTX that does what d4r's ZLUDA does. */
import { allows } from '../../ptx/instruction/notation.js';
import type { AddressOperand, Instruction, Operand, PtxModule } from '../../ptx/syntax/ast.js';
import { textOf } from '../../ptx/syntax/location.js';
import { typeBits } from '../../ptx/syntax/types.js';
import { keepsHalvesUnderStock, pinOf } from '../../ptx/zluda/denormal-modes.js';
import { PtxBlock } from '../cut/ptx-block.js';
import type { TextEdit } from '../edits.js';
import { replaceKeepingLines } from './kernel-text.js';

interface Respelling {
  readonly instruction: Instruction;
  readonly block: PtxBlock;
  /** The text of each operand. */
  readonly operands: readonly string[];
  readonly text: (operand: Operand) => string;
}

/** It adds no statement if the instruction can stay. */
type Rule = (respelling: Respelling) => void;

const PREFIX = 'splice_respelt';
const CACHE_HINT = /\.L[12]::\w+/g;

const reductionAsAtomic: Rule = ({ instruction: { mnemonic, form }, block, operands }) => {
  block.value(`b${typeBits(form.types[0])}`, mnemonic.replace('red', 'atom'), operands.join());
};

const setAsSelection: Rule = ({ instruction: { mnemonic }, block, operands: [d, ...sources] }) => {
  const comparison = mnemonic.replace('set', 'setp').replace('.f16', '');
  block.add(`selp.b16 ${d}, 0x3c00, 0, ${block.value('pred', comparison, sources.join())};`);
};

/** Stock ZLUDA takes `.ftz` and `.relu` on no pair, and no demand for a mode from one. */
const fusedPair: Rule = ({ instruction, block, operands: [d, ...sources] }) => {
  const { types, flushes, relu } = instruction.form;
  block.add(pinOf('f16AndF64', flushes ? 'flush' : 'preserve'));
  block.add(`fma.rn.${types[0]} ${d}, ${sources.join()};`);
  if (!relu) return;
  const zero = block.value('b32', 'mov.b32', '0');
  block.add(`max${flushes ? '.ftz' : ''}.NaN.${types[0]} ${d}, ${d}, ${zero};`);
};

/** Stock ZLUDA passes over a source size in a register, and copies everything. */
const copyWithSize: Rule = ({ instruction, block, operands, text }) => {
  const [to, from, bytes, size] = instruction.operands;
  const hasSize = size?.kind === 'register' && size.register.type !== 'b64';
  if (!hasSize || to.kind !== 'address' || from.kind !== 'address') return;
  if (bytes.kind !== 'integer') return;
  const isFlag = size.register.type === 'pred';
  const count = isFlag
    ? block.value('u32', 'selp.u32', `0, ${bytes.value}, ${operands[3]}`)
    : operands[3];
  const at = ({ base, offset }: AddressOperand, byte: bigint): string =>
    `[${base ? `${text(base)}+` : ''}${offset + byte}]`;

  const [partly, done] = ['partly', 'done'].map(
    (name) => `$${PREFIX}_${name}_${instruction.index}`,
  );
  block.add(`@${block.value('pred', 'setp.lt.u32', `${count}, ${bytes.value}`)} bra ${partly};`);
  block.add(`cp.async.ca.shared.global ${operands.slice(0, 3).join()}; bra ${done}; ${partly}:`);
  const [isRead, value] = [block.temporary('pred'), block.temporary('b16')];
  for (let byte = 0n; byte < bytes.value; byte++) {
    block.add(`mov.b16 ${value}, 0; setp.gt.u32 ${isRead}, ${count}, ${byte};`);
    block.add(`@${isRead} ld.global.u8 ${value}, ${at(from, byte)};`);
    block.add(`st.shared.u8 ${at(to, byte)}, ${value};`);
  }
  block.add(`${done}:`);
};

const withoutCacheHints: Rule = ({ instruction: { mnemonic }, block, operands }) => {
  const plain = mnemonic.replace(CACHE_HINT, '');
  if (plain !== mnemonic) block.add(`${plain} ${operands.slice(0, 2).join()};`);
};

function ruleFor({ mnemonic, form }: Instruction, needsPin: boolean): Rule | undefined {
  const { name, types, flushes, relu } = form;
  if (name === 'red' && /^[bus]/.test(types[0])) return reductionAsAtomic;
  if (name === 'set' && types[0] === 'f16') return setAsSelection;
  if (name === 'copyAsync') return copyWithSize;
  if (name === 'ld' || name === 'st') return withoutCacheHints;
  const isFusedPair = name === 'fma' && allows('fma.rn{.ftz}{.relu}.f16x2|bf16x2', mnemonic);
  return isFusedPair && (flushes || relu || needsPin) ? fusedPair : undefined;
}

export function respell(module: PtxModule, instructions: readonly Instruction[]): TextEdit[] {
  const text = (operand: Operand): string => textOf(module, operand);
  // A pin is many words, and a kernel may hold thousands of `fma`.
  const needsPin = !keepsHalvesUnderStock(instructions);
  return instructions.flatMap((instruction) => {
    const rule = ruleFor(instruction, needsPin);
    if (!rule) return [];
    const block = new PtxBlock(PREFIX);
    const operands = instruction.operands.map(
      (operand) => (operand.kind === 'register' && operand.negated ? '!' : '') + text(operand),
    );
    rule({ instruction, block, operands, text });
    const statements = block.lines().join(' ');
    if (!statements) return [];
    const { guard, index } = instruction;
    const skip = `$${PREFIX}_skip_${index}`;
    const guarded = guard
      ? `@${guard.negated ? '' : '!'}${guard.register.name} bra ${skip}; { ${statements} } ${skip}:`
      : statements;
    return replaceKeepingLines(module, instruction, `{ ${guarded} }`);
  });
}
