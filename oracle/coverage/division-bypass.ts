/**
 * Compilers test whether the operands of a 64-bit division fit 32 bits, and then divide those
 * instead. Both paths are one division of the source, so running either one covers it.
 */
import { controlFlowOf, type BasicBlock } from '../../ptx/analysis/control-flow.js';
import { valueFlowOf } from '../../ptx/analysis/value-flow.js';
import type { Instruction, Operand, PtxFunction } from '../../ptx/syntax/ast.js';

const UPPER_HALF = 0xffffffff_00000000n;
const ON_A_PATH =
  /^((div|rem|mul\.lo|sub)\.[su](32|64)|cvt\.u(32|64)\.u(32|64)|mov\.\w+|bra(\.uni)?)$/;

export function bypassesDivision(branch: Instruction, fn: PtxFunction): boolean {
  const writerOf = (operand: Operand | undefined): Instruction | undefined => {
    const writers = operand?.kind === 'register' ? valueFlowOf(fn).writersOf(operand.register) : [];
    return writers.length === 1 ? writers[0] : undefined;
  };
  const test = branch.opcode === 'bra' ? writerOf(branch.guard) : undefined;
  if (!test || !/^setp\.(eq|ne)\.[bsu]64$/.test(test.mnemonic)) return false;
  const mask = writerOf(test.operands[1]);
  if (!hasConstant(test, 0n) || mask?.mnemonic !== 'and.b64' || !hasConstant(mask, UPPER_HALF)) {
    return false;
  }
  const paths = controlFlowOf(fn).blockOf(branch.index).successors;
  const widths = paths.map((path) => divisionWidth(path, fn));
  const joins = new Set(paths.flatMap(({ successors }) => successors));
  return widths.includes('32') && widths.includes('64') && joins.size === 1;
}

function hasConstant({ operands }: Instruction, value: bigint): boolean {
  const operand = operands.at(2);
  return operand?.kind === 'integer' && BigInt.asUintN(64, operand.value) === value;
}

/** Undefined unless the block does nothing but divide. */
function divisionWidth({ first, last }: BasicBlock, fn: PtxFunction): string | undefined {
  const all = fn.statements.slice(first, last + 1).filter((each) => each.kind === 'instruction');
  if (!all.every(({ mnemonic, guard }) => !guard && ON_A_PATH.test(mnemonic))) return undefined;
  return all.find(({ opcode }) => opcode === 'div' || opcode === 'rem')?.mnemonic.slice(-2);
}
