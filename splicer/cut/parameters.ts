import { reachOf } from '../../emulator/ptx/layout/reach.js';
import { pack } from '../../ptx/analysis/packing.js';
import type { PtxFunction, Variable } from '../../ptx/syntax/ast.js';
import { symbolsIn } from '../../ptx/syntax/operands.js';
import type { PtxKernel } from '../kernel.js';

/** The parameter that holds all `size` bytes at an offset of the parameter block. */
export function parameterAt(
  entry: PtxFunction,
  offset: number,
  size: number,
): { readonly parameter: Variable; readonly offset: number } | undefined {
  for (const [parameter, start] of pack(entry.parameters).offsets) {
    if (offset >= start && offset + size <= start + parameter.size) {
      return { parameter, offset: offset - start };
    }
  }
  return undefined;
}

/** The shared arrays that an entry's own instructions name. */
export function sharedArraysOf({ entry }: PtxKernel): Variable[] {
  return symbolsIn(entry.statements)
    .filter((symbol) => symbol.kind === 'variable')
    .filter(({ space }) => space === 'shared');
}

/** The module's `.global` and `.const` variables that an entry can reach. */
export function moduleVariablesOf(entry: PtxFunction): Variable[] {
  return reachOf(entry).variables.filter(({ space }) => space === 'global' || space === 'const');
}
