import type { PtxFunction, Variable } from '../syntax/ast.js';
import { symbolsIn } from '../syntax/operands.js';

export interface References {
  readonly variables: readonly Variable[];
  readonly functions: readonly PtxFunction[];
}

/** What a function names, itself or through the functions that it names, as first met. */
export function referencesOf(root: PtxFunction): References {
  const variables = new Set<Variable>();
  const functions = new Set([root]);
  for (const { statements } of functions) {
    for (const symbol of symbolsIn(statements)) {
      if (symbol.kind === 'variable') variables.add(symbol);
      else functions.add(symbol);
    }
  }
  return { variables: [...variables], functions: [...functions].slice(1) };
}
