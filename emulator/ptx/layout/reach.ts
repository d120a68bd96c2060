import type { Operand, PtxFunction, Variable } from '../../../ptx/syntax/ast.js';
import { callParts, forEachOperand } from '../../../ptx/syntax/operands.js';

export const RESERVED_SHARED = '%reserved_smem_offset_1';

/** All that an entry can name, through any chain of calls and initialisers. */
export interface Reach {
  readonly functions: ReadonlySet<PtxFunction>;
  /** In the order of their declarations. */
  readonly variables: readonly Variable[];
  readonly callees: ReadonlyMap<PtxFunction, ReadonlySet<PtxFunction>>;
  /** Whether an indirect call or an `alloca` hides how deep the stack gets. */
  readonly hasOpenStack: boolean;
  /** Whether it asks for the shared memory that the driver reserves, as cooperative groups do. */
  readonly usesReservedShared: boolean;
}

export function reachOf(entry: PtxFunction): Reach {
  const functions = new Set([entry]);
  const variables = new Set<Variable>();
  const callees = new Map<PtxFunction, Set<PtxFunction>>();
  let hasOpenStack = false;
  let usesReservedShared = false;

  const visit = (operand: Operand): void => {
    if (operand.kind === 'special' && operand.name === RESERVED_SHARED) usesReservedShared = true;
    if (operand.kind !== 'symbol') return;
    const { symbol } = operand;
    if (symbol.kind !== 'variable') functions.add(symbol);
    else if (!variables.has(symbol)) {
      variables.add(symbol);
      symbol.initializer?.forEach(visit);
    }
  };

  // The loop also visits the functions that are added while it runs.
  for (const caller of functions) {
    const called = new Set<PtxFunction>();
    callees.set(caller, called);
    for (const variable of caller.variables) {
      if (variable.space === 'shared') variables.add(variable);
    }
    for (const statement of caller.statements) {
      if (statement.kind !== 'instruction') continue;
      for (const operand of statement.operands) forEachOperand(operand, visit);
      if (statement.opcode === 'alloca') hasOpenStack = true;
      if (statement.opcode !== 'call') continue;
      const { callee } = callParts(statement);
      if (callee?.kind !== 'symbol' || callee.symbol.kind === 'variable') hasOpenStack = true;
      else called.add(callee.symbol);
    }
  }
  const inOrder = [...variables].sort((first, second) => first.start - second.start);
  return { functions, variables: inOrder, callees, hasOpenStack, usesReservedShared };
}
