/**
 * If any kernel of a module switches its denormal or rounding mode, ZLUDA builds the whole module
 * with LLVM's constrained operations, which are neither merged nor folded.
 */
import type { Instruction, PtxFunction, PtxModule } from '../syntax/ast.js';
import { symbolsIn } from '../syntax/operands.js';
import { remembered } from '../../support/lazy.js';
import { kernelModes } from './denormal-modes.js';
import { instructionsIn } from './flushing.js';
import { setsRoundingMode } from './mode-assumptions.js';

const found = new WeakMap<PtxModule, Map<boolean, boolean>>();

export function switchesModes(
  instructions: readonly Instruction[],
  ignoreDenormal: boolean,
): boolean {
  return (
    instructions.some(setsRoundingMode) ||
    kernelModes(instructions, ignoreDenormal).mixed.length > 0
  );
}

function withCallees(entry: PtxFunction): PtxFunction[] {
  const functions = new Set([entry]);
  for (const { statements } of functions) {
    for (const symbol of symbolsIn(statements))
      if (symbol.kind !== 'variable') functions.add(symbol);
  }
  return [...functions];
}

export function isStrictModule(module: PtxModule, ignoreDenormal: boolean): boolean {
  const answers = remembered(found, module, () => new Map<boolean, boolean>());
  return remembered(answers, ignoreDenormal, () =>
    module.functions
      .filter(({ kind }) => kind === 'entry')
      .some((entry) => switchesModes(instructionsIn(withCallees(entry)), ignoreDenormal)),
  );
}
