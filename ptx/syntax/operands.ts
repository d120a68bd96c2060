import type { Instruction, Operand, RegisterOperand, Statement, SymbolOperand } from './ast.js';

/** Visits an operand and everything inside it, in the order of the text. */
export function forEachOperand(operand: Operand, visit: (operand: Operand) => void): void {
  visit(operand);
  switch (operand.kind) {
    case 'vector':
    case 'list':
      for (const element of operand.elements) forEachOperand(element, visit);
      break;
    case 'address':
      if (operand.base) visit(operand.base);
      break;
    case 'sum':
      if (operand.array) visit(operand.array);
      visit(operand.term);
      break;
    case 'image':
      visit(operand.handle);
      if (operand.sampler) visit(operand.sampler);
      operand.coordinates.forEach((coordinate) => visit(coordinate));
      break;
    case 'pair':
      forEachOperand(operand.first, visit);
      visit(operand.second);
      break;
  }
}

export function registersIn(operand: Operand): RegisterOperand[] {
  const found: RegisterOperand[] = [];
  forEachOperand(operand, (inner) => {
    if (inner.kind === 'register') found.push(inner);
  });
  return found;
}

/** The variables and functions that some statements name, each once, as first met. */
export function symbolsIn(statements: readonly Statement[]): SymbolOperand['symbol'][] {
  const found = new Set<SymbolOperand['symbol']>();
  for (const statement of statements) {
    if (statement.kind !== 'instruction' && statement.kind !== 'directive') continue;
    for (const operand of statement.operands) {
      forEachOperand(operand, (inner) => {
        if (inner.kind === 'symbol') found.add(inner.symbol);
      });
    }
  }
  return [...found];
}

/** The members of a vector or list; any other operand is its own only member. */
export function elementsOf(operand: Operand): readonly Operand[] {
  return operand.kind === 'vector' || operand.kind === 'list' ? operand.elements : [operand];
}

export interface CallParts {
  readonly results: readonly Operand[];
  /** A symbol, or a register in an indirect call. Missing only if the call is malformed. */
  readonly callee: Operand | undefined;
  readonly arguments: readonly Operand[];
}

export function callParts({ operands }: Instruction): CallParts {
  const hasResults = operands.at(0)?.kind === 'list';
  const list = operands.at(hasResults ? 2 : 1);
  return {
    results: hasResults ? elementsOf(operands[0]) : [],
    callee: operands.at(hasResults ? 1 : 0),
    arguments: list?.kind === 'list' ? list.elements : [],
  };
}
