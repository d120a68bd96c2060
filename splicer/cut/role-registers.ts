/** Finds the PTX operands that a role names. */
import type { Chain } from '../../ptx/analysis/chains.js';
import type { Phase } from '../../ptx/analysis/phases.js';
import type { Operand, Register, Scope } from '../../ptx/syntax/ast.js';
import type { PtxKernel } from '../kernel.js';
import type { OperandName } from '../recipe/roles.js';

function inTileOrder(chains: readonly Chain[]): Chain[] {
  return chains.toSorted((first, second) => first.row - second.row || first.column - second.column);
}

export function accumulatorOperands({ chains }: Phase): Operand[] {
  return inTileOrder(chains).flatMap(({ result }) => result);
}

/** A by row tile and B by column tile, each then by k step; C like the accumulators. */
export function inputOperands({ chains }: Phase, name: OperandName): Operand[] {
  const ordered = inTileOrder(chains);
  if (name === 'C') return ordered.flatMap(({ seed }) => seed);
  const edge = ordered.filter(({ row, column }) => (name === 'A' ? column : row) === 0);
  return edge.flatMap(({ mmas }) => mmas.flatMap(({ a, b }) => (name === 'A' ? a : b)));
}

export function isVisibleIn(register: Register, scope: Scope): boolean {
  return register.scope.open <= scope.open && register.scope.close >= scope.close;
}

/** The register that a name means in a scope. */
export function registerNamed(
  { entry }: PtxKernel,
  scope: Scope,
  name: string,
): Register | undefined {
  return entry.registers
    .filter((register) => register.name === name && isVisibleIn(register, scope))
    .sort((first, second) => second.scope.depth - first.scope.depth)
    .at(0);
}
