import type { Variable } from '../syntax/ast.js';

export interface Packing {
  readonly offsets: ReadonlyMap<Variable, number>;
  readonly bytes: number;
}

/** Lays variables out one after another, each at its alignment. */
export function pack(
  variables: readonly Variable[],
  alignmentOf = (variable: Variable): number => variable.alignment,
): Packing {
  const offsets = new Map<Variable, number>();
  let bytes = 0;
  for (const variable of variables) {
    const alignment = alignmentOf(variable);
    const offset = Math.ceil(bytes / alignment) * alignment;
    offsets.set(variable, offset);
    bytes = offset + variable.size;
  }
  return { offsets, bytes };
}
