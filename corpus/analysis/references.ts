import type { PtxFunction, Variable } from '../syntax/ast.js';
import { forEachOperand } from '../syntax/operands.js';

export interface References {
  readonly variables: readonly Variable[];
  readonly functions: readonly PtxFunction[];
}

/** What a function names, itself or through the functions that it names, as first met. */
export function referencesOf(root: PtxFunction): References {
  const variables = new Set<Variable>();
  const functions = new Set([root]);
  for (const { statements } of functions) {
    for (const statement of statements) {
      if (statement.kind !== 'instruction' && statement.kind !== 'directive') continue;
      for (const operand of statement.operands) {
        forEachOperand(operand, (inner) => {
          if (inner.kind !== 'symbol') return;
          if (inner.symbol.kind === 'variable') variables.add(inner.symbol);
          else functions.add(inner.symbol);
        });
      }
    }
  }
  return { variables: [...variables], functions: [...functions].slice(1) };
}
