import type { PtxFunction, Variable } from '../../corpus/syntax/ast.js';
import { forEachOperand } from '../../corpus/syntax/operands.js';
import { alignUp } from '../../emulator/machine/block.js';
import type { PtxKernel } from '../kernel.js';

/** The parameter that holds all `size` bytes at an offset of the parameter block. */
export function parameterAt(
  entry: PtxFunction,
  offset: number,
  size: number,
): { readonly parameter: Variable; readonly offset: number } | undefined {
  let start = 0;
  for (const parameter of entry.parameters) {
    start = alignUp(start, parameter.alignment);
    if (offset >= start && offset + size <= start + parameter.size) {
      return { parameter, offset: offset - start };
    }
    start += parameter.size;
  }
  return undefined;
}

/** The shared arrays that an entry's own instructions name. */
export function sharedArraysOf({ entry }: PtxKernel): Variable[] {
  const arrays = new Set<Variable>();
  for (const statement of entry.statements) {
    if (statement.kind !== 'instruction') continue;
    for (const operand of statement.operands) {
      forEachOperand(operand, (inner) => {
        if (inner.kind !== 'symbol' || inner.symbol.kind !== 'variable') return;
        if (inner.symbol.space === 'shared') arrays.add(inner.symbol);
      });
    }
  }
  return [...arrays];
}
